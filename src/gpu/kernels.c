#include "src/gpu/kernels.h"

enum { MOST_BLOCKS = 1 << 16 }; /* beyond this, a block takes several turns */

/* `second` and `third` point at the arguments after the matrix, as far as the kernel has them. */
static bool launch(const gs_job *job, gs_kernel kernel, int64_t blocks, gs_view view, const void *second,
                   const void *third) {
    gs_precision precision = gs_call_precision(job->call);
    gs_kernel_matrix matrix = {
        view.data, view.rows, view.cols, view.ld, gs_is_double(precision), gs_is_complex(precision) ? 2 : 1};
    void *arguments[] = {&matrix, (void *)second, (void *)third};
    return GS_CUDA(cuLaunchKernel, gs_device.kernel[kernel], (unsigned)gs_min(blocks, MOST_BLOCKS), 1, 1,
                   GS_KERNEL_THREADS, 1, 1, 0, gs_device.compute[job->stream], arguments, NULL);
}

static int64_t blocks_for(int64_t threads) {
    return gs_round_up(threads, GS_KERNEL_THREADS) / GS_KERNEL_THREADS;
}

bool gs_measure_columns(const gs_job *job, gs_view matrix, gs_column_sizes *sizes) {
    return launch(job, GS_MEASURE_COLUMNS, matrix.cols, matrix, &sizes, NULL);
}

bool gs_set_identity(const gs_job *job, gs_view matrix) {
    return launch(job, GS_SET_IDENTITY, matrix.cols, matrix, NULL, NULL);
}

bool gs_gather_columns(const gs_job *job, gs_view to, gs_view from, const int64_t *order) {
    return launch(job, GS_GATHER_COLUMNS, to.cols, to, &from.data, &order);
}

bool gs_conjugate(const gs_job *job, void *vector, int64_t length) {
    return launch(job, GS_CONJUGATE, blocks_for(length), (gs_view){vector, length, 1, length}, NULL, NULL);
}

bool gs_multiply_band(const gs_job *job, gs_view band, const gs_band_product *product) {
    return launch(job, GS_MULTIPLY_BAND, blocks_for(product->y_length), band, product, NULL);
}
