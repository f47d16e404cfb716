/* A few random vectors, and their products with matrices on the GPU, each of which reads its matrix once.
 * Every result is in new scratch memory. */
#pragma once

#include "src/exec/kernels.h"
#include "src/routines/algebra.h"

typedef struct {
    gs_probe *data; /* NULL for the random vectors themselves, which are drawn where they are used */
    int64_t rows;
    const int64_t *order; /* if set, a product takes the rows in this order, which is in GPU memory */
} gs_probes;

/* op(part of a) x. A triangle may be a trapezoid. */
gs_probes gs_part_times(gs_job *job, gs_op op, gs_view a, gs_part part, bool unit_diagonal, gs_probes x);

static inline gs_probes gs_matrix_times(gs_job *job, gs_op op, gs_view a, gs_probes x) {
    return gs_part_times(job, op, a, GS_FULL, false, x);
}

static inline gs_probes gs_ldl_adjoint_times(gs_job *job, gs_view l, gs_view upper, gs_probes x) {
    return gs_matrix_times(job, GS_OP_ADJOINT, upper,
                           gs_part_times(job, GS_OP_ADJOINT, l, GS_LOWER, true, x));
}

/* Q x or its adjoint. `reflectors`, unless NULL, gets a row for each, as gs_panels describes. */
gs_probes gs_q_times(gs_job *job, gs_householder q, bool adjoint, gs_probes x, gs_probes *reflectors);

/* Where they will be on the host, if gs_job_wait() then succeeds. */
const gs_probe *gs_fetch_probes(gs_job *job, gs_probes x);
