#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/route.h"

#include <math.h>

enum { LARGEST = 1500 };

static void check_on_gpu(matrix a) {
    int pivots[LARGEST + 1];
    int steps = (int)(a.rows < a.cols ? a.rows : a.cols);
    pivots[steps] = -7;
    matrix original = matrix_copy(&a);
    assert_int_equal(getrf(SHIM, &a, pivots), 0);
    assert_ran_on_gpu();
    assert_int_equal(pivots[steps], -7);
    assert_true(lu_ratio(&original, &a, pivots) < LAPACK_THRESHOLD);
    assert_matrix_close(&a, &original, INFINITY); /* the padding */
    matrix_free(&original);
    matrix_free(&a);
}

/* Returns info. */
static int check_same_as_cpu(matrix a, const char *reason) {
    int pivots[2][LARGEST] = {{0}};
    matrix expected = matrix_copy(&a);
    int info = getrf(CPU, &expected, pivots[CPU]);
    assert_int_equal(getrf(SHIM, &a, pivots[SHIM]), info);
    traced_call call = last_call();
    assert_string_equal(call.route, "cpu");
    if (reason)
        assert_string_equal(call.reason, reason);
    assert_matrix_identical(&a, &expected);
    assert_memory_equal(pivots[SHIM], pivots[CPU], sizeof pivots[CPU]);
    matrix_free(&expected);
    matrix_free(&a);
    return info;
}

static matrix scaled(matrix a, double factor) {
    for (int64_t i = 0; i < a.rows * a.cols; i++)
        matrix_set(&a, i % a.rows, i / a.rows, factor * matrix_get(&a, i % a.rows, i / a.rows));
    return a;
}

TEST(square_tall_and_wide_factors_pass_lapacks_test) {
    static const int shapes[][2] = {{1, 1},    {2, 2},    {1, 9},     {9, 1},      {40, 40},
                                    {63, 130}, {130, 63}, {700, 700}, {1500, 300}, {300, 1500}};
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (const char *precision = PRECISIONS; *precision; precision++)
            check_on_gpu(matrix_random(*precision, shapes[i][0], shapes[i][1], random_below(3)));
}

TEST(ordinary_scaling_stays_on_the_gpu) {
    check_on_gpu(scaled(matrix_random('d', 50, 50, 0), 1e100));
    check_on_gpu(scaled(matrix_random('z', 50, 50, 0), 1e-100));
    check_on_gpu(scaled(matrix_random('c', 50, 50, 0), 1e12));
}

TEST(one_nan_or_infinity_gives_the_cpu_librarys_result) {
    for (const char *precision = PRECISIONS; *precision; precision++) {
        for (int round = 0; round < 6; round++) {
            int n = round == 0 && *precision == 'd' ? LARGEST : 40;
            matrix a = matrix_random(*precision, n, n, 0);
            double special = round % 2 ? INFINITY : NAN;
            /* Not in the last column, where OpenBLAS 0.3.21 can pick a pivot beyond the matrix. */
            matrix_set(&a, random_below(n), random_below(n - 1),
                       round > 3 && is_complex(*precision) ? CMPLX(1, special) : special);
            check_same_as_cpu(a, "special_values");
        }
    }
}

TEST(extreme_scale_gives_the_cpu_librarys_result) {
    static const struct {
        char precision;
        double factor;
    } cases[] = {{'d', 1e-310}, {'z', 1e-310}, {'s', 1e-40}, {'z', 1e-200}, {'d', 1e306}, {'c', 1e30}};
    for (size_t i = 0; i < COUNT(cases); i++)
        check_same_as_cpu(scaled(matrix_random(cases[i].precision, 40, 40, 0), cases[i].factor), NULL);
}

TEST(equal_rows_give_the_cpu_librarys_result) {
    for (int round = 0; round < 24; round++) {
        int n = round < 12 ? 3 : 40;
        matrix a = matrix_random(PRECISIONS[round % 4], n, n, 0);
        for (int j = 0; j < n; j++)
            matrix_set(&a, n - 1, j, matrix_get(&a, 1, j));
        check_same_as_cpu(a, "singular");
    }
}

TEST(a_zero_column_is_reported_in_info) {
    matrix a = matrix_random('d', 40, 40, 0);
    matrix column = matrix_block(&a, 0, 17, 40, 1);
    matrix_fill(&column, 0);
    assert_int_equal(check_same_as_cpu(a, "singular"), 18);
}

TEST(empty_and_invalid_calls_are_the_cpu_librarys) {
    assert_int_equal(check_same_as_cpu(matrix_random('d', 0, 5, 0), "quick_return"), 0);
    matrix a = matrix_random('d', 6, 5, 0);
    matrix short_columns = a;
    short_columns.ld = 5;
    int pivots[5];
    xerbla_calls = 0;
    assert_int_equal(getrf(SHIM, &short_columns, pivots), -4);
    assert_ran_on_cpu("invalid_arguments");
    assert_int_equal(xerbla_calls, 1);
    matrix_free(&a);
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(square_tall_and_wide_factors_pass_lapacks_test),
        cmocka_unit_test(ordinary_scaling_stays_on_the_gpu),
        cmocka_unit_test(one_nan_or_infinity_gives_the_cpu_librarys_result),
        cmocka_unit_test(extreme_scale_gives_the_cpu_librarys_result),
        cmocka_unit_test(equal_rows_give_the_cpu_librarys_result),
        cmocka_unit_test(a_zero_column_is_reported_in_info),
        cmocka_unit_test(empty_and_invalid_calls_are_the_cpu_librarys),
    };
    return cmocka_run_group_tests_name("getrf", tests, NULL, NULL);
}
