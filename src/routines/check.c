#include "src/routines/check.h"

#include "src/runtime/log.h"

#include <math.h>

/* LAPACK's tests allow 30 n epsilons in the 1-norm of a column, which is at most root n times its length. So
 * its length may be 30 root n epsilons. Some of those tests take half our epsilon. */
static const double LAPACK_THRESHOLD = 30;

double gs_allowed_error(const gs_call *call, int64_t order) {
    return LAPACK_THRESHOLD * __builtin_sqrt((double)order) * gs_call_epsilon(call);
}

double gs_tolerance(const gs_call *call, int64_t order) {
    return gs_options.check == GS_CHECK_ON ? gs_allowed_error(call, order) : 0;
}

void gs_fail_check(gs_job *job, const char *what, double error, double most) {
    if (job->status == GS_OK)
        gs_log(GS_LOG_INFO, "%s failed its check: %s is %.3g, and may be %.3g",
               gs_routine_name(job->call->routine), what, error, most);
    gs_require(job, false, GS_CHECK_FAILED);
}

double gs_longest_line(const gs_probe *rows, int64_t count) {
    double longest = 0;
    for (int64_t j = 0; j < count; j++)
        longest = gs_larger(longest, gs_line_length(&rows[j]));
    return longest;
}

double gs_largest_sum(const gs_probe *rows, int64_t count) {
    double largest = 0;
    for (int64_t j = 0; j < count; j++)
        largest = gs_larger(largest, rows[j].sum);
    return largest;
}

gs_sketch gs_begin_sketch(const gs_job *job, int64_t rows) {
    const gs_probes w = {.rows = gs_tolerance(job->call, rows) > 0 ? rows : 0};
    return (gs_sketch){w, w};
}

gs_sketch gs_sketch_of(gs_job *job, gs_view a) {
    gs_sketch sketch = gs_begin_sketch(job, a.rows);
    if (!gs_is_empty(sketch))
        sketch.image = gs_matrix_times(job, GS_OP_ADJOINT, a, sketch.w);
    return sketch;
}

/* The 1-norm leaves room for the growth of U. */
void gs_check_lu(gs_job *job, gs_sketch a, gs_view factors, const int64_t *order) {
    if (gs_is_empty(a))
        return;
    const int64_t steps = gs_min(factors.rows, factors.cols);
    a.w.order = order;
    gs_probes y = gs_part_times(job, GS_OP_ADJOINT, gs_view_columns(factors, 0, steps), GS_LOWER, true, a.w);
    y = gs_part_times(job, GS_OP_ADJOINT, gs_view_rows(factors, 0, steps), GS_UPPER, false, y);
    const gs_probe *expected = gs_fetch_probes(job, a.image);
    const gs_probe *found = gs_fetch_probes(job, y);
    const double tolerance = gs_tolerance(job->call, factors.rows);
    if (!gs_job_wait(job))
        return;
    for (int64_t j = 0; j < factors.cols; j++)
        gs_check_error(job, "a column of A - P L U", gs_probe_distance(&expected[j], 1, &found[j]),
                       tolerance * expected[j].sum);
}

/* The residual cannot show a column of L that has the wrong sign. */
void gs_check_cholesky(gs_job *job, gs_sketch a, gs_view factor) {
    if (gs_is_empty(a))
        return;
    gs_probes y = gs_part_times(job, GS_OP_ADJOINT, factor, GS_LOWER, false, a.w);
    y = gs_part_times(job, GS_OP_ADJOINT, factor, GS_UPPER, false, y);
    const gs_probe *expected = gs_fetch_probes(job, a.image);
    const gs_probe *found = gs_fetch_probes(job, y);
    if (!gs_job_wait(job))
        return;
    const double most = gs_tolerance(job->call, factor.rows) * gs_longest_line(expected, factor.cols);
    for (int64_t j = 0; j < factor.cols; j++) {
        gs_check_error(job, "a column of A - L L*", gs_probe_distance(&expected[j], 1, &found[j]), most);
        gs_check_error(job, "a negated pivot", -found[j].diagonal[0], 0);
    }
}

