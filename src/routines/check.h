/* Checks of LAPACK's results, along a few random vectors w. If a result is off by E, row j of E* w is about
 * as long as column j of E, so every column is judged by itself. A check waits for the job's stream, and if
 * it fails, ends the job as GS_CHECK_FAILED. docs/checks.md lists the measures. */
#pragma once

#include "src/routines/probes.h"

/* How long a column of an error may be, as a share of its scale. */
double gs_allowed_error(const gs_call *call, int64_t order);

/* The same, but 0 if results are not to be checked. */
double gs_tolerance(const gs_call *call, int64_t order);

void gs_fail_check(gs_job *job, const char *what, double error, double most);

/* Ends the job unless `error` is at most `most`. `what` is for the log. */
static inline void gs_check_error(gs_job *job, const char *what, double error, double most) {
    if (!(error <= most && most <= DBL_MAX))
        gs_fail_check(job, what, error, most);
}

/* About the length of a - weight b. It adds magnitudes, since squares could underflow. */
static inline double gs_probe_distance(const gs_probe *a, double weight, const gs_probe *b) {
    double sum = 0;
    for (int k = 0; k < GS_PROBE_REALS; k++)
        sum += __builtin_fabs(a->value[k] - weight * b->value[k]);
    return sum / __builtin_sqrt(GS_PROBE_REALS);
}

/* Of the line of the matrix that gave this row of a product. Where the squares have left the range of a
 * double, its 1-norm bounds that. */
static inline double gs_line_length(const gs_probe *row) {
    return __builtin_isnormal(row->squares) ? __builtin_sqrt(row->squares) : row->sum;
}

double gs_longest_line(const gs_probe *rows, int64_t count);

/* The 1-norm of a matrix whose columns gave these rows. */
double gs_largest_sum(const gs_probe *rows, int64_t count);

/* A result that is multiplied from the left is judged by columns, and one from the right by rows. */
static inline gs_op gs_op_for_lines(gs_side side) {
    return side == GS_LEFT ? GS_OP_ADJOINT : GS_OP_NONE;
}

/* What is kept of a matrix that is about to be overwritten: image = A* w. */
typedef struct {
    gs_probes w, image;
} gs_sketch;

/* With w for its image, as of the identity. */
gs_sketch gs_begin_sketch(const gs_job *job, int64_t rows);

/* A sketch is empty if results are not to be checked, and its check then does nothing. */
static inline bool gs_is_empty(gs_sketch sketch) {
    return sketch.w.rows == 0;
}

gs_sketch gs_sketch_of(gs_job *job, gs_view a);

/* `order` is that into which the pivots put the rows, in GPU memory. */
void gs_check_lu(gs_job *job, gs_sketch a, gs_view factors, const int64_t *order);

/* `factor` has L below its diagonal, and the adjoint above. */
void gs_check_cholesky(gs_job *job, gs_sketch a, gs_view factor);

/* A = L `upper`, once its rows and columns are put in `order`, which is on the host. */
void gs_check_ldl(gs_job *job, gs_sketch a, gs_view l, gs_view upper, const int64_t *order);

void gs_check_qr(gs_job *job, gs_sketch a, gs_view factors, gs_householder q);

/* The sketches of what orgqr and ormqr should give, and the check that they did. */
gs_sketch gs_sketch_of_q(gs_job *job, gs_householder q);
gs_sketch gs_sketch_of_q_times(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c);
void gs_check_product_with_q(gs_job *job, gs_sketch expected, gs_side side, gs_view result);
