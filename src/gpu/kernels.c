#include "src/gpu/kernels.h"

enum { MOST_BLOCKS = 1 << 16 }; /* beyond this, a block takes several columns */

/* A kernel ignores the arguments that it does not declare. */
static bool launch(const gs_job *job, gs_kernel kernel, gs_view view, const void *second, const void *third) {
    gs_precision precision = gs_call_precision(job->call);
    gs_kernel_matrix matrix = {
        view.data, view.rows, view.cols, view.ld, gs_is_double(precision), gs_is_complex(precision) ? 2 : 1};
    void *arguments[] = {&matrix, &second, &third};
    return GS_CUDA(cuLaunchKernel, gs_device.kernel[kernel], (unsigned)gs_min(view.cols, MOST_BLOCKS), 1, 1,
                   GS_KERNEL_THREADS, 1, 1, 0, gs_device.compute[job->stream], arguments, NULL);
}

bool gs_measure_columns(const gs_job *job, gs_view matrix, gs_column_sizes *sizes) {
    return launch(job, GS_MEASURE_COLUMNS, matrix, sizes, NULL);
}

bool gs_set_identity(const gs_job *job, gs_view matrix) {
    return launch(job, GS_SET_IDENTITY, matrix, NULL, NULL);
}

bool gs_gather_columns(const gs_job *job, gs_view to, gs_view from, const int64_t *order) {
    return launch(job, GS_GATHER_COLUMNS, to, from.data, order);
}
