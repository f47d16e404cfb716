/* The checks of eigenvalues and singular values, in the way of check.h. `values` are on the host, in the
 * job's precision. Without vectors, which are then empty views, only invariants can be checked. */
#pragma once

#include "src/routines/check.h"

/* The values of these two are in order. */
void gs_check_hermitian_eigen(gs_job *job, gs_sketch a, const void *values, gs_view vectors);
void gs_check_svd(gs_job *job, gs_sketch a, const void *values, gs_view u, gs_view v);

/* The sketch of a general matrix; and if no vectors are wanted, the diagonal of its square. */
typedef struct {
    gs_sketch sketch;
    gs_view squared;
} gs_general_sketch;

gs_general_sketch gs_general_sketch_of(gs_job *job, gs_view a, bool with_vectors);

/* `values` is as gs_dev_geev leaves it. `schur`, unless empty, is to be the matrix's Schur form. */
void gs_check_general_eigen(gs_job *job, gs_general_sketch a, const void *values, gs_view vectors,
                            gs_view schur);

/* Left vectors and Schur forms are made from the right vectors, which fails if those are ill conditioned.
 * These trials tell, so they are made even if results are not to be checked. A trial's sketch has op(A) w for
 * its image.
 */
gs_sketch gs_trial_sketch(gs_job *job, gs_op op, gs_view a);
void gs_try_left_vectors(gs_job *job, gs_sketch plain, const void *values, gs_view vectors);
void gs_try_schur_form(gs_job *job, gs_sketch adjoint, gs_view z, gs_view t);
