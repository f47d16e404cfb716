/* LAPACK reads all that is left of the matrix for each column that it chooses. The Gram matrix leads to the
 * same choice with far less reading, until the columns have shrunk so much that its rounding decides. So each
 * round takes as many columns as it can trust, factors them without pivoting, and leaves the rest to the
 * next. */
#include "src/routines/pivoted_qr.h"

#include "src/routines/check.h"
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/underflow.h"

enum {
    WIDEST = 8,       /* columns for each row. The Gram matrix grows with their square */
    MOST_ROUNDS = 12, /* the rounding errors of a matrix of repeated blocks can go on shrinking */
};

/* Of a squared length. What is left of it keeps more digits than LAPACK's own updates are sure to. */
static double least_share(const gs_call *call) {
    return gs_is_double(gs_call_precision(call)) ? 0x1p-20 : 0x1p-8;
}

/* Where the largest element is about 1. Smaller squares may have lost their terms to underflow. */
static double least_square(const gs_call *call) {
    return 1 / gs_largest_safe(call);
}

gs_reason gs_pivoted_qr_verdict(const gs_call *call, gs_reason described) {
    return described == GS_OK && call->operand[0].cols / WIDEST > call->operand[0].rows ? GS_UNSUPPORTED
                                                                                        : described;
}

/* Of `a` scaled by a power of two. Empty if `a` is zero, or the job has ended. */
static gs_view gram_of(gs_job *job, gs_view a) {
    const gs_column_sizes *columns = gs_guard(job, a, GS_FINITE);
    double largest = 0;
    for (int64_t j = 0; columns && j < a.cols; j++)
        largest = gs_larger(largest, columns[j].whole);
    if (largest == 0 || !gs_require(job, largest >= 1 / gs_largest_safe(job->call), GS_SPECIAL_VALUES))
        return (gs_view){0};
    const gs_view gram = gs_scratch_matrix(job, a.cols, a.cols);
    const size_t mark = gs_scratch_mark(job);
    const gs_view scaled = gs_copy_of(job, GS_OP_NONE, a);
    gs_rescale(job, scaled, (gs_rescaling){.factor = 1 / gs_power_of_two_below(largest)});
    gs_dev_matmul(job, gs_adjoint(job), scaled, GS_OP_NONE, scaled, gram);
    gs_scratch_rewind(job, mark);
    return gram;
}

typedef struct {
    const int64_t *order; /* on the host; NULL if the columns stay where they are */
    int64_t count;
} choice;

static choice choose(gs_job *job, gs_view a) {
    const int64_t n = a.cols;
    const int64_t steps = gs_min(a.rows, n);
    const gs_view gram = gram_of(job, a);
    if (gram.cols == 0)
        return (choice){NULL, steps};
    const gs_view l = gs_scratch_matrix(job, n, GS_CHOICE_PANEL);
    const gs_view order = gs_scratch_list(job, n, sizeof(int64_t));
    gs_column_choice panel = {gs_place_of(l),
                              order.data,
                              gs_scratch(job, sizeof(int64_t)),
                              gs_scratch(job, (size_t)n * sizeof(gs_column_lengths)),
                              .least = least_square(job->call),
                              least_share(job->call)};
    int64_t chosen = 0;
    for (; chosen == panel.first && chosen < steps; panel.first += GS_CHOICE_PANEL) {
        if (chosen > 0)
            gs_dev_gemm(job, gs_call_scalar(job->call, -1), GS_OP_NONE, l, gs_adjoint(job), l,
                        gs_call_scalar(job->call, 1), gram);
        panel.count = gs_min(GS_CHOICE_PANEL, steps - chosen);
        gs_launch(job, GS_CHOOSE_COLUMNS, 1, gram, &panel);
        gs_job_read(job, &chosen, panel.chosen, sizeof chosen);
    }
    gs_require(job, chosen > 0 && chosen <= steps, GS_CHECK_FAILED);
    return (choice){gs_fetch(job, order), chosen};
}

/* Takes the columns that the caller has marked, by LAPACK's interchanges. */
static choice marked_columns(gs_job *job, gs_view a) {
    int64_t *order = gs_host_scratch(job, (size_t)a.cols * sizeof *order);
    int64_t count = 0;
    for (int64_t j = 0; order && j < a.cols; j++) {
        order[j] = j;
        if (gs_get_integer(job->call, job->call->lapack.pivots, j) != 0) {
            order[j] = order[count];
            order[count++] = j;
        }
    }
    return (choice){order, gs_min(count, a.rows)};
}

/* From column `done` on. `order` follows the columns. */
static void factor_choice(gs_job *job, gs_view a, gs_view tau, int64_t done, choice next, int64_t *order) {
    const int64_t end = done + next.count;
    if (next.order) {
        int64_t *moved = gs_host_scratch(job, (size_t)(a.cols - done) * sizeof *moved);
        for (int64_t j = done; moved && j < a.cols; j++)
            moved[j - done] = order[done + next.order[j - done]];
        for (int64_t j = done; moved && j < a.cols; j++)
            order[j] = moved[j - done];
        gs_permute(job, gs_view_columns(a, done, a.cols), next.order, false);
    }
    const gs_householder q = gs_dev_geqrf(job, gs_view_block(a, (gs_block){done, a.rows, done, end}),
                                          gs_view_rows(tau, done, end));
    if (end < a.cols)
        gs_dev_ormqr(job, q, GS_LEFT, true, gs_view_block(a, (gs_block){done, a.rows, end, a.cols}));
}

/* A wrong choice leaves right factors, from which the rank cannot be read. */
static void check_choice(gs_job *job, gs_view r, int64_t first) {
    const double slack = gs_tolerance(job->call, r.rows) / least_share(job->call);
    if (slack == 0)
        return;
    const gs_view measured = gs_scratch_list(job, r.cols, sizeof(double));
    gs_launch(job, GS_MEASURE_TAILS, gs_blocks_for(r.cols), r, &(gs_tail_measuring){measured.data, first});
    const double *tails = gs_fetch(job, measured);
    for (int64_t j = 0; tails && j < r.cols; j++)
        gs_check_error(job, "the excess of a column over the one chosen", tails[j] - 1, slack);
}

const int64_t *gs_dev_geqp3(gs_job *job, gs_view a, gs_view tau) {
    gs_guard(job, a, GS_INPUT);
    const choice marked = marked_columns(job, a);
    int64_t *order = gs_host_scratch(job, (size_t)a.cols * sizeof *order);
    if (!order)
        return NULL;
    for (int64_t j = 0; j < a.cols; j++)
        order[j] = j;
    if (marked.count > 0)
        factor_choice(job, a, tau, 0, marked, order);
    for (int64_t done = marked.count, round = 0;
         done < tau.rows && gs_require(job, round < MOST_ROUNDS, GS_UNSUPPORTED); round++) {
        const size_t mark = gs_scratch_mark(job);
        const choice next = choose(job, gs_view_block(a, (gs_block){done, a.rows, done, a.cols}));
        gs_scratch_rewind(job, mark);
        factor_choice(job, a, tau, done, next, order);
        done += next.count;
    }
    check_choice(job, a, marked.count);
    return job->status == GS_OK ? order : NULL;
}

void gs_set_column_order(const gs_call *call, const int64_t *order) {
    for (int64_t j = 0; j < call->operand[0].cols; j++)
        gs_set_integer(call, call->lapack.pivots, j, order[j] + 1);
}
