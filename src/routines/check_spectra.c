#include "src/routines/check_spectra.h"

#include "src/exec/scratch.h"

#include <math.h>

/* The Hessenberg iteration makes several sweeps for each value. Its sums drift this many times as far as
 * others. */
static const double GENERAL_DRIFT = 4;

/* A trial's error may be of any size, so it must stay clear of LAPACK's limit even where the probes see too
 * little of it. */
static const double TRIAL_SHARE = 1.0 / 6;

static const gs_probe *fetch_product(gs_job *job, gs_view matrix, gs_probes x) {
    return gs_fetch_probes(job, gs_matrix_times(job, GS_OP_ADJOINT, matrix, x));
}

/* A v = u diag(values), with orthonormal u and v, which may be one matrix. */
static void check_vectors(gs_job *job, gs_sketch a, const void *values, double norm, gs_view u, gs_view v) {
    const gs_probe *image = fetch_product(job, v, a.image);
    const gs_probe *plain = fetch_product(job, u, a.w);
    const gs_probe *gram[2];
    const int sides = u.data == v.data ? 1 : 2;
    for (int i = 0; i < sides; i++)
        gram[i] = fetch_product(job, i ? u : v, gs_matrix_times(job, GS_OP_NONE, i ? u : v, a.w));
    const gs_probe *drawn = gs_fetch_probes(job, a.w);
    const double tolerance = gs_tolerance(job->call, v.rows);
    if (!gs_job_wait(job))
        return;
    for (int64_t j = 0; j < v.cols; j++) {
        gs_check_error(job, "a vector's residual",
                       gs_probe_distance(&image[j], gs_get_real(job->call, values, j), &plain[j]),
                       tolerance * norm);
        for (int i = 0; i < sides; i++)
            gs_check_error(job, "a vector's loss of orthogonality",
                           gs_probe_distance(&drawn[j], 1, &gram[i][j]), tolerance);
    }
}

/* Of a matrix or of its eigenvalues, in units of a norm. Sums of n terms would otherwise round by as much as
 * is looked for, or overflow. */
typedef struct {
    long double trace[2], squares;
} invariants;

static invariants invariants_of(const gs_probe *columns, int64_t n, double norm) {
    invariants sum = {{0, 0}, 0};
    for (int64_t j = 0; j < n; j++) {
        sum.trace[0] += columns[j].diagonal[0] / norm;
        sum.trace[1] += columns[j].diagonal[1] / norm;
        sum.squares += columns[j].squares / norm / norm;
    }
    return sum;
}

/* All n values may err to the same side, so a sum of their powers gets LAPACK's whole factor of n. */
static void check_sum(gs_job *job, const char *what, int64_t n, double weight, long double error) {
    gs_check_error(job, what, fabs((double)error),
                   weight * __builtin_sqrt((double)n) * gs_tolerance(job->call, n));
}

static void check_real_values(gs_job *job, gs_sketch a, const void *values, double norm, bool with_trace) {
    const int64_t n = a.image.rows;
    const gs_probe *columns = gs_fetch_probes(job, a.image);
    if (!gs_job_wait(job))
        return;
    norm = gs_larger(norm, gs_longest_line(columns, n));
    invariants rest = invariants_of(columns, n, norm);
    for (int64_t j = 0; j < n; j++) {
        const double value = gs_get_real(job->call, values, j) / norm;
        rest.trace[0] -= value;
        rest.squares -= value * value;
    }
    check_sum(job, "the error in the trace", n, 1, with_trace ? rest.trace[0] : 0);
    check_sum(job, "the error in the sum of squares", n, 2, rest.squares);
}

void gs_check_hermitian_eigen(gs_job *job, gs_sketch a, const void *values, gs_view vectors) {
    if (gs_is_empty(a) || !values)
        return;
    const double norm =
        gs_larger(-gs_get_real(job->call, values, 0), gs_get_real(job->call, values, a.w.rows - 1));
    if (vectors.cols > 0)
        check_vectors(job, a, values, norm, vectors, vectors);
    else
        check_real_values(job, a, values, norm, true);
}

void gs_check_svd(gs_job *job, gs_sketch a, const void *values, gs_view u, gs_view v) {
    if (gs_is_empty(a) || !values)
        return;
    const double norm = gs_get_real(job->call, values, 0);
    gs_check_error(job, "the least singular value, negated", -gs_get_real(job->call, values, a.w.rows - 1),
                   0);
    if (v.cols > 0)
        check_vectors(job, a, values, norm, u, v);
    else
        check_real_values(job, a, values, norm, false);
}

gs_general_sketch gs_general_sketch_of(gs_job *job, gs_view a, bool with_vectors) {
    gs_general_sketch kept = {gs_sketch_of(job, a), {0}};
    if (with_vectors || gs_is_empty(kept.sketch))
        return kept;
    const gs_scalar one = gs_call_scalar(job->call, 1);
    const gs_scalar zero = gs_call_scalar(job->call, 0);
    kept.squared = gs_scratch_matrix(job, a.rows, 1);
    GS_BLAS(gemm_batch, job, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, a.rows, &one, a.data, a.ld, 1, a.data, a.ld,
            a.ld, &zero, kept.squared.data, 1, 1, a.rows);
    return kept;
}

typedef struct {
    const gs_call *call;
    const void *values;
    int64_t n;
} spectrum;

static double part_of(const spectrum *s, int64_t j, int imaginary) {
    return gs_get_real(s->call, s->values,
                       gs_call_is_complex(s->call) ? 2 * j + imaginary : j + imaginary * s->n);
}

