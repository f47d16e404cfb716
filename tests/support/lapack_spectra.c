/* Test ratios of eigenvalues and the SVD. Where a full set of vectors proves the values, the CPU library is
 * not asked: it is too slow at large sizes. */
#include "tests/support/lapack_ratios.h"

#include "tests/support/cmocka.h"

#include <math.h>

static double real_at(const matrix *vector, int i) {
    return creal(matrix_get(vector, i, 0));
}

static int values_found(const lapack_call *call) {
    return lapack_has(call, "range") ? *lapack_integers(call, FOUND) : least(call->m, call->n);
}

static void assert_sorted(const lapack_call *call, double direction) {
    for (int i = 1; i < values_found(call); i++)
        if (direction * real_at(&call->operand[W], i) < direction * real_at(&call->operand[W], i - 1))
            fail_msg("%s: value %d is out of order", lapack_name(call), i);
}

static double values_ratio(const lapack_call *before, const lapack_call *after) {
    lapack_call expected = lapack_expected(before);
    assert_int_equal(values_found(after), values_found(&expected));
    double error = 0;
    double scale = lapack_has(after, "range") ? norm(&after->source) : 0;
    for (int i = 0; i < values_found(after); i++) {
        error = worse(error, fabs(real_at(&after->operand[W], i) - real_at(&expected.operand[W], i)));
        scale = fmax(scale, fabs(real_at(&expected.operand[W], i)));
    }
    lapack_free(&expected);
    return in_roundings(after, error, scale);
}

/* The 1-norm of a b - vectors diag(values). */
static double pair_error(const matrix *a, const matrix *b, const matrix *vectors, const matrix *values) {
    matrix scaled = part_of('A', vectors);
    rescale_columns(&scaled, values);
    double error = product_distance("NN", a, b, &scaled);
    matrix_free(&scaled);
    return error;
}

/* With B = F* F, the vectors are F⁻¹ Q for the first two types and F* Q for the third, with Q unitary. */
static double generalised_ratio(const lapack_call *after, const matrix *b, const matrix *z) {
    const matrix *a = &after->source;
    const matrix *w = &after->operand[W];
    matrix inner = times("NN", after->itype == 3 ? a : b, z);
    double error =
        after->itype == 1 ? pair_error(a, z, &inner, w) : pair_error(after->itype == 2 ? a : b, &inner, z, w);
    double ratio = in_roundings(after, error, norm(a) * norm(z) * (after->itype == 1 ? 1 : norm(b)));
    const bool gives_b = after->itype == 3 && z->cols == after->n;
    matrix goal = gives_b ? part_of('A', b) : identity(a->precision, z->cols);
    double size = norm(&goal);
    if (after->itype == 3 && !gives_b) { /* Z* A Z then holds the values */
        rescale_columns(&goal, w);
        size = norm(a) * norm(b);
    }
    error = gives_b ? product_distance("NC", z, z, &goal) : product_distance("CN", z, &inner, &goal);
    matrix_free(&goal);
    matrix_free(&inner);
    return worse(ratio, in_roundings(after, error, size));
}

double symmetric_eigen_ratio(const lapack_call *before, const lapack_call *after) {
    const bool has_vectors = lapack_option(after, "jobz") == 'V';
    const int found = values_found(after);
    assert_in_range(found, 0, after->n);
    assert_sorted(after, 1);
    double ratio = has_vectors && found == after->n ? 0 : values_ratio(before, after);
    const matrix z = matrix_block(&after->operand[lapack_has(after, "z") ? V : A], 0, 0, after->n,
                                  has_vectors ? found : 0);
    for (int j = 0; j < z.cols && lapack_has(after, "ifail"); j++)
        assert_int_equal(lapack_integers(after, SUPPORT)[j], 0);
    if (lapack_has(after, "b")) {
        matrix b = hermitian_from(before->operand[B].part, &before->operand[B]);
        ratio = worse(ratio, cholesky_ratio(after, &b, &after->operand[B]));
        ratio = worse(ratio, z.cols > 0 ? generalised_ratio(after, &b, &z) : 0);
        matrix_free(&b);
    } else if (z.cols > 0) {
        double error = pair_error(&after->source, &z, &z, &after->operand[W]);
        ratio = worse(ratio, worse(in_roundings(after, error, norm(&after->source)),
                                   orthogonality_ratio(after, "CN", &z)));
    }
    return ratio;
}

