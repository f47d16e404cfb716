/* The scaled Newton-Schulz iteration. A step X (a I + b X* X) keeps the singular vectors, and takes each
 * value x in [0, 1] to a x + b x^3, which is nearer to 1. It needs only products, which a GPU does so much
 * faster than factorisations that its many steps take less time than cuSOLVER's polar method. */
#include "src/routines/polar.h"

#include "src/exec/scratch.h"
#include "src/routines/check.h"
#include "src/routines/guard.h"

/* A step is the best cubic for values from this on, or from a higher bound. A lower one would raise the small
 * values faster, but drop the largest towards zero, and the backward error grows as they drop. */
static const double LOWEST_FITTED = 0.2;

/* The condition is not known, so the iteration goes in rounds, each of which brings the values from its depth
 * on to 1. Deeper rounds waste more steps on a good matrix; shallower ones have to converge more often. */
static const double FIRST_DEPTH = 0x1p-8;
static const double DEEPENING = 0x1p-3;
/* A round goes all the way if it would leave no more than this to another. */
static const double SHALLOW = 0x1p-6;

/* In epsilons of the bound on A's norm: the least singular value that is ever brought to 1, and the largest
 * that may be left behind if a gap parts it from the rest. */
static const double LEAST_VALUE = 0.25;
static const double NOISE = 2;
static const double NOISE_GROWTH = 1.0 / 16; /* for each root of n, from the first steps' own rounding */

/* Enough to find one singular value that is three times as large as many thousand others. */
enum { POWER_STEPS = 6 };

typedef struct {
    gs_job *job;
    gs_view x, spare, gram;
    double growth; /* of the values that are still small */
} iteration;

/* gram = a I + b X* X */
static void form_gram(const iteration *it, double a, double b) {
    gs_fill(it->job, it->gram, gs_diagonals_of(GS_LOWER, true), a);
    gs_dev_herk(it->job, b, gs_adjoint(it->job), it->x, 1, it->gram, GS_LOWER);
    gs_reflect(it->job, it->gram, it->gram, (gs_block){0, it->gram.rows, 0, it->gram.cols}, GS_LOWER, true);
}

/* 1 if the job has ended. */
static double one_norm(gs_job *job, gs_view matrix) {
    const gs_column_sizes *column = gs_column_sizes_of(job, matrix, gs_diagonals_of(GS_FULL, true));
    double norm = column ? 0 : 1;
    for (int64_t j = 0; column && j < matrix.cols; j++)
        norm = gs_larger(norm, column[j].sum);
    return norm;
}

/* The first scaling keeps the squares in range. The second leaves no singular value above 1, and the largest
 * at least at the fourth root of 1/n. */
static void normalise(const iteration *it) {
    gs_rescale(it->job, it->x, (gs_rescaling){.factor = 1 / one_norm(it->job, it->x)});
    form_gram(it, 0, 1);
    gs_rescale(it->job, it->x, (gs_rescaling){.factor = 1 / __builtin_sqrt(one_norm(it->job, it->gram))});
}

static void converge_from(iteration *it, double least) {
    while (1 - least > 2 * gs_call_epsilon(it->job->call)) {
        const double low = gs_larger(least, LOWEST_FITTED);
        const double scale = __builtin_sqrt(3 / (1 + low + low * low));
        const double a = 1.5 * scale;
        const double b = -0.5 * scale * scale * scale;
        const gs_view next = it->spare;
        form_gram(it, a, b);
        gs_dev_matmul(it->job, GS_OP_NONE, it->x, GS_OP_NONE, it->gram, next);
        it->spare = it->x;
        it->x = next;
        it->growth *= a;
        least *= a + b * least * least;
    }
}

static double sum_of_squares(const gs_probe *rows, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < GS_PROBE_REALS; k++)
            sum += rows[i].value[k] * rows[i].value[k];
    return sum;
}

