/* One cell of A* X + sign X B = C, for A and B in Schur form. */
#pragma once

#include "src/device/block.h"

enum { GS_CELL_SIZE = 4 }; /* the most unknowns, which are real if there are several */

typedef struct {
    int64_t top, left;
    int rows, cols;
} gs_cell;

/* The right-hand side of unknown (i, j), less the terms of the cells before. */
GS_ANYWHERE gs_complex gs_rest_of_cell(gs_kernel_matrix x, gs_sylvester_wave job, gs_cell cell, int64_t i,
                                       int64_t j) {
    const gs_kernel_matrix a = gs_matrix_at(x, job.a);
    const gs_kernel_matrix b = gs_matrix_at(x, job.b);
    gs_complex sum = {0, 0};
    for (int64_t k = job.row_starts[0] + GS_THREAD; k < cell.top; k += GS_THREADS)
        sum = gs_plus(sum, gs_product(gs_conjugate_if(1, gs_get(a, k, i)), gs_get(x, k, j)));
    for (int64_t k = job.column_starts[0] + GS_THREAD; k < cell.left; k += GS_THREADS)
        sum = gs_plus(sum, gs_times_real(gs_product(gs_get(x, i, k), gs_get(b, k, j)), job.sign));
    sum.re = gs_block_sum(sum.re);
    sum.im = x.components == 2 ? gs_block_sum(sum.im) : 0;
    return GS_THREAD == 0 ? gs_minus(gs_get(x, i, j), sum) : sum;
}

/* Equation e has its right-hand side last. Unknown u is element (u % rows, u / rows) of the cell. */
typedef struct {
    gs_complex at[GS_CELL_SIZE][GS_CELL_SIZE + 1];
    int count;
} gs_cell_equations;

GS_ANYWHERE gs_complex gs_coefficient(gs_kernel_matrix x, gs_sylvester_wave job, gs_cell cell, int e, int u) {
    gs_complex sum = {0, 0};
    if (e / cell.rows == u / cell.rows)
        sum = gs_conjugate_if(
            1, gs_get(gs_matrix_at(x, job.a), cell.top + u % cell.rows, cell.top + e % cell.rows));
    if (e % cell.rows != u % cell.rows)
        return sum;
    const gs_complex of_b =
        gs_get(gs_matrix_at(x, job.b), cell.left + u / cell.rows, cell.left + e / cell.rows);
    return gs_plus(sum, gs_times_real(of_b, job.sign));
}

/* With complete pivoting, like LAPACK, so that a nearly singular cell shows in a pivot. Returns the least. */
GS_ANYWHERE double gs_solve_equations(gs_cell_equations *s, gs_complex *unknowns) {
    int pivots[GS_CELL_SIZE] = {0};
    unsigned used = 0; /* a bit for each equation, and then for each unknown */
    double least = 0;
    for (int step = 0; step < s->count; step++) {
        gs_peak peak = {-1, 0};
        for (int e = 0; e < s->count; e++)
            for (int u = 0; !(used >> e & 1) && u < s->count; u++)
                if (!(used >> (GS_CELL_SIZE + u) & 1))
                    peak = gs_higher(peak, gs_abs1(s->at[e][u]), e * GS_CELL_SIZE + u);
        pivots[step] = (int)peak.index;
        const int row = pivots[step] / GS_CELL_SIZE;
        const int col = pivots[step] % GS_CELL_SIZE;
        used |= 1U << row | 1U << (GS_CELL_SIZE + col);
        least = step == 0 || peak.size < least ? peak.size : least;
        const gs_complex inverse = gs_reciprocal(s->at[row][col]);
        for (int u = 0; u <= s->count; u++)
            s->at[row][u] = gs_product(s->at[row][u], inverse);
        for (int e = 0; e < s->count; e++) {
            const gs_complex factor = s->at[e][col];
            for (int u = 0; !(used >> e & 1) && u <= s->count; u++)
                s->at[e][u] = gs_minus(s->at[e][u], gs_product(factor, s->at[row][u]));
        }
    }
    for (int step = s->count - 1; step >= 0; step--) {
        const gs_complex *equation = s->at[pivots[step] / GS_CELL_SIZE];
        gs_complex value = equation[s->count];
        for (int later = step + 1; later < s->count; later++)
            value = gs_minus(value, gs_product(equation[pivots[later] % GS_CELL_SIZE],
                                               unknowns[pivots[later] % GS_CELL_SIZE]));
        unknowns[pivots[step] % GS_CELL_SIZE] = value;
    }
    return least;
}

GS_ANYWHERE void gs_solve_sylvester_cell(gs_kernel_matrix x, gs_sylvester_wave job, int64_t index) {
    const int64_t *rows = job.row_starts + job.first_row + index;
    const int64_t *cols = job.column_starts + job.wave - job.first_row - index;
    const gs_cell cell = {rows[0], cols[0], (int)(rows[1] - rows[0]), (int)(cols[1] - cols[0])};
    gs_cell_equations s;
    s.count = cell.rows * cell.cols;
    for (int e = 0; e < s.count; e++)
        s.at[e][s.count] = gs_rest_of_cell(x, job, cell, cell.top + e % cell.rows, cell.left + e / cell.rows);
    if (GS_THREAD != 0)
        return;
    for (int e = 0; e < s.count; e++)
        for (int u = 0; u < s.count; u++)
            s.at[e][u] = gs_coefficient(x, job, cell, e, u);
    gs_complex unknowns[GS_CELL_SIZE] = {{0, 0}};
    if (gs_solve_equations(&s, unknowns) <= job.least_pivot)
        *job.is_singular = 1;
    for (int u = 0; u < s.count; u++)
        gs_put(x, cell.top + u % cell.rows, cell.left + u / cell.rows, unknowns[u]);
}