static double complex eigenvalue(const lapack_call *call, int i) {
    return matrix_get(&call->operand[W], i, 0) +
           (is_complex(call->precision) ? 0 : I * real_at(&call->operand[WI], i));
}

static bool starts_pair(const lapack_call *call, int j) {
    return !is_complex(call->precision) && real_at(&call->operand[WI], j) != 0;
}

/* The norm is 1, and a component of the largest size is real. */
static double normalisation_ratio(const lapack_call *call, const matrix *v, int j) {
    double sum = 0;
    double largest = 0;
    double largest_real = 0;
    const bool paired = starts_pair(call, j);
    for (int i = 0; i < call->n; i++) {
        double complex x = matrix_get(v, i, j);
        double imaginary = paired ? creal(matrix_get(v, i, j + 1)) : cimag(x);
        double square = creal(x) * creal(x) + imaginary * imaginary;
        sum += square;
        largest = square > largest ? square : largest;
        largest_real = imaginary == 0 && square > largest_real ? square : largest_real;
    }
    return worse(in_roundings(call, fabs(sqrt(sum) - 1), 1),
                 (1 - sqrt(largest_real / largest)) / epsilon(call->precision));
}

/* The order is free, so each of the CPU library's values is matched with the nearest. */
static double spectrum_ratio(const lapack_call *before, const lapack_call *after) {
    lapack_call expected = lapack_expected(before);
    double error = 0;
    double scale = 0;
    for (int i = 0; i < after->n; i++) {
        double nearest = INFINITY;
        for (int j = 0; j < after->n; j++)
            nearest = fmin(nearest, cabs(eigenvalue(after, j) - eigenvalue(&expected, i)));
        error = fmax(error, nearest);
        scale = fmax(scale, cabs(eigenvalue(&expected, i)));
    }
    lapack_free(&expected);
    return in_roundings(after, error, scale);
}

/* Of op(A) v = v op(t). 0 without vectors. */
static double subspace_ratio(const lapack_call *after, char op, const matrix *v, const matrix *t) {
    if (v->cols == 0)
        return 0;
    matrix scaled = times((char[]){'N', op, 0}, v, t);
    const double error = product_distance((char[]){op, 'N', 0}, &after->source, v, &scaled);
    matrix_free(&scaled);
    return in_roundings(after, error, norm(&after->source) * norm(v));
}

/* Small matrices are also compared with the CPU library: a residual, which is relative to the norm, cannot
 * show what balancing gains. */
double general_eigen_ratio(const lapack_call *before, const lapack_call *after) {
    enum { SMALL = 64 };
    const matrix *v = &after->operand[V];
    const matrix *u = &after->operand[U];
    double ratio = v->cols + u->cols == 0 || after->n <= SMALL ? spectrum_ratio(before, after) : 0;
    matrix values = zeros(after->precision, after->n, after->n);
    for (int j = 0; j < after->n; j++) {
        ratio = worse(ratio, v->cols > 0 ? normalisation_ratio(after, v, j) : 0);
        ratio = worse(ratio, u->cols > 0 ? normalisation_ratio(after, u, j) : 0);
        matrix_set(&values, j, j, eigenvalue(after, j));
        if (starts_pair(after, j)) {
            double complex value = eigenvalue(after, j++);
            assert_true(cimag(value) > 0 && j < after->n && eigenvalue(after, j) == conj(value));
            matrix_set(&values, j - 1, j, cimag(value));
            matrix_set(&values, j, j - 1, -cimag(value));
            matrix_set(&values, j, j, value);
        }
    }
    ratio =
        worse(ratio, worse(subspace_ratio(after, 'N', v, &values), subspace_ratio(after, 'C', u, &values)));
    matrix_free(&values);
    return ratio;
}