void gs_check_ldl(gs_job *job, gs_sketch a, gs_view l, gs_view upper, const int64_t *order) {
    if (gs_is_empty(a))
        return;
    a.w.order = gs_send(job, order, (size_t)l.rows * sizeof *order);
    const gs_probe *found = gs_fetch_probes(job, gs_ldl_adjoint_times(job, l, upper, a.w));
    const gs_probe *expected = gs_fetch_probes(job, a.image);
    if (!gs_job_wait(job))
        return;
    const double most = gs_tolerance(job->call, l.rows) * gs_largest_sum(expected, l.cols);
    for (int64_t j = 0; j < l.cols; j++)
        gs_check_error(job, "a column of A - L D L*", gs_probe_distance(&expected[order[j]], 1, &found[j]),
                       most);
}

/* A reflector I - tau v v* is unitary if |tau|^2 v* v = 2 Re tau. */
void gs_check_qr(gs_job *job, gs_sketch a, gs_view factors, gs_householder q) {
    if (gs_is_empty(a))
        return;
    gs_probes described;
    gs_probes y = gs_q_times(job, q, true, a.w, &described);
    y = gs_part_times(job, GS_OP_ADJOINT, factors, GS_UPPER, false, y);
    const gs_probe *reflector = gs_fetch_probes(job, described);
    const gs_probe *expected = gs_fetch_probes(job, a.image);
    const gs_probe *found = gs_fetch_probes(job, y);
    const double tolerance = gs_tolerance(job->call, factors.rows);
    if (!gs_job_wait(job))
        return;
    for (int64_t j = 0; j < described.rows; j++) {
        const double *tau = reflector[j].diagonal;
        const double squares = reflector[j].squares;
        gs_check_error(job, "a reflector's loss of orthogonality",
                       fabs((tau[0] * tau[0] + tau[1] * tau[1]) * squares - 2 * tau[0]) * squares, tolerance);
    }
    for (int64_t j = 0; j < factors.cols; j++)
        gs_check_error(job, "a column of A - Q R", gs_probe_distance(&expected[j], 1, &found[j]),
                       tolerance * gs_line_length(&expected[j]));
}

gs_sketch gs_sketch_of_q(gs_job *job, gs_householder q) {
    gs_sketch sketch = gs_begin_sketch(job, q.reflectors.rows);
    if (!gs_is_empty(sketch))
        sketch.image = gs_q_times(job, q, true, sketch.w, NULL);
    return sketch;
}

gs_sketch gs_sketch_of_q_times(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c) {
    gs_sketch sketch = gs_begin_sketch(job, q.reflectors.rows);
    if (!gs_is_empty(sketch))
        sketch.image = gs_matrix_times(job, gs_op_for_lines(side), c,
                                       gs_q_times(job, q, adjoint != (side == GS_LEFT), sketch.w, NULL));
    return sketch;
}

void gs_check_product_with_q(gs_job *job, gs_sketch expected, gs_side side, gs_view result) {
    if (gs_is_empty(expected))
        return;
    const gs_probes y = gs_matrix_times(job, gs_op_for_lines(side), result, expected.w);
    expected.image.rows = y.rows; /* orgqr forms only the first columns */
    const gs_probe *wanted = gs_fetch_probes(job, expected.image);
    const gs_probe *found = gs_fetch_probes(job, y);
    const double tolerance = gs_tolerance(job->call, expected.w.rows);
    if (!gs_job_wait(job))
        return;
    for (int64_t j = 0; j < y.rows; j++)
        gs_check_error(job, "the error in a line of a product with Q",
                       gs_probe_distance(&wanted[j], 1, &found[j]), tolerance * gs_line_length(&found[j]));
}
