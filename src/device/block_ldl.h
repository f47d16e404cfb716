/* Bunch and Kaufman's A = L D L*, on a lower triangle and with LAPACK's choice of pivots. */
#pragma once

#include "src/device/block.h"

/* Brings column `col` up to date from row k on, as column `to` of W. Returns its largest element off the
 * diagonal. */
GS_ANYWHERE gs_peak gs_update_column(gs_kernel_matrix a, gs_ldl_panel job, int64_t k, int64_t col,
                                     int64_t to) {
    const gs_kernel_matrix l = gs_matrix_at(a, job.l);
    const gs_kernel_matrix w = gs_matrix_at(a, job.w);
    const int done = (int)(k - job.first);
    const int64_t sign = job.prefers_last ? -1 : 1;
    gs_peak peak = {0, sign * k};
    for (int64_t i = k + GS_THREAD; i < a.rows; i += GS_THREADS) {
        gs_complex x = i >= col ? gs_get(a, i, col) : gs_conjugate_if(job.hermitian, gs_get(a, col, i));
        const gs_two_rows rows = {l, w, i, col, done, job.hermitian};
        x = gs_less_rows(x, rows);
        x.im = i == col && job.hermitian ? 0 : x.im;
        gs_put(w, i, to, x);
        peak = i == col ? peak : gs_higher(peak, gs_abs1(x), sign * i);
    }
    peak = gs_block_peak(peak);
    peak.index *= sign;
    return peak;
}

typedef struct {
    int64_t row;  /* that changes places with the pivot's last */
    int order;    /* of the pivot */
    int64_t in_w; /* the column of W where it begins */
} gs_ldl_pivot;

GS_ANYWHERE gs_ldl_pivot gs_choose_pivot(gs_kernel_matrix a, gs_ldl_panel job, int64_t k) {
    const double alpha = 0.6403882032022076; /* (1 + root 17) / 8, which bounds the growth best */
    const gs_kernel_matrix w = gs_matrix_at(a, job.w);
    gs_ldl_pivot pivot = {k, 1, k - job.first};
    const gs_peak column = gs_update_column(a, job, k, k, pivot.in_w);
    const double diagonal = gs_abs1(gs_get(w, k, pivot.in_w));
    if (!(diagonal < alpha * column.size))
        return pivot;
    const gs_peak row = gs_update_column(a, job, k, column.index, pivot.in_w + 1);
    if (diagonal >= alpha * column.size * (column.size / row.size))
        return pivot;
    pivot.row = column.index;
    if (gs_abs1(gs_get(w, pivot.row, pivot.in_w + 1)) >= alpha * row.size)
        pivot.in_w++;
    else
        pivot.order = 2;
    return pivot;
}

/* Column `from` of A is not needed again, since W has the pivot's columns. Earlier columns of A keep their
 * order of rows, which is LAPACK's form. */
GS_ANYWHERE void gs_interchange(gs_kernel_matrix a, gs_ldl_panel job, int64_t from, int64_t to) {
    for (int64_t i = from + GS_THREAD; i < a.rows; i += GS_THREADS) {
        if (i == from || i > to)
            gs_put(a, i == from ? to : i, to, gs_get(a, i, from));
        else if (i < to)
            gs_put(a, to, i, gs_conjugate_if(job.hermitian, gs_get(a, i, from)));
    }
    for (int t = GS_THREAD; t < 2 * GS_LDL_COLUMNS; t += GS_THREADS)
        gs_swap_in_column(gs_matrix_at(a, t % 2 ? job.l : job.w), t / 2, from, to);
}

/* A zero pivot has only zeros below it. */
GS_ANYWHERE void gs_eliminate_one(gs_kernel_matrix a, gs_ldl_panel job, int64_t k, int64_t in_w) {
    const gs_kernel_matrix w = gs_matrix_at(a, job.w);
    const gs_complex d = gs_get(w, k, in_w);
    const gs_complex inverse = gs_abs1(d) == 0 ? d : gs_reciprocal(d);
    for (int64_t i = k + 1 + GS_THREAD; i < a.rows; i += GS_THREADS) {
        const gs_complex x = gs_get(w, i, in_w);
        gs_put(w, i, k - job.first, x);
        gs_put(a, i, k, gs_product(x, inverse));
        gs_put(gs_matrix_at(a, job.l), i, k - job.first, gs_product(x, inverse));
    }
    if (GS_THREAD == 0)
        gs_put(a, k, k, d);
}

