/* Spots matrices on which cuSOLVER and LAPACK part ways: NaN, infinity, extreme scale, tiny pivots. */
#pragma once

#include "src/exec/kernels.h"

/* Each test asks that the elements be finite and not near overflow, and then: */
typedef enum {
    GS_FINITE,
    GS_INPUT,       /* not all zero, and no column that is wholly near underflow */
    GS_REFLECTED,   /* no diagonal element near underflow, unless it is zero */
    GS_INVERTIBLE,  /* none near underflow or zero */
    GS_PIVOTS,      /* that, and none that may be a rounded zero */
    GS_ROOT_PIVOTS, /* the same for an upper Cholesky factor, whose diagonal holds their square roots */
} gs_guard_test;

/* The sizes of the columns, once the job's stream has got there; NULL if the job has ended. */
const gs_column_sizes *gs_column_sizes_of(gs_job *job, gs_view matrix, gs_diagonals part);

/* Waits for the job's stream, and ends the job unless `part` of `matrix` passes. Returns the sizes of its
 * columns; NULL if the job has ended. */
const gs_column_sizes *gs_guard_part(gs_job *job, gs_view matrix, gs_diagonals part, gs_guard_test test);

static inline const gs_column_sizes *gs_guard(gs_job *job, gs_view matrix, gs_guard_test test) {
    return gs_guard_part(job, matrix, gs_diagonals_of(GS_FULL, true), test);
}

/* For a triangle that is to be solved with. */
static inline bool gs_guard_triangle(gs_job *job, gs_view square, gs_part part, bool unit_diagonal) {
    return gs_guard_part(job, square, gs_diagonals_of(part, !unit_diagonal),
                         unit_diagonal ? GS_FINITE : GS_INVERTIBLE);
}

/* Between this and its reciprocal a square neither overflows nor underflows, so complex division is safe too.
 */
static inline double gs_largest_safe(const gs_call *call) {
    return gs_is_double(gs_call_precision(call)) ? 0x1p500 : 0x1p60;
}

/* After `steps` of elimination, a pivot below this share of its column may be a rounded zero. */
double gs_pivot_noise(const gs_call *call, int64_t steps);
