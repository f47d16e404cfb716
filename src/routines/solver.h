/* cuSOLVER's routines on views, as steps of a job that runs whole. Each waits for its result, and ends the
 * job where LAPACK would give a positive info. They do not guard their input. They check their result, unless
 * it is said otherwise. */
#pragma once

#include "src/exec/scratch.h"
#include "src/routines/algebra.h"
#include "src/routines/guard.h"

/* Returns the pivots on the host, counted from 1; NULL if the job has ended. */
const int64_t *gs_dev_getrf(gs_job *job, gs_view a);

/* From one triangle of a Hermitian matrix. Leaves L below the diagonal and its adjoint above. This one does
 * guard. */
void gs_dev_potrf(gs_job *job, gs_view a, gs_part stored);

gs_householder gs_dev_geqrf(gs_job *job, gs_view a, gs_view tau);

/* Overwrites `a`, whose first columns hold the reflectors, with the first columns of Q. */
void gs_dev_orgqr(gs_job *job, gs_view a, gs_view tau);

/* Multiplies `c` by Q or its adjoint. */
void gs_dev_ormqr(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c);

/* From a whole matrix, which becomes the vectors or is destroyed. `columns` is what its guard found. The
 * values ascend. Returns them on the host too; NULL if the job has ended. */
const void *gs_dev_syevd(gs_job *job, gs_view a, const gs_column_sizes *columns, gs_view values,
                         bool with_vectors);

/* `values` holds a real matrix's real parts and then its imaginary parts. `vectors` may be empty.
 * Returns the values on the host too; NULL if the job has ended. Unchecked. */
const void *gs_dev_geev(gs_job *job, gs_view a, gs_view values, gs_view vectors);
