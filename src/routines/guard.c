#include "src/routines/guard.h"

#include "src/gpu/kernels.h"

#include <float.h>

/* Inside these limits a square neither overflows nor underflows, so complex division is safe too. */
static const double LARGEST[] = {0x1p60, 0x1p500};

/* Elimination leaves about n epsilons of a column's size where exact arithmetic leaves zero, with a long
 * tail. A higher factor hands more ill-conditioned matrices to the CPU; a lower one hides singular ones. */
static const double NOISE_FACTOR = 32;
/* Without a cap, single precision would hand over large matrices that are merely ordinary. */
static const double MOST_NOISE = 0x1p-13;

void gs_guard_size_scratch(gs_job *job, int64_t cols) {
    job->scratch[GS_SCRATCH_GUARD].device_bytes = (size_t)cols * sizeof(gs_column_sizes);
    job->scratch[GS_SCRATCH_GUARD].host_bytes = (size_t)cols * sizeof(gs_column_sizes);
}

gs_reason gs_guard(gs_job *job, gs_view matrix, gs_guard_test test) {
    const gs_scratch *scratch = &job->scratch[GS_SCRATCH_GUARD];
    if (!gs_measure_columns(job, matrix, scratch->device) || !gs_job_read(job, scratch))
        return GS_GPU_ERROR;

    bool wide = gs_is_double(gs_call_precision(job->call));
    int64_t diagonal = test == GS_GUARD_INPUT ? 0 : gs_min(matrix.rows, matrix.cols);
    double noise =
        test == GS_GUARD_FACTORS ? NOISE_FACTOR * (double)diagonal * (wide ? DBL_EPSILON : FLT_EPSILON) : 0;
    if (noise > MOST_NOISE)
        noise = MOST_NOISE;
    const gs_column_sizes *column = scratch->host;
    for (int64_t j = 0; j < matrix.cols; j++) {
        if (column[j].whole > LARGEST[wide])
            return GS_SPECIAL_VALUES;
        if (j < diagonal && column[j].diagonal <= noise * column[j].upper)
            return GS_SINGULAR;
        if (j < diagonal && column[j].diagonal < 1 / LARGEST[wide])
            return GS_SPECIAL_VALUES;
    }
    return GS_OK;
}