/* Zero below its blocks, which are in standard form and hold the values. */
static void assert_schur_form(const lapack_call *call) {
    const matrix *t = &call->operand[A];
    for (int j = 0; j < call->n; j++) {
        const double imaginary = is_complex(call->precision) ? 0 : real_at(&call->operand[WI], j);
        assert_true(matrix_get(t, j, j) == matrix_get(&call->operand[W], j, 0));
        for (int i = j + 1 + (imaginary > 0); i < call->n; i++)
            assert_true(matrix_get(t, i, j) == 0);
        if (imaginary > 0) {
            const double coupled =
                creal(matrix_get(t, j + 1, j) / imaginary * (matrix_get(t, j, j + 1) / imaginary));
            assert_true(eigenvalue(call, j + 1) == conj(eigenvalue(call, j)));
            assert_true(fabs(coupled + 1) < 8 * epsilon(call->precision));
        }
    }
}

double schur_ratio(const lapack_call *before, const lapack_call *after) {
    const matrix *z = &after->operand[V];
    const bool sorts = lapack_option(after, "sort") == 'S';
    assert_schur_form(after);
    for (int j = 0; j < after->n; j++)
        assert_int_equal(j < *lapack_integers(after, FOUND),
                         sorts && lapack_selects(real_at(&after->operand[W], j)));
    return z->cols > 0
               ? worse(subspace_ratio(after, 'N', z, &after->operand[A]), orthogonality_ratio(after, "CN", z))
               : spectrum_ratio(before, after);
}

/* With one side alone, its product with A has orthogonal columns of the singular values' lengths. */
static double one_side_ratio(const lapack_call *after, const char *ops, const matrix *vectors) {
    matrix image = times(ops, &after->source, vectors);
    matrix squares = identity(after->precision, image.cols);
    rescale_columns(&squares, &after->operand[W]);
    rescale_columns(&squares, &after->operand[W]);
    double size = norm(&squares);
    double error = product_distance("CN", &image, &image, &squares);
    matrix_free(&squares);
    matrix_free(&image);
    return in_roundings(after, error, size);
}

double svd_ratio(const lapack_call *before, const lapack_call *after) {
    const int steps = values_found(after);
    const bool divides = lapack_has(after, "jobz");
    const bool u_in_a =
        lapack_option(after, divides ? "jobz" : "jobu") == 'O' && (!divides || after->m >= after->n);
    const bool v_in_a = lapack_option(after, divides ? "jobz" : "jobvt") == 'O' && !u_in_a;
    const matrix u = u_in_a ? matrix_block(&after->operand[A], 0, 0, after->m, steps) : after->operand[U];
    const matrix vt = v_in_a ? matrix_block(&after->operand[A], 0, 0, steps, after->n) : after->operand[V];
    const matrix thin_u = matrix_block(&u, 0, 0, after->m, steps);
    const matrix thin_vt = matrix_block(&vt, 0, 0, steps, after->n);
    assert_sorted(after, -1);
    assert_true(real_at(&after->operand[W], steps - 1) >= 0);
    double ratio = worse(orthogonality_ratio(after, "CN", &u), orthogonality_ratio(after, "NC", &vt));
    if (u.cols > 0 && vt.cols > 0) {
        matrix scaled = part_of('A', &thin_u);
        matrix rest = part_of('A', &after->source);
        rescale_columns(&scaled, &after->operand[W]);
        double error = product_distance("NN", &scaled, &thin_vt, &rest);
        matrix_free(&rest);
        matrix_free(&scaled);
        return worse(ratio, in_roundings(after, error, norm(&after->source)));
    }
    if (u.cols > 0 || vt.cols > 0)
        ratio = worse(ratio, u.cols > 0 ? one_side_ratio(after, "CN", &thin_u)
                                        : one_side_ratio(after, "NC", &thin_vt));
    return worse(ratio, values_ratio(before, after));
}
