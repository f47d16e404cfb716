/* A P = Q R with LAPACK's greedy choice of columns, as a step of a job. */
#pragma once

#include "src/routines/algebra.h"

/* `described`, unless the matrix is too wide for the method. */
gs_reason gs_pivoted_qr_verdict(const gs_call *call, gs_reason described);

/* Guarded and checked. The call's pivots say which columns must come first. Column j of R is column order[j]
 * of A. Returns that order on the host; NULL if the job has ended. */
const int64_t *gs_dev_geqp3(gs_job *job, gs_view a, gs_view tau);

/* Writes the call's pivots. */
void gs_set_column_order(const gs_call *call, const int64_t *order);
