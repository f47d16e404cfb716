#include "tests/support/cmocka.h"
#include "tests/support/faults.h"
#include "tests/support/lapack.h"

#include <math.h>

static const int shapes[][2] = {{1, 1}, {5, 1}, {1, 5}, {24, 24}, {27, 24}, {24, 27}, {70, 20}, {20, 70}};

TEST(gesdd_does_every_job_on_every_shape) {
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (const char *job = "ASON"; *job; job++)
            assert_case_solved_on_gpu(
                (lapack_case){"gesdd", (char[]){*job, 0}, shapes[i][0], shapes[i][1], 0});
}

TEST(gesvd_does_every_pair_of_jobs_on_every_shape) {
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (const char *left = "ASON"; *left; left++)
            for (const char *right = *left == 'O' ? "ASN" : "ASON"; *right; right++)
                assert_case_solved_on_gpu(
                    (lapack_case){"gesvd", (char[]){*left, *right, 0}, shapes[i][0], shapes[i][1], 0});
}

TEST(nearly_singular_matrices_lose_no_digits) {
    static const lapack_case cases[] = {{"gesdd", "A", 40, 40, 0},  {"gesdd", "S", 70, 30, 0},
                                        {"gesdd", "O", 30, 70, 0},  {"gesdd", "N", 40, 40, 0},
                                        {"gesvd", "AA", 30, 70, 0}, {"gesvd", "ON", 70, 30, 0},
                                        {"gesvd", "NS", 40, 40, 0}};
    static const matrix_kind kinds[] = {GRADED, RANK_DEFICIENT, CLUSTERED, SMOOTH_KERNEL};
    for (size_t i = 0; i < COUNT(cases) * COUNT(kinds); i++) {
        const lapack_case wanted = cases[i / COUNT(kinds)];
        FOR_EACH_PRECISION(p) {
            matrix a = general_sample(kinds[i % COUNT(kinds)], *p, wanted.m, wanted.n);
            lapack_call call = lapack_new(wanted, *p, &a);
            assert_solved_on_gpu(&call);
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

/* A perturbation must be judged against the matrix's own size. */
TEST(a_nearly_singular_matrix_loses_no_digits_at_any_ordinary_scale) {
    static const double factors[] = {1e-60, 1e-12, 1e12, 1e60};
    for (size_t i = 0; i < COUNT(factors); i++) {
        matrix a = general_sample(GRADED, 'd', 40, 40);
        rescale(&a, factors[i]);
        lapack_call call = lapack_new((lapack_case){"gesdd", "S", 40, 40, 0}, 'd', &a);
        assert_solved_on_gpu(&call);
        lapack_free(&call);
        matrix_free(&a);
    }
}

TEST(zero_rows_and_columns_still_get_orthogonal_vectors) {
    FOR_EACH_PRECISION(p) {
        matrix a = zeros(*p, 30, 20);
        matrix_set(&a, 11, 7, 2);
        lapack_call call = lapack_new((lapack_case){"gesdd", "A", 30, 20, 0}, *p, &a);
        assert_solved_on_gpu(&call);
        lapack_free(&call);
        matrix_free(&a);
    }
}

/* A perturbation that hides in the residual's rounding would still raise the rank. */
TEST(a_zero_singular_value_of_a_small_matrix_stays_below_the_rank_threshold) {
    enum { N = 4 };
    FOR_EACH_PRECISION(p) {
        matrix a = identity(*p, N);
        matrix_set(&a, N - 1, N - 1, 0);
        lapack_call call = lapack_new((lapack_case){"gesdd", "N", N, N, 0}, *p, &a);
        assert_solved_on_gpu(&call);
        assert_true(creal(matrix_get(&call.operand[W], N - 1, 0)) <= epsilon(*p));
        lapack_free(&call);
        matrix_free(&a);
    }
}

/* Singular values of 1 give way to `low` ones: in even ratios, or all at once after a share of them. */
typedef struct {
    double low, share;
    bool is_gradual;
} spectrum;

static matrix with_singular_values(spectrum s, char precision, int n) {
    matrix left = conditioned_sample(precision, n, n, 1, false);
    matrix right = conditioned_sample(precision, n, n, 1, false);
    for (int j = 0; j < n; j++) {
        const matrix column = matrix_block(&left, 0, j, n, 1);
        rescale(&column, s.is_gradual ? pow(s.low, j / (n - 1.0)) : j <= s.share * (n - 2) ? 1 : s.low);
    }
    matrix a = times("NN", &left, &right);
    matrix_free(&left);
    matrix_free(&right);
    return a;
}

static void assert_values_are_the_cpu_librarys(const matrix *a, const char *job) {
    lapack_call call =
        lapack_new((lapack_case){"gesdd", job, (int)a->rows, (int)a->cols, 0}, a->precision, a);
    lapack_call expected = lapack_expected(&call);
    assert_solved_on_gpu(&call);
    const double unit = epsilon(a->precision) * creal(matrix_get(&expected.operand[W], 0, 0));
    for (int j = 0; j < a->cols; j++) {
        const double wanted = creal(matrix_get(&expected.operand[W], j, 0));
        const double error = fabs(creal(matrix_get(&call.operand[W], j, 0)) - wanted);
        /* Errors add up in a cluster of large values, in LAPACK too. */
        if (!(error <= 16 * unit + 4 * sqrt((double)a->cols) * epsilon(a->precision) * wanted))
            fail_msg("%c: value %d, %g, is off by %g epsilons", a->precision, j, wanted, error / unit);
    }
    lapack_free(&expected);
    lapack_free(&call);
}

/* The iteration ends after one round or another, and must not take a small value for noise. */
TEST(every_singular_value_is_right_to_rounding_at_any_condition) {
    const int n = gpu_is_fake() ? 24 : 150;
    FOR_EACH_PRECISION(p) {
        const int bits = (int)-log2(epsilon(*p));
        for (int halvings = 0; halvings < bits + 8; halvings += 1 + random_below(4)) {
            const double low = ldexp(1, -halvings);
            const spectrum spectra[] = {{low, .is_gradual = true}, {low, 0, false}, {low, 1, false}};
            for (size_t i = 0; i < COUNT(spectra); i++) {
                matrix a = with_singular_values(spectra[i], *p, n);
                assert_values_are_the_cpu_librarys(&a, random_below(2) ? "S" : "N");
                matrix_free(&a);
            }
        }
    }
}

TEST(the_singular_values_of_a_selection_are_exactly_one_and_zero) {
    for (int n = 3; n < 40; n += 9) {
        FOR_EACH_PRECISION(p) {
            matrix a = zeros(*p, n, n);
            for (int j = 0; j < n - 1; j++)
                matrix_set(&a, j + 1, j, j % 2 ? 1 : -1);
            lapack_call call = lapack_new((lapack_case){"gesdd", "N", n, n, 0}, *p, &a);
            assert_solved_on_gpu(&call);
            for (int j = 0; j < n; j++)
                assert_true(creal(matrix_get(&call.operand[W], j, 0)) == (j < n - 1));
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

/* NumPy's pinv inverts whatever exceeds 4.5 epsilons of the largest. */
TEST(the_zero_of_a_graph_laplacian_stays_below_one_epsilon) {
    enum { N = 200 };
    for (int round = 0; round < 8; round++) {
        matrix a = zeros(PRECISIONS[round % 4], N, N);
        for (int j = 0; j < N; j++) {
            for (int i = 0; i < j; i++) {
                const int edge = i == j - 1 || random_below(round < 4 ? 2 : 500) == 0;
                matrix_set(&a, i, j, -edge);
                matrix_set(&a, j, i, -edge);
                matrix_set(&a, i, i, matrix_get(&a, i, i) + edge);
                matrix_set(&a, j, j, matrix_get(&a, j, j) + edge);
            }
        }
        lapack_call call =
            lapack_new((lapack_case){"gesdd", round % 3 ? "S" : "N", N, N, 0}, a.precision, &a);
        assert_solved_on_gpu(&call);
        const double unit = epsilon(a.precision) * creal(matrix_get(&call.operand[W], 0, 0));
        assert_true(creal(matrix_get(&call.operand[W], N - 1, 0)) < unit);
        assert_true(creal(matrix_get(&call.operand[W], N - 2, 0)) > 100 * unit);
        lapack_free(&call);
        matrix_free(&a);
    }
}

TEST(the_small_values_of_a_steeply_graded_matrix_keep_lapacks_digits) {
    enum { N = 20 };
    for (int by_rows = 0; by_rows < 2; by_rows++) {
        FOR_EACH_PRECISION(p) {
            matrix a = matrix_random(*p, N, N, 0);
            for (int i = 0; i < N; i++) {
                const matrix line = by_rows ? matrix_block(&a, i, 0, 1, N) : matrix_block(&a, 0, i, N, 1);
                rescale(&line, pow(epsilon(*p), 1.5 * i / N));
            }
            lapack_call call = lapack_new((lapack_case){"gesvd", "SS", N, N, 0}, *p, &a);
            assert_left_to_cpu(&call, "unsupported");
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

static long cuda_calls_for(spectrum s, const char *job) {
    matrix a = with_singular_values(s, 'd', 40);
    lapack_call call = lapack_new((lapack_case){"gesdd", job, 40, 40, 0}, 'd', &a);
    const long before = gpu_counts().calls;
    assert_solved_on_gpu(&call);
    lapack_free(&call);
    matrix_free(&a);
    return gpu_counts().calls - before;
}

TEST(a_matrix_of_low_rank_needs_no_more_steps_than_its_other_values_do) {
    if (!gpu_is_fake())
        skip();
    const long good = cuda_calls_for((spectrum){0.1, .is_gradual = true}, "N");
    assert_true(cuda_calls_for((spectrum){1e-14, .is_gradual = true}, "N") > 2 * good);
    assert_true(cuda_calls_for((spectrum){0, 0.5, false}, "N") < good + good / 4);
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zero_singular_value_of_a_small_matrix_stays_below_the_rank_threshold),
        cmocka_unit_test(gesdd_does_every_job_on_every_shape),
        cmocka_unit_test(gesvd_does_every_pair_of_jobs_on_every_shape),
        cmocka_unit_test(nearly_singular_matrices_lose_no_digits),
        cmocka_unit_test(a_nearly_singular_matrix_loses_no_digits_at_any_ordinary_scale),
        cmocka_unit_test(every_singular_value_is_right_to_rounding_at_any_condition),
        cmocka_unit_test(the_small_values_of_a_steeply_graded_matrix_keep_lapacks_digits),
        cmocka_unit_test(the_zero_of_a_graph_laplacian_stays_below_one_epsilon),
        cmocka_unit_test(the_singular_values_of_a_selection_are_exactly_one_and_zero),
        cmocka_unit_test(a_matrix_of_low_rank_needs_no_more_steps_than_its_other_values_do),
        cmocka_unit_test(zero_rows_and_columns_still_get_orthogonal_vectors),
    };
    return cmocka_run_group_tests_name("svd", tests, NULL, NULL);
}