/* The traces of A and, unless `squared` is NULL, of its square. */
static void check_traces(gs_job *job, const spectrum *s, const gs_probe *columns, const void *squared) {
    const int parts = gs_call_is_complex(job->call) ? 2 : 1;
    double norm = gs_longest_line(columns, s->n);
    for (int64_t j = 0; j < s->n; j++)
        norm = gs_larger(norm, gs_larger(fabs(part_of(s, j, 0)), fabs(part_of(s, j, 1))));
    const invariants of_a = invariants_of(columns, s->n, norm);
    for (int part = 0; part < parts; part++) {
        long double rest = of_a.trace[part];
        long double rest_of_square = 0;
        for (int64_t j = 0; j < s->n; j++) {
            const double x = part_of(s, j, 0) / norm;
            const double y = part_of(s, j, 1) / norm;
            rest -= part ? y : x;
            if (squared)
                rest_of_square += gs_get_real(job->call, squared, parts * j + part) / norm / norm -
                                  (part ? 2 * x * y : x * x - y * y);
        }
        check_sum(job, "the error in the trace", s->n, GENERAL_DRIFT, rest);
        check_sum(job, "the error in the square's trace", s->n, 2 * GENERAL_DRIFT, rest_of_square);
    }
}

/* For a value x + i y, the row of A v is x times that of v, less y times that of i v. In a real matrix, the
 * other column of the pair stands for i v. A left vector is a right one of A*, for the conjugate value. */
static void check_general_vectors(gs_job *job, const spectrum *s, gs_sketch a, double most, gs_side side,
                                  gs_view vectors) {
    const gs_probe *image = fetch_product(job, vectors, a.image);
    const gs_probe *plain = fetch_product(job, vectors, a.w);
    const bool is_complex = gs_call_is_complex(job->call);
    if (!gs_job_wait(job))
        return;
    for (int64_t j = 0; j < s->n; j++) {
        const double y = part_of(s, j, 1);
        const gs_probe *other = &plain[is_complex ? j : j + (y > 0) - (y < 0)];
        gs_probe rest = image[j];
        for (int k = 0; k < GS_PROBE_REALS; k++)
            rest.value[k] += (side == GS_LEFT ? -y : y) * (!is_complex ? other->value[k]
                                                           : k % 2     ? other->value[k - 1]
                                                                       : -other->value[k + 1]);
        const double length = gs_larger(gs_line_length(&plain[j]), gs_line_length(other));
        gs_check_error(job, "a vector's length, negated", -length, -DBL_MIN);
        gs_check_error(job, "a vector's residual", gs_probe_distance(&rest, part_of(s, j, 0), &plain[j]),
                       most * length);
    }
}

/* cuSOLVER balances whatever it is given. Where that scales anything, it lowers the Frobenius norm. */
static void check_schur_form(gs_job *job, gs_sketch a, const gs_probe *columns, double norm, gs_view schur) {
    const gs_probe *found = fetch_product(job, schur, a.w);
    if (!gs_job_wait(job))
        return;
    const long double squares = invariants_of(columns, schur.cols, norm).squares;
    gs_check_error(job, "the change in the Schur form's sum of squares",
                   fabs((double)(invariants_of(found, schur.cols, norm).squares - squares)),
                   gs_tolerance(job->call, schur.cols) * (double)squares);
}

void gs_check_general_eigen(gs_job *job, gs_general_sketch a, const void *values, gs_view vectors,
                            gs_view schur) {
    if (gs_is_empty(a.sketch))
        return;
    const spectrum s = {job->call, values, a.sketch.w.rows};
    const void *squared = vectors.cols == 0 ? gs_fetch(job, a.squared) : NULL;
    const gs_probe *columns = gs_fetch_probes(job, a.sketch.image);
    if (!gs_job_wait(job))
        return;
    const double norm = gs_largest_sum(columns, s.n);
    check_traces(job, &s, columns, squared);
    if (vectors.cols > 0)
        check_general_vectors(job, &s, a.sketch, gs_tolerance(job->call, s.n) * norm, GS_RIGHT, vectors);
    if (schur.cols > 0)
        check_schur_form(job, a.sketch, columns, norm, schur);
}

gs_sketch gs_trial_sketch(gs_job *job, gs_op op, gs_view a) {
    const gs_probes w = {.rows = a.rows};
    return (gs_sketch){w, gs_matrix_times(job, op, a, w)};
}

/* 0 if the job has ended. */
static double allowed_in_trial(gs_job *job, gs_sketch a) {
    const gs_probe *lines = gs_fetch_probes(job, a.image);
    return gs_job_wait(job)
               ? TRIAL_SHARE * gs_allowed_error(job->call, a.w.rows) * gs_largest_sum(lines, a.w.rows)
               : 0;
}

void gs_try_left_vectors(gs_job *job, gs_sketch plain, const void *values, gs_view vectors) {
    check_general_vectors(job, &(spectrum){job->call, values, vectors.rows}, plain,
                          allowed_in_trial(job, plain), GS_LEFT, vectors);
}

void gs_try_schur_form(gs_job *job, gs_sketch adjoint, gs_view z, gs_view t) {
    const gs_probe *expected = fetch_product(job, z, adjoint.image);
    const gs_probe *found = fetch_product(job, t, gs_matrix_times(job, GS_OP_ADJOINT, z, adjoint.w));
    const double most = allowed_in_trial(job, adjoint);
    for (int64_t j = 0; job->status == GS_OK && j < z.cols; j++)
        gs_check_error(job, "a column of A Z - Z T", gs_probe_distance(&expected[j], 1, &found[j]), most);
}
