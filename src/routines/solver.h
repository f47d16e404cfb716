/* cuSOLVER's routines on views, as steps of a job that runs whole. Each waits for its result, and ends the
 * job where LAPACK would give a positive info. They do not guard their input. They check their result, unless
 * it is said otherwise. */
#pragma once

#include "src/exec/scratch.h"
#include "src/routines/algebra.h"
#include "src/routines/guard.h"

/* These three are only queued, and unchecked. Each leaves its workspace in scratch memory, and returns where
 * in that its info will be. factorise.h builds on them. */
const int *gs_queue_getrf(gs_job *job, gs_view a, int64_t *pivots);
const int *gs_queue_potrf(gs_job *job, gs_view lower);
const int *gs_queue_geqrf(gs_job *job, gs_view a, gs_view tau);

/* Waits for it. False too if the job has ended. */
bool gs_info_is_zero(gs_job *job, const int *info);

/* Overwrites `a`, whose first columns hold the reflectors, with the first columns of Q. */
void gs_dev_orgqr(gs_job *job, gs_view a, gs_view tau);

/* Multiplies `c` by Q or its adjoint. */
void gs_dev_ormqr(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c);
void gs_dev_ormqr_unchecked(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c);

/* From a whole matrix, which becomes the vectors or is destroyed. `columns` is what its guard found. The
 * values ascend. Returns them on the host too; NULL if the job has ended. */
const void *gs_dev_syevd(gs_job *job, gs_view a, const gs_column_sizes *columns, gs_view values,
                         bool with_vectors);

/* `values` holds a real matrix's real parts and then its imaginary parts. `vectors` may be empty.
 * Returns the values on the host too; NULL if the job has ended. Unchecked. */
const void *gs_dev_geev(gs_job *job, gs_view a, gs_view values, gs_view vectors);
