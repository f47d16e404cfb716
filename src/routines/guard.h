/* Spots matrices on which cuSOLVER and LAPACK part ways: NaN, infinity, extreme scale, tiny pivots. */
#pragma once

#include "src/gpu/job.h"

/* Sets aside the job's memory for guarding a matrix of `cols` columns. */
void gs_guard_size_scratch(gs_job *job, int64_t cols);

typedef enum {
    GS_GUARD_INPUT,      /* finite, and not near overflow */
    GS_GUARD_TRIANGULAR, /* that, and no diagonal element near underflow */
    GS_GUARD_FACTORS,    /* that, and no diagonal element that may be a rounded zero */
} gs_guard_test;

/* Waits for the job's stream and gives GS_OK if `matrix` passes. */
gs_reason gs_guard(gs_job *job, gs_view matrix, gs_guard_test test);