/* Of the 2-norm, as power iteration estimates it. True if the job has ended. */
static bool norm_is_within(gs_job *job, gs_view square, double bound) {
    const size_t mark = gs_scratch_mark(job);
    gs_probes before = {0};
    gs_probes after = {.rows = square.rows};
    for (int step = 0; step < POWER_STEPS; step++) {
        before = after;
        after = gs_matrix_times(job, step % 2 ? GS_OP_ADJOINT : GS_OP_NONE, square, before);
    }
    const gs_probe *from = gs_fetch_probes(job, before);
    const gs_probe *to = gs_fetch_probes(job, after);
    const bool is_within = !gs_job_wait(job) || sum_of_squares(to, square.rows) <=
                                                    bound * bound * sum_of_squares(from, square.rows);
    gs_scratch_rewind(job, mark);
    return is_within;
}

/* These four need I - X* X in `gram`. Rounding alone gives that a norm of about half the root of n epsilons.
 */
static bool is_unitary(const iteration *it) {
    return norm_is_within(it->job, it->gram,
                          (8 + 2 * __builtin_sqrt((double)it->x.rows)) * gs_call_epsilon(it->job->call));
}

/* The values that have reached 1 vanish from X (I - X* X). */
static bool leaves_only_noise(const iteration *it) {
    const double noise = NOISE + NOISE_GROWTH * __builtin_sqrt((double)it->x.rows);
    gs_dev_matmul(it->job, GS_OP_NONE, it->x, GS_OP_NONE, it->gram, it->spare);
    return norm_is_within(it->job, it->spare, it->growth * noise * gs_call_epsilon(it->job->call));
}

static int64_t count_values_left(const iteration *it) {
    const gs_column_sizes *column = gs_column_sizes_of(it->job, it->gram, gs_diagonals_of(GS_FULL, true));
    double trace = 0.5;
    for (int64_t j = 0; column && j < it->gram.cols; j++)
        trace += column[j].diagonal;
    return trace < (double)it->gram.cols ? (int64_t)trace : 0;
}

/* A last step, as a correction. It is exact where X should have only ones and zeros, as for a diagonal
 * matrix. */
static void polish(const iteration *it, gs_view result) {
    const gs_view from = it->x.data == result.data ? it->spare : it->x;
    gs_copy(it->job, GS_OP_NONE, it->x, it->spare);
    gs_dev_gemm(it->job, gs_call_scalar(it->job->call, 0.5), GS_OP_NONE, from, GS_OP_NONE, it->gram,
                gs_call_scalar(it->job->call, 1), result);
}

static gs_polar iterate(iteration *it) {
    for (double depth = FIRST_DEPTH;; depth *= DEEPENING) { // NOLINT(cert-flp30-c): powers of two
        const double deepest = it->growth * LEAST_VALUE * gs_call_epsilon(it->job->call);
        const bool is_last = deepest > SHALLOW * depth;
        converge_from(it, is_last ? deepest : depth);
        form_gram(it, 1, -1);
        if (is_unitary(it))
            return (gs_polar){.is_unitary = true};
        if (is_last || leaves_only_noise(it))
            return (gs_polar){.nullity = count_values_left(it)};
    }
}

gs_polar gs_dev_polar(gs_job *job, gs_view a, gs_view x, gs_view h) {
    const gs_scalar half = gs_call_scalar(job->call, 0.5);
    const gs_scalar zero = gs_call_scalar(job->call, 0);
    const size_t mark = gs_scratch_mark(job);
    iteration it = {job, x, gs_scratch_matrix(job, a.rows, a.cols), h, .growth = 1};
    gs_copy(job, GS_OP_NONE, a, x);
    normalise(&it);
    const gs_polar found = iterate(&it);
    polish(&it, x);
    gs_scratch_rewind(job, mark);
    GS_BLAS(her2k, job, CUBLAS_FILL_MODE_LOWER, gs_cublas_op(gs_adjoint(job)), a.cols, a.rows, &half, x.data,
            x.ld, a.data, a.ld, &zero, h.data, h.ld);
    gs_complete_hermitian(job, h, GS_LOWER);
    return found;
}
