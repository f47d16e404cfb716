/* LU, Cholesky and QR as steps of a job that runs whole. Each waits for its result and checks it, and ends
 * the job where LAPACK would give a positive info. */
#pragma once

#include "src/routines/solver.h"

/* Returns the pivots on the host, counted from 1; NULL if the job has ended. */
const int64_t *gs_dev_getrf(gs_job *job, gs_view a);

/* From one triangle of a Hermitian matrix. Leaves L below the diagonal and its adjoint above. Only this one
 * guards its input. */
void gs_dev_potrf(gs_job *job, gs_view a, gs_part stored);

gs_householder gs_dev_geqrf(gs_job *job, gs_view a, gs_view tau);

/* For a family whose one factorisation is of operand 0: its head, and the three ways to begin with that. The
 * function above then goes on from there. */
gs_block gs_first_panel(const gs_call *call);
void gs_begin_getrf(gs_job *job, gs_view head);
void gs_begin_potrf(gs_job *job, gs_view head);
void gs_begin_geqrf(gs_job *job, gs_view head);
