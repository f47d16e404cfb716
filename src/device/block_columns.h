/* The greedy choice of columns for a pivoted QR, as a pivoted Cholesky factorisation of their Gram matrix. */
#pragma once

#include "src/device/block.h"

/* The place in the order, from `step` on, of the longest column; -1 if rounding may have decided that. */
GS_ANYWHERE int64_t gs_longest_left(gs_kernel_matrix gram, gs_column_choice job, int64_t step) {
    gs_peak longest = {0, step};
    gs_peak at_start = {0, step};
    for (int64_t place = step + GS_THREAD; place < gram.rows; place += GS_THREADS) {
        const gs_column_lengths column = job.lengths[job.order[place]];
        longest = gs_higher(longest, column.left, place);
        at_start = gs_higher(at_start, column.at_start, place);
    }
    longest = gs_block_peak(longest);
    at_start = gs_block_peak(at_start);
    return longest.size > job.least && longest.size > job.least_share * at_start.size ? longest.index : -1;
}

GS_ANYWHERE void gs_choose_columns(gs_kernel_matrix gram, gs_column_choice job) {
    const gs_kernel_matrix l = gs_matrix_at(gram, job.l);
    for (int64_t i = GS_THREAD; job.first == 0 && i < gram.rows; i += GS_THREADS) {
        job.order[i] = i;
        job.lengths[i].left = job.lengths[i].at_start = gs_get(gram, i, i).re;
    }
    int done = 0;
    for (; done < job.count; done++) {
        const int64_t step = job.first + done;
        gs_wait_for_block();
        const int64_t place = gs_longest_left(gram, job, step);
        if (place < 0)
            break;
        const int64_t pivot = job.order[place];
        const double scale = 1 / __builtin_sqrt(job.lengths[pivot].left);
        gs_wait_for_block();
        if (GS_THREAD == 0) {
            job.order[place] = job.order[step];
            job.order[step] = pivot;
        }
        for (int64_t i = GS_THREAD; i < gram.rows; i += GS_THREADS) {
            const gs_two_rows rows = {l, l, i, pivot, done, 1};
            const gs_complex x = gs_times_real(gs_less_rows(gs_get(gram, i, pivot), rows), scale);
            gs_put(l, i, done, x);
            job.lengths[i].left -= gs_square(x);
        }
    }
    if (GS_THREAD == 0)
        *job.chosen = job.first + done;
}

/* For one thread. The length of the column from row i on is scaled by the diagonal there, so no square leaves
 * its range. */
GS_ANYWHERE void gs_measure_tail(gs_kernel_matrix r, gs_tail_measuring job, int64_t j) {
    double worst = 0;
    double tail = 0;
    double unit = 0;
    for (int64_t i = j < r.rows ? j : r.rows - 1; i >= job.first; i--) {
        const gs_complex x = gs_get(r, i, j);
        const double diagonal = gs_abs1(gs_get(r, i, i)); /* which is real */
        if (tail > 0 || gs_abs1(x) > 0)
            tail = tail * (unit / diagonal) * (unit / diagonal) + gs_square(gs_times_real(x, 1 / diagonal));
        unit = diagonal;
        worst = tail <= worst ? worst : tail;
    }
    job.tails[j] = worst;
}
