#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/route.h"

#include <math.h>

enum { LARGEST = 4200 };
static int pivots[LARGEST];

/* Factors on the route given and inverts on the other, or on the GPU both times. */
static void check_inverse(matrix a, library factor_with, library invert_with) {
    matrix original = matrix_copy(&a);
    matrix work = matrix_random(a.precision, 64 * a.rows, 1, 0);
    assert_int_equal(getrf(factor_with, &a, pivots), 0);
    if (factor_with == SHIM)
        assert_ran_on_gpu();
    assert_int_equal(getri(invert_with, &a, pivots, &work, (int)work.rows), 0);
    if (invert_with == SHIM)
        assert_ran_on_gpu();
    double ratio = inverse_ratio(&original, &a);
    if (!(ratio < LAPACK_THRESHOLD))
        fail_msg("%cgetri at n = %ld has a test ratio of %g", a.precision, a.rows, ratio);
    assert_matrix_close(&a, &original, INFINITY); /* the padding */
    matrix_free(&work);
    matrix_free(&original);
    matrix_free(&a);
}

/* Inverts factors in `a` on both routes, which must agree to the bit. Returns info. */
static int check_same_as_cpu(matrix a, int work_length, const char *reason) {
    matrix expected = matrix_copy(&a);
    matrix work[] = {matrix_random(a.precision, a.rows + 1, 1, 0), {0}};
    work[CPU] = matrix_copy(&work[SHIM]);
    int info = getri(CPU, &expected, pivots, &work[CPU], work_length);
    assert_int_equal(getri(SHIM, &a, pivots, &work[SHIM], work_length), info);
    assert_ran_on_cpu(reason);
    assert_matrix_identical(&a, &expected);
    assert_matrix_identical(&work[SHIM], &work[CPU]);
    matrix_free(&work[SHIM]);
    matrix_free(&work[CPU]);
    matrix_free(&expected);
    matrix_free(&a);
    return info;
}

static matrix random_factors(char precision, int n) {
    matrix a = matrix_random(precision, n, n, 0);
    assert_int_equal(getrf(CPU, &a, pivots), 0);
    return a;
}

TEST(random_inverses_pass_lapacks_test) {
    static const int sizes[] = {1, 2, 17, 130, 600};
    for (size_t i = 0; i < COUNT(sizes); i++)
        for (const char *precision = PRECISIONS; *precision; precision++)
            check_inverse(matrix_random(*precision, sizes[i], sizes[i], random_below(3)), SHIM, SHIM);
}

TEST(an_inverse_of_several_panels_passes_lapacks_test) {
    check_inverse(matrix_random('s', LARGEST, LARGEST, 0), CPU, SHIM);
}

TEST(the_cpu_library_can_invert_the_gpus_factors) {
    for (const char *precision = PRECISIONS; *precision; precision++)
        check_inverse(matrix_random(*precision, 150, 150, 1), SHIM, CPU);
}

/* Solving from the left passes on random matrices, and fails on these by a factor of thousands. */
TEST(kernel_matrices_pass_lapacks_test) {
    static const int sizes[] = {200, 500, 1000};
    for (size_t size = 0; size < COUNT(sizes); size++) {
        for (int kernel = 0; kernel < 4; kernel++) {
            int n = sizes[size];
            matrix a = matrix_untouched(kernel == 3 ? 'z' : 'd', n, n, n);
            for (int j = 0; j < n; j++) {
                for (int i = 0; i < n; i++) {
                    double distance = fabs((double)(i - j)) * (kernel == 0   ? 0.3
                                                               : kernel == 1 ? 10.0 / n
                                                                             : 1.0 / n);
                    matrix_set(&a, i, j, kernel < 2 ? exp(-distance * distance) : pow(distance, 3));
                }
            }
            check_inverse(a, CPU, SHIM);
        }
    }
}

TEST(work_reports_the_size_that_lapack_would) {
    for (int round = 0; round < 12; round++) {
        int n = 63 + round / 4;
        matrix a = random_factors(PRECISIONS[round % 4], n);
        matrix b = matrix_copy(&a);
        matrix work = matrix_random(a.precision, n, 1, 0);
        getri(CPU, &b, pivots, &work, n);
        double complex expected = matrix_get(&work, 0, 0);
        matrix_fill(&work, NAN);
        getri(SHIM, &a, pivots, &work, n);
        assert_ran_on_gpu();
        assert_true(matrix_get(&work, 0, 0) == expected);
        matrix_free(&work);
        matrix_free(&b);
        matrix_free(&a);
    }
}

TEST(queries_and_short_workspaces_are_the_cpu_librarys) {
    assert_int_equal(check_same_as_cpu(random_factors('d', 30), -1, "workspace_query"), 0);
    assert_int_equal(check_same_as_cpu(random_factors('d', 30), 29, "invalid_arguments"), -6);
    assert_int_equal(check_same_as_cpu(random_factors('d', 0), 1, "quick_return"), 0);
}

TEST(singular_factors_are_reported_in_info) {
    matrix a = random_factors('z', 30);
    matrix_set(&a, 11, 11, 0);
    assert_int_equal(check_same_as_cpu(a, 30, "singular"), 12);
}

TEST(nan_in_or_overflow_out_gives_the_cpu_librarys_result) {
    matrix a = random_factors('d', 1);
    matrix_set(&a, 0, 0, NAN);
    check_same_as_cpu(a, 1, "special_values");
    a = random_factors('s', 30);
    for (int i = 0; i < 30; i++)
        matrix_set(&a, i, i, 1e-4);
    int info = getri(SHIM, &a, pivots, &(matrix){.data = (char[30 * sizeof(float)]){0}}, 30);
    assert_ran_on_cpu("special_values");
    assert_int_equal(info, 0);
    matrix_free(&a);
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_inverses_pass_lapacks_test),
        cmocka_unit_test(an_inverse_of_several_panels_passes_lapacks_test),
        cmocka_unit_test(the_cpu_library_can_invert_the_gpus_factors),
        cmocka_unit_test(kernel_matrices_pass_lapacks_test),
        cmocka_unit_test(work_reports_the_size_that_lapack_would),
        cmocka_unit_test(queries_and_short_workspaces_are_the_cpu_librarys),
        cmocka_unit_test(singular_factors_are_reported_in_info),
        cmocka_unit_test(nan_in_or_overflow_out_gives_the_cpu_librarys_result),
    };
    return cmocka_run_group_tests_name("getri", tests, NULL, NULL);
}
