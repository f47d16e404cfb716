/* The singular value decomposition, as gesvd, gesdd and gelsd share it. */
#pragma once

#include "src/routines/solver.h"

/* Of a tall matrix, or of a wide one's adjoint: Q [u; 0] diag(values) v*, where u and v are square. */
typedef struct {
    gs_householder q; /* has no columns if the matrix is square */
    gs_view u, v;
} gs_svd;

/* Destroys `a`, which has passed the guard as GS_INPUT, and checks the result. Without `with_vectors`, only
 * the values are sure to be set. */
gs_svd gs_dev_svd(gs_job *job, gs_view a, gs_view values, bool with_vectors);

/* The operations of that, with vectors. */
double gs_svd_flops(int64_t m, int64_t n);
