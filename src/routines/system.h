/* Solves and inverses with triangular factors, checked against those factors. */
#pragma once

#include "src/routines/check.h"

/* A matrix that is one triangle or the product of two, in the order in which they are solved with. */
typedef struct {
    gs_triangle factor[2];
    int count;
    const gs_block_row *between; /* if set, in GPU memory: multiplies after the first solve */
    gs_sketch sketch;
    double norm; /* the scale of its errors: about the length of its longest line */
} gs_system;

gs_system gs_triangular_system(gs_job *job, gs_triangle triangle);

/* By how much more than other solves those with LU factors may err. */
double gs_lu_growth(int64_t order);

/* op(L U), without the pivots. */
gs_system gs_lu_system(gs_job *job, gs_view factors, gs_op op, gs_side side);

/* L L* or U* U, from the left. */
gs_system gs_cholesky_system(gs_job *job, gs_view factor, gs_part part);

/* L D op(L), from the left. `upper` is D op(L). */
gs_system gs_ldl_system(gs_job *job, gs_view l, gs_op op, gs_view upper, const gs_block_row *inverse_of_d);

/* Overwrites `b` with the solution, which is guarded and checked. */
void gs_solve(gs_job *job, const gs_system *system, gs_view b);

/* The same for a single solve with one triangle. */
void gs_checked_trsm(gs_job *job, gs_triangle triangle, gs_view b);

/* The reverse: overwrites `x` with its product with the triangle, which is checked by the same residual. */
void gs_checked_trmm(gs_job *job, gs_triangle triangle, gs_view x);

/* That the residual is small on the side that the system is solved from. */
void gs_check_inverse(gs_job *job, const gs_system *system, gs_view inverse);
