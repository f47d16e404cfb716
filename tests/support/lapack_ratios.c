/* Test ratios of solves, inverses, QR and least squares. */
#include "tests/support/lapack_ratios.h"

#include "tests/support/cmocka.h"

#include <math.h>

double in_roundings(const lapack_call *call, double error, double scale) {
    return error == 0 ? 0 : error / scale / (most(call->m, call->n) * epsilon(call->precision));
}

double worse(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

double orthogonality_ratio(const lapack_call *call, const char *ops, const matrix *q) {
    matrix unit = identity(q->precision, ops[0] == 'C' ? q->cols : q->rows);
    double error = product_distance(ops, q, q, &unit);
    matrix_free(&unit);
    return in_roundings(call, error, 1);
}

double ratio_to_cpu(const lapack_call *before, const lapack_call *after, operand_name which) {
    lapack_call expected = lapack_expected(before);
    double ratio = in_roundings(after, distance(&after->operand[which], &expected.operand[which]),
                                norm(&expected.operand[which]));
    lapack_free(&expected);
    return ratio;
}

double cholesky_ratio(const lapack_call *call, const matrix *whole, const matrix *factor) {
    matrix triangle = part_of(factor->part, factor);
    matrix rest = part_of('A', whole);
    double error = product_distance(factor->part == 'U' ? "CN" : "NC", &triangle, &triangle, &rest);
    matrix_free(&rest);
    matrix_free(&triangle);
    return in_roundings(call, error, norm(whole));
}

double factor_ratio(const lapack_call *before, const lapack_call *after) {
    if (after->family->source == SYMMETRIC || after->family->source == HERMITIAN)
        return ldl_ratio(before, after);
    if (after->family->source == GENERAL)
        return lu_ratio(&after->source, &after->operand[A], lapack_integers(after, PIVOTS));
    return cholesky_ratio(after, &after->source, &after->operand[A]);
}

/* LAPACK's ratio has no factor for the size, as its tests are tiny. Rounding grows as the square root. */
double solve_ratio(const lapack_call *before, const lapack_call *after) {
    char ops[] = "NN";
    if (lapack_transposes(after))
        ops[0] = lapack_option(after, "trans");
    matrix rest = part_of('A', &before->operand[B]);
    double error = product_distance(ops, &after->source, &after->operand[B], &rest);
    matrix_free(&rest);
    double ratio =
        sqrt(after->n) * in_roundings(after, error, norm(&after->source) * norm(&after->operand[B]));
    return lapack_writes(after, A) ? worse(ratio, factor_ratio(before, after)) : ratio;
}

/* The CPU library solves with the factors, so they must be in LAPACK's form. */
double ldl_ratio(__attribute__((unused)) const lapack_call *before, const lapack_call *after) {
    const matrix *a = &after->operand[A];
    matrix wanted = matrix_random(after->precision, after->n, 2, 0);
    matrix b = times("NN", &after->source, &wanted);
    matrix x = part_of('A', &b);
    call_routine((callee){CPU,
                          routine_of(after->family->source == HERMITIAN ? GS_HETRS : GS_SYTRS, a->precision),
                          FORTRAN, 0},
                 after->option,
                 NAMED({"n", &after->n}, {"nrhs", INTEGER(2)}, {"a", a->data}, {"lda", INTEGER(a->ld)},
                       {"ipiv", after->operand[PIVOTS].data}, {"b", x.data}, {"ldb", INTEGER(x.ld)},
                       {"info", INTEGER(0)}));
    const double ratio = sqrt(after->n) * in_roundings(after, product_distance("NN", &after->source, &x, &b),
                                                       norm(&after->source) * norm(&x));
    matrix_free(&x);
    matrix_free(&b);
    matrix_free(&wanted);
    return ratio;
}

double sylvester_ratio(const lapack_call *before, const lapack_call *after) {
    const matrix *x = &after->operand[B];
    matrix rest = times((char[]){'N', lapack_option(after, "tranb"), 0}, x, &after->operand[U]);
    for (int j = 0; j < after->n; j++)
        for (int i = 0; i < after->m; i++)
            matrix_set(&rest, i, j,
                       matrix_get(&after->operand[SCALE], 0, 0) * matrix_get(&before->operand[B], i, j) -
                           after->itype * matrix_get(&rest, i, j));
    const double error =
        product_distance((char[]){lapack_option(after, "trana"), 'N', 0}, &after->source, x, &rest);
    matrix_free(&rest);
    return in_roundings(after, error, (norm(&after->source) + norm(&after->operand[U])) * norm(x));
}

double lu_inverse_ratio(__attribute__((unused)) const lapack_call *before, const lapack_call *after) {
    return inverse_ratio(&after->source, &after->operand[A]);
}

double triangle_inverse_ratio(const lapack_call *before, const lapack_call *after) {
    const matrix *a = &after->operand[A];
    matrix inverse = after->family->source == TRIANGULAR  ? part_of(a->part, a)
                     : after->family->source == SYMMETRIC ? symmetric_from(a->part, a)
                                                          : hermitian_from(a->part, a);
    for (int i = 0; i < after->n; i++) {
        if (isnan(creal(matrix_get(&before->operand[A], i, i)))) { /* a unit diagonal */
            assert_true(isnan(creal(matrix_get(a, i, i))));
            matrix_set(&inverse, i, i, 1);
        }
    }
    matrix unit = identity(a->precision, after->n);
    double ratio = in_roundings(after, product_distance("NN", &after->source, &inverse, &unit),
                                norm(&after->source) * norm(&inverse));
    matrix_free(&unit);
    matrix_free(&inverse);
    return ratio;
}

/* Two estimates may take different paths, but they pass only within a factor of 3. Far below epsilon, both
 * are made of rounding errors. */
double condition_ratio(const lapack_call *before, const lapack_call *after) {
    lapack_call expected = lapack_expected(before);
    const double found = creal(matrix_get(&after->operand[SCALAR], 0, 0));
    const double wanted = creal(matrix_get(&expected.operand[SCALAR], 0, 0));
    const double quotient = found / wanted;
    lapack_free(&expected);
    if (found >= 0 && fmax(found, wanted) < epsilon(after->precision) / after->n)
        return 0;
    return quotient > 0 ? worse(quotient, 1 / quotient) * LAPACK_THRESHOLD / 3 : INFINITY;
}

/* The CPU library forms Q, so the reflectors must be in LAPACK's form. */
double qr_ratio(__attribute__((unused)) const lapack_call *before, const lapack_call *after) {
    const int steps = least(after->m, after->n);
    matrix reflectors = matrix_block(&after->operand[A], 0, 0, after->m, steps);
    matrix q = part_of('A', &reflectors);
    matrix work = zeros(q.precision, 64L * steps, 1);
    call_routine((callee){CPU, routine_of(GS_ORGQR, q.precision), FORTRAN, 0}, "",
                 NAMED({"m", &after->m}, {"n", &steps}, {"k", &steps}, {"a", q.data}, {"lda", &after->m},
                       {"tau", after->operand[TAU].data}, {"work", work.data}, {"lwork", INTEGER(work.rows)},
                       {"info", INTEGER(0)}));
    matrix top = matrix_block(&after->operand[A], 0, 0, steps, after->n);
    matrix r = part_of('U', &top);
    matrix rest = part_of('A', &after->source);
    double ratio = worse(in_roundings(after, product_distance("NN", &q, &r, &rest), norm(&after->source)),
                         orthogonality_ratio(after, "CN", &q));
    matrix_free(&rest);
    matrix_free(&r);
    matrix_free(&work);
    matrix_free(&q);
    return ratio;
}

/* Infinite if a column is longer than the one that was chosen, by more than LAPACK's updates may err. */
static double choice_ratio(const lapack_call *after, int first) {
    const matrix *r = &after->operand[A];
    for (int j = 0; j < after->n; j++) {
        double tail = 0;
        for (int i = least(j, after->m - 1); i >= first; i--) {
            tail = hypot(tail, cabs(matrix_get(r, i, j)));
            if (tail > (1 + 4 * sqrt(epsilon(r->precision))) * cabs(matrix_get(r, i, i)))
                return INFINITY;
        }
    }
    return 0;
}

double pivoted_qr_ratio(const lapack_call *before, const lapack_call *after) {
    lapack_call permuted = *after;
    permuted.source = zeros(after->precision, after->m, after->n);
    int marked = 0;
    int64_t sum = 0;
    for (int j = 0; j < after->n; j++) {
        const int pivot = lapack_integers(after, PIVOTS)[j];
        assert_in_range(pivot, 1, after->n);
        const matrix from = matrix_block(&after->source, 0, pivot - 1, after->m, 1);
        const matrix to = matrix_block(&permuted.source, 0, j, after->m, 1);
        copy_part('A', &from, &to);
        sum += (int64_t)pivot * pivot - (int64_t)(j + 1) * (j + 1);
        if (lapack_integers(before, PIVOTS)[j] != 0)
            assert_int_equal(lapack_integers(after, PIVOTS)[marked++], j + 1);
    }
    assert_int_equal(sum, 0);
    const double ratio = worse(qr_ratio(before, &permuted), choice_ratio(after, marked));
    matrix_free(&permuted.source);
    return ratio;
}

/* In LAPACK's form the reflectors are divided by their first elements. */
double linear_model_ratio(const lapack_call *before, const lapack_call *after) {
    assert_int_equal(*lapack_integers(after, FOUND), after->n);
    const matrix *y = &before->operand[B];
    const matrix *x = &after->operand[V];
    lapack_call plain = *after;
    plain.operand[A] = part_of('A', &after->operand[A]);
    plain.operand[B] = *x;
    for (int j = 0; j < after->n; j++) {
        const matrix below = matrix_block(&plain.operand[A], j + 1, j, after->m - j - 1, 1);
        rescale(&below, 1 / creal(matrix_get(&after->operand[TAU], j, 0)));
    }
    matrix rest = part_of('A', y);
    product_distance("NN", &after->source, x, &rest);
    rescale(&rest, -1);
    const double error = distance(&rest, &after->operand[U]);
    const double ratio = worse(worse(qr_ratio(before, &plain), least_squares_ratio(before, &plain)),
                               in_roundings(after, error, norm(&after->source) * norm(x) + norm(y)));
    matrix_free(&rest);
    matrix_free(&plain.operand[A]);
    return ratio;
}

double product_with_q_ratio(const lapack_call *before, const lapack_call *after) {
    return ratio_to_cpu(before, after, lapack_writes(after, A) ? A : B);
}

/* The residual is orthogonal to the range, but for what gelsd's threshold leaves out. That the solution is
 * the shortest is left to the suites, which know the condition. */
double least_squares_ratio(const lapack_call *before, const lapack_call *after) {
    const bool transposed = lapack_transposes(after);
    const matrix *a = &after->source;
    matrix b = matrix_block(&before->operand[B], 0, 0, transposed ? after->n : after->m, after->k);
    matrix x = matrix_block(&after->operand[B], 0, 0, transposed ? after->m : after->n, after->k);
    matrix rest = part_of('A', &b);
    product_distance(transposed ? "CN" : "NN", a, &x, &rest);
    matrix projected = times(transposed ? "NN" : "CN", a, &rest);
    double left_out = fmax(after->given, 0) * norm(a) * norm(&b);
    double ratio = in_roundings(after, norm(&projected) <= left_out ? 0 : norm(&projected),
                                norm(a) * (norm(a) * norm(&x) + norm(&b)));
    matrix_free(&projected);
    matrix_free(&rest);
    return ratio;
}
