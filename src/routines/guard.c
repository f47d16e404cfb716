#include "src/routines/guard.h"

#include "src/exec/scratch.h"

/* Elimination leaves about n epsilons of a column's size where exact arithmetic leaves zero, with a long
 * tail. A higher factor hands more ill-conditioned matrices to the CPU; a lower one hides singular ones. */
static const double NOISE_FACTOR = 32;
/* Without a cap, single precision would hand over large matrices that are merely ordinary. */
static const double MOST_NOISE = 0x1p-13;

/* Cholesky has no growth, so its pivots carry less noise. */
static const double ROOT_NOISE_SHARE = 0.125;

double gs_pivot_noise(const gs_call *call, int64_t steps) {
    double noise = NOISE_FACTOR * (double)steps * gs_call_epsilon(call);
    return noise < MOST_NOISE ? noise : MOST_NOISE;
}

const gs_column_sizes *gs_column_sizes_of(gs_job *job, gs_view matrix, gs_diagonals part) {
    const size_t bytes = (size_t)matrix.cols * sizeof(gs_column_sizes);
    const size_t mark = gs_scratch_mark(job);
    gs_column_sizes *measured = gs_scratch(job, bytes);
    gs_column_sizes *columns = gs_brief_host_scratch(job, bytes);
    gs_measure_columns(job, matrix, part, measured);
    gs_job_read(job, columns, measured, bytes);
    gs_scratch_rewind(job, mark);
    return job->status == GS_OK ? columns : NULL;
}

static gs_reason judge_pivot(gs_column_sizes column, gs_guard_test test, double noise, double least) {
    /* A column's sum of squares, which is the element that Cholesky started from, is at most sum times
     * largest. */
    bool negligible =
        test == GS_ROOT_PIVOTS
            ? column.diagonal * column.diagonal <= ROOT_NOISE_SHARE * noise * column.sum * column.upper
            : column.diagonal <= (test == GS_PIVOTS ? noise * column.upper : 0);
    if (negligible)
        return test == GS_REFLECTED ? GS_OK : GS_SINGULAR;
    return column.diagonal < least ? GS_SPECIAL_VALUES : GS_OK;
}

const gs_column_sizes *gs_guard_part(gs_job *job, gs_view matrix, gs_diagonals part, gs_guard_test test) {
    const gs_column_sizes *column = gs_column_sizes_of(job, matrix, part);
    if (!column)
        return NULL;
    const double largest = gs_largest_safe(job->call);
    bool all_zero = true;
    for (int64_t j = 0; j < matrix.cols; j++) {
        bool tiny = column[j].whole > 0 && column[j].whole < 1 / largest;
        gs_require(job, column[j].whole <= largest && !(test == GS_INPUT && tiny), GS_SPECIAL_VALUES);
        all_zero = all_zero && column[j].whole == 0;
    }
    gs_require(job, !(test == GS_INPUT && all_zero), GS_SPECIAL_VALUES);
    const int64_t pivots = test > GS_INPUT ? gs_min(matrix.rows, matrix.cols) : 0;
    const double noise = gs_pivot_noise(job->call, pivots);
    for (int64_t j = 0; job->status == GS_OK && j < pivots; j++)
        job->status = judge_pivot(column[j], test, noise, 1 / largest);
    return job->status == GS_OK ? column : NULL;
}