GS_ANYWHERE void gs_eliminate_two(gs_kernel_matrix a, gs_ldl_panel job, int64_t k) {
    const gs_kernel_matrix w = gs_matrix_at(a, job.w);
    const int64_t j = k - job.first;
    const gs_complex below = gs_get(w, k + 1, j);
    const gs_two_by_two d = {
        {{gs_get(w, k, j), gs_conjugate_if(job.hermitian, below)}, {below, gs_get(w, k + 1, j + 1)}}};
    const gs_two_by_two inverse = gs_inverse_of_pivot(d);
    for (int64_t i = k + 2 + GS_THREAD; i < a.rows; i += GS_THREADS) {
        const gs_complex x[] = {gs_get(w, i, j), gs_get(w, i, j + 1)};
        for (int c = 0; c < 2; c++) {
            const gs_complex y =
                gs_plus(gs_product(x[0], inverse.at[0][c]), gs_product(x[1], inverse.at[1][c]));
            gs_put(a, i, k + c, y);
            gs_put(gs_matrix_at(a, job.l), i, j + c, y);
        }
    }
    if (GS_THREAD == 0) {
        gs_put(a, k, k, d.at[0][0]);
        gs_put(a, k + 1, k, below);
        gs_put(a, k + 1, k + 1, d.at[1][1]);
    }
}

GS_ANYWHERE void gs_factor_ldl_panel(gs_kernel_matrix a, gs_ldl_panel job) {
    const int64_t end = job.first + GS_LDL_PANEL;
    int64_t k = job.first + (job.first > 0 && job.partners[job.first - 1] == GS_OPENS_PAIR);
    while (k < end && k < a.rows) {
        const gs_ldl_pivot pivot = gs_choose_pivot(a, job, k);
        const int64_t last = k + pivot.order - 1;
        if (pivot.row != last) {
            gs_wait_for_block();
            gs_interchange(a, job, last, pivot.row);
            gs_wait_for_block();
        }
        if (pivot.order == 1)
            gs_eliminate_one(a, job, k, pivot.in_w);
        else
            gs_eliminate_two(a, job, k);
        if (GS_THREAD == 0) {
            job.partners[k] = GS_OPENS_PAIR;
            job.partners[last] = pivot.row;
        }
        k += pivot.order;
        gs_wait_for_block();
    }
    for (int t = GS_THREAD; k > end && t < GS_LDL_COLUMNS; t += GS_THREADS)
        gs_put(gs_matrix_at(a, job.w), end, t, gs_complex_of(0, 0));
}

/* For one thread. */
GS_ANYWHERE void gs_unpack_ldl_column(gs_kernel_matrix a, gs_ldl_unpacking job, int64_t j) {
    const int opens_pair = job.partners[j] == GS_OPENS_PAIR;
    for (int below = 0; below <= opens_pair; below++) {
        job.d[2 * j + below] = gs_get(a, j + below, j);
        gs_put(a, j + below, j, gs_complex_of(!below, 0));
    }
    if (!opens_pair)
        job.d[2 * j + 1] = gs_complex_of(0, 0);
    for (int64_t k = j + 1 + opens_pair; k < a.rows; k++)
        if (job.partners[k] > k)
            gs_swap_in_column(a, j, k, job.partners[k]);
}

GS_ANYWHERE void gs_measure_update(gs_kernel_matrix l, gs_update_measuring job, int64_t k) {
    const int64_t row = k + (job.partners[k] == GS_OPENS_PAIR);
    gs_peak peak = {0, 0};
    for (int64_t j = GS_THREAD; j < k; j += GS_THREADS)
        peak = gs_higher(peak, gs_abs1(gs_get(l, row, j)) * gs_abs1(gs_get(gs_matrix_at(l, job.upper), j, k)),
                         j);
    peak = gs_block_peak(peak);
    if (GS_THREAD == 0)
        job.largest[k] = peak.size;
}

GS_ANYWHERE void gs_mix_rows_of_column(gs_kernel_matrix a, gs_row_mixing job, int64_t j) {
    for (int64_t i = GS_THREAD; i < a.rows; i += GS_THREADS) {
        const int64_t other = job.rows[i].partner;
        if (other < i)
            continue;
        const gs_complex x = gs_get(a, i, j);
        const gs_complex y = gs_get(a, other, j);
        gs_put(a, i, j, gs_plus(gs_product(job.rows[i].own, x), gs_product(job.rows[i].other, y)));
        if (other > i)
            gs_put(a, other, j,
                   gs_plus(gs_product(job.rows[other].own, y), gs_product(job.rows[other].other, x)));
    }
}
