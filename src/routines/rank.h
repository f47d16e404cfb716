/* The numerical rank, as LAPACK's least squares drivers decide it. Where rounding could change the answer,
 * the job ends, and the rank is the CPU library's to say. */
#pragma once

#include "src/exec/job.h"

/* gelsd's, from singular values on the host. */
int64_t gs_rank_of_values(gs_job *job, const void *values, int64_t count, double rcond);

/* gelsy's: the order of the largest leading block of the triangle `r` whose condition is below 1 / rcond. */
int64_t gs_rank_of_triangle(gs_job *job, gs_view r, double rcond);
