/* A panel of the LU factors of A - S, without pivots. S is diagonal, and each of its elements is 1 or -1,
 * whichever moves the pivot away from zero. For orthonormal columns, L then holds LAPACK's reflectors. */
#pragma once

#include "src/device/block.h"

typedef struct {
    gs_complex at[GS_SIGNED_PANEL][GS_SIGNED_PANEL + 1];
    gs_complex inverse[GS_SIGNED_PANEL]; /* of each pivot */
} gs_signed_corner;

GS_ANYWHERE gs_complex gs_signed_pivot(gs_complex diagonal) {
    return gs_complex_of(diagonal.re + (diagonal.re < 0 ? -1 : 1), diagonal.im);
}

/* Of numbers like the elements of `a`. */
GS_ANYWHERE gs_complex gs_product_like(gs_kernel_matrix a, gs_complex x, gs_complex y) {
    return a.components == 1 ? gs_complex_of(x.re * y.re, 0) : gs_product(x, y);
}

/* A step writes only beyond its own row and column, so it has to wait just once. */
GS_ANYWHERE void gs_factor_signed_corner(gs_kernel_matrix a, gs_signed_corner *c, int width) {
    for (int at = GS_THREAD; at < width * width; at += GS_THREADS)
        c->at[at % width][at / width] = gs_get(a, at % width, at / width);
    for (int k = 0; k < width; k++) {
        gs_wait_for_block();
        const gs_complex inverse = gs_reciprocal(gs_signed_pivot(c->at[k][k]));
        if (GS_THREAD == 0)
            c->inverse[k] = inverse;
        GS_UNROLLED
        for (int first = 0; first < GS_SIGNED_PANEL * GS_SIGNED_PANEL; first += GS_THREADS) {
            const int at = first + GS_THREAD;
            const int i = at % GS_SIGNED_PANEL;
            const int j = at / GS_SIGNED_PANEL;
            if (i > k && j > k && i < width && j < width)
                c->at[i][j] = gs_minus(
                    c->at[i][j], gs_product_like(a, gs_product_like(a, c->at[i][k], inverse), c->at[k][j]));
        }
    }
    gs_wait_for_block();
    for (int at = GS_THREAD; at < width * width; at += GS_THREADS) {
        const int i = at % width;
        const int j = at / width;
        if (i >= j)
            c->at[i][j] =
                i == j ? gs_signed_pivot(c->at[i][j]) : gs_product_like(a, c->at[i][j], c->inverse[j]);
        gs_put(a, i, j, c->at[i][j]);
    }
    gs_wait_for_block();
}

/* Solves for a row of L below the corner, or for a column of U beside it. */
GS_ANYWHERE void gs_solve_signed_line(gs_kernel_matrix a, const gs_signed_corner *c, int64_t line,
                                      int is_row) {
    gs_complex x[GS_SIGNED_PANEL];
    GS_FULLY_UNROLLED
    for (int k = 0; k < GS_SIGNED_PANEL; k++)
        x[k] = gs_get(a, is_row ? line : k, is_row ? k : line);
    GS_FULLY_UNROLLED
    for (int k = 0; k < GS_SIGNED_PANEL; k++) {
        x[k] = is_row ? gs_product_like(a, x[k], c->inverse[k]) : x[k];
        gs_put(a, is_row ? line : k, is_row ? k : line, x[k]);
        GS_FULLY_UNROLLED
        for (int t = k + 1; t < GS_SIGNED_PANEL; t++)
            x[t] = gs_minus(x[t], gs_product_like(a, x[k], c->at[is_row ? k : t][is_row ? t : k]));
    }
}

GS_ANYWHERE void gs_factor_signed_panel_in(int is_double, int components, gs_kernel_matrix a,
                                           gs_signed_corner *shared) {
    const int beyond = (int)a.cols - GS_SIGNED_PANEL;
    a.is_double = is_double;
    a.components = components;
    gs_factor_signed_corner(a, shared, beyond > 0 ? GS_SIGNED_PANEL : (int)a.cols);
    for (int at = GS_THREAD; at < 2 * beyond; at += GS_THREADS)
        gs_solve_signed_line(a, shared, GS_SIGNED_PANEL + at % beyond, at < beyond);
}

/* `a` is square. What lies beyond the panel is then to lose L U. With the precision a constant, a line's
 * loads go out together. */
GS_ANYWHERE void gs_factor_signed_panel(gs_kernel_matrix a, gs_signed_corner *shared) {
    if (a.components == 1 && a.is_double)
        gs_factor_signed_panel_in(1, 1, a, shared);
    else if (a.components == 1)
        gs_factor_signed_panel_in(0, 1, a, shared);
    else if (a.is_double)
        gs_factor_signed_panel_in(1, 2, a, shared);
    else
        gs_factor_signed_panel_in(0, 2, a, shared);
}
