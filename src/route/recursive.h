/* LAPACK's routines for matrices of any size. Each halves its problem until the parts fit on the GPU. */
#pragma once

#include "src/route/recursion.h"

/* One triangle of a square, and how it is applied. */
typedef struct {
    gs_matrix square;
    gs_part part;
    gs_op op;
    gs_side side;
    bool unit_diagonal;
} gs_host_triangle;

/* recursive_triangles.c */

void gs_recursive_trsm(gs_recursion *r, gs_host_triangle t, gs_matrix b);

/* alpha is 1 or -1. */
void gs_recursive_trmm(gs_recursion *r, double alpha, gs_host_triangle t, gs_matrix b);

/* In place, by solves from the triangle's side, on which the residual is then small. */
void gs_recursive_trtri(gs_recursion *r, gs_host_triangle t);

/* recursive_lu.c. Pivots are in the program's integers. */

/* Returns info. */
int64_t gs_recursive_getrf(gs_recursion *r, gs_matrix a, char *pivots);
void gs_recursive_getrs(gs_recursion *r, gs_op op, gs_matrix a, const void *pivots, gs_matrix b);
void gs_recursive_getri(gs_recursion *r, gs_matrix a, const void *pivots);

/* recursive_cholesky.c */

/* Returns info. */
int64_t gs_recursive_potrf(gs_recursion *r, gs_matrix a, gs_part part);
void gs_recursive_potrs(gs_recursion *r, gs_matrix a, gs_part part, gs_matrix b);
void gs_recursive_potri(gs_recursion *r, gs_matrix a, gs_part part);

/* recursive_qr.c */

void gs_recursive_geqrf(gs_recursion *r, gs_matrix a, char *tau);
void gs_recursive_ormqr(gs_recursion *r, gs_side side, gs_op op, gs_matrix reflectors, const char *tau,
                        gs_matrix c);
void gs_recursive_orgqr(gs_recursion *r, gs_matrix a, int64_t reflectors, const char *tau);

/* For an `a` that is not wide. Returns info. */
int64_t gs_recursive_gels(gs_recursion *r, gs_op op, gs_matrix a, gs_matrix b);
