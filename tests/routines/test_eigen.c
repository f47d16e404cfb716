/* Symmetric, generalised and general eigenvalues. */
#include "tests/support/cmocka.h"
#include "tests/support/hard_inputs.h"
#include "tests/support/lapack.h"

#include <math.h>

static const int sizes[] = {1, 2, 3, 33, 100};

static void check_at_all_sizes(const char *family, const char *options) {
    for (size_t i = 0; i < COUNT(sizes); i++)
        assert_case_solved_on_gpu((lapack_case){family, options, 0, sizes[i], 0});
}

static const char *const jobs_and_parts[] = {"VU", "VL", "NU", "NL"};

TEST(symmetric_drivers_read_one_triangle) {
    for (size_t i = 0; i < COUNT(jobs_and_parts); i++) {
        check_at_all_sizes("syev", jobs_and_parts[i]);
        check_at_all_sizes("syevd", jobs_and_parts[i]);
    }
}

static void check_selection(lapack_call *call) {
    assert_solved_on_gpu(call);
    const matrix *z = &call->operand[V];
    const int found = *lapack_integers(call, FOUND);
    /* For n = 1, LAPACK writes the vector whatever the range. */
    for (int j = found; call->n > 1 && j < z->cols; j++)
        for (int i = 0; i < z->rows; i++)
            assert_true(isnan(creal(matrix_get(z, i, j))));
    /* LAPACK defines the supports only for a full set of vectors. */
    const bool has_supports =
        lapack_has(call, "isuppz") && lapack_option(call, "range") == 'A' && call->n > 1;
    for (int j = 0; has_supports && j < z->cols; j++) {
        const int *support = lapack_integers(call, SUPPORT) + 2L * j;
        assert_true(1 <= support[0] && support[0] <= support[1] && support[1] <= call->n);
    }
}

/* The drivers take turns, and so do the types of a pair. */
TEST(each_driver_for_a_range_writes_only_the_vectors_in_it) {
    static const char *const families[] = {"syevr", "syevx", "sygvx"};
    static const char *const options[] = {"VAU", "VAL", "NAL", "VVU", "VVL", "NVU", "VIU", "VIL", "NIL"};
    size_t turn = 0;
    for (size_t i = 0; i < COUNT(options) * COUNT(sizes); i++) {
        FOR_EACH_PRECISION(p) {
            const lapack_case wanted = {families[turn % COUNT(families)], options[i / COUNT(sizes)], 0,
                                        sizes[i % COUNT(sizes)], 0};
            lapack_call call = lapack_new(wanted, *p, NULL);
            call.itype = 1 + (int)(turn++ / COUNT(families)) % 3;
            check_selection(&call);
            lapack_free(&call);
        }
    }
}

TEST(a_range_of_values_may_hold_none_or_all) {
    static const struct {
        double low, high;
        int found;
    } ranges[] = {{100, 200, 0}, {-200, -100, 0}, {-100, 100, 20}};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call =
                lapack_new((lapack_case){is_complex(*p) ? "sygvx" : "syevr", "VVL", 0, 20, 0}, *p, NULL);
            call.low = ranges[i].low;
            call.high = ranges[i].high;
            check_selection(&call);
            assert_int_equal(*lapack_integers(&call, FOUND), ranges[i].found);
            lapack_free(&call);
        }
    }
}

TEST(a_range_of_indices_may_be_the_first_or_the_last_alone) {
    for (int index = 1; index <= 20; index += 19) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = lapack_new((lapack_case){"syevr", "VIU", 0, 20, 0}, *p, NULL);
            call.first = call.last = index;
            check_selection(&call);
            lapack_free(&call);
        }
    }
}

TEST(a_pair_is_solved_in_all_three_types) {
    for (size_t i = 0; i < COUNT(jobs_and_parts) * COUNT(sizes); i++) {
        for (int type = 1; type <= 3; type++) {
            FOR_EACH_PRECISION(p) {
                lapack_call call =
                    lapack_new((lapack_case){i % 2 ? "sygv" : "sygvd", jobs_and_parts[i / COUNT(sizes)], 0,
                                             sizes[i % COUNT(sizes)], 0},
                               *p, NULL);
                call.itype = type;
                assert_solved_on_gpu(&call);
                lapack_free(&call);
            }
        }
    }
}

TEST(sygvd_leaves_an_indefinite_b_to_the_cpu) {
    FOR_EACH_PRECISION(p) {
        lapack_call call = lapack_new((lapack_case){"sygvd", "VU", 0, 20, 0}, *p, NULL);
        matrix_set(&call.operand[B], 7, 7, -1);
        assert_left_to_cpu(&call, "singular");
        assert_int_equal(call.info, 20 + 8);
        lapack_free(&call);
    }
}

/* `uplo` says from which end LAPACK reduces, and from the large one it finds the smallest value to many
 * digits. */
TEST(a_matrix_graded_towards_its_last_reflector_is_the_cpu_librarys) {
    static const lapack_case cases[] = {{"syevd", "NU", 0, 60, 0},  {"syevd", "VU", 0, 60, 0},
                                        {"syevd", "NL", 0, 60, 0},  {"syev", "VU", 0, 60, 0},
                                        {"syevr", "VAL", 0, 60, 0}, {"syevr", "NIU", 0, 60, 0}};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        const lapack_case wanted = cases[i / 2];
        FOR_EACH_PRECISION(p) {
            matrix a = hard_matrix(i % 2 ? "steeply graded up" : "steeply graded down", *p, wanted.n);
            lapack_call call = lapack_new(wanted, *p, &a);
            if (call.operand[A].part == "LU"[i % 2] || (call.operand[A].part == 'A' && i % 2))
                assert_left_to_cpu(&call, "unsupported");
            else
                assert_solved_on_gpu(&call);
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

TEST(one_large_variable_among_the_others_is_no_grading) {
    matrix a = definite_sample(RANDOM, 's', 60);
    matrix_set(&a, 30, 30, 1e5 * matrix_get(&a, 30, 30));
    for (int lower = 0; lower < 2; lower++) {
        lapack_call call = lapack_new((lapack_case){"syevr", lower ? "VAL" : "VAU", 0, 60, 0}, 's', &a);
        assert_solved_on_gpu(&call);
        lapack_free(&call);
    }
    matrix_free(&a);
}

TEST(a_tiny_abstol_leaves_only_tiny_values_to_the_cpu) {
    FOR_EACH_PRECISION(p) {
        matrix a = definite_sample(RANK_DEFICIENT, *p, 20);
        for (int variant = 0; variant < 3; variant++) {
            lapack_call call = lapack_new((lapack_case){"syevr", "VIL", 0, 20, 0}, *p, &a);
            call.given = variant == 0 ? 1e-3 : 1e-30;
            call.first = variant == 1 ? 15 : 1;
            call.last = call.first + 5;
            if (variant == 2)
                assert_left_to_cpu(&call, "unsupported");
            else
                assert_string_equal(lapack_offer(&call).route, "gpu");
            lapack_free(&call);
        }
        matrix_free(&a);
    }
}

/* Scaling alone serves the kernel. The covariance's own reduction underflows, so it may take a second try. */
TEST(squares_that_would_underflow_cost_no_orthogonality_and_no_fallback) {
    for (int is_kernel = 0; is_kernel < 2; is_kernel++) {
        FOR_EACH_PRECISION(p) {
            matrix a = hard_matrix(is_kernel ? "narrower RBF kernel" : "sparse covariance", *p, 150);
            lapack_call call = lapack_new((lapack_case){"syevd", "VL", 0, 150, 0}, *p, &a);
            clear_trace();
            assert_solved_on_gpu(&call);
            assert_in_range(count_logged("failed its check"), 0, !is_kernel);
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

TEST(general_eigenvectors_are_normalised_as_lapacks) {
    check_at_all_sizes("geev", "NV");
    check_at_all_sizes("geev", "NN");
    check_at_all_sizes("geevx", "BNVN");
    check_at_all_sizes("geevx", "NNNN");
}

enum { N = 30 };

/* Rows and columns that each isolate an eigenvalue, hidden by a permutation, then a diagonal similarity. */
static matrix unbalanced(char precision, int isolated, int spread) {
    matrix a = matrix_random(precision, N, N, 0);
    int exponents[N];
    for (int i = 0; i < N; i++)
        exponents[i] = spread > 0 ? random_below(spread) : 0;
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            const int row = i * 7 % N;
            const int col = j * 7 % N;
            bool vanishes = row > col && (col < isolated || row >= N - isolated);
            double complex value = matrix_get(&a, i, j) + (i == j ? 2. * row : 0); /* well apart */
            matrix_set(&a, i, j, vanishes ? 0 : ldexp(1, exponents[i] - exponents[j]) * value);
        }
    }
    return a;
}

static void check_balancing(const char *family, const char *options, matrix a) {
    lapack_call call = lapack_new((lapack_case){family, options, 0, N, 0}, a.precision, &a);
    lapack_call expected = lapack_expected(&call);
    assert_solved_on_gpu(&call);
    assert_matrix_identical(&call.operand[ILO], &expected.operand[ILO]);
    assert_matrix_identical(&call.operand[IHI], &expected.operand[IHI]);
    assert_matrix_identical(&call.operand[SCALE], &expected.operand[SCALE]);
    assert_matrix_close(&call.operand[SCALAR], &expected.operand[SCALAR],
                        N * epsilon(a.precision) * norm(&expected.operand[SCALAR]));
    lapack_free(&expected);
    lapack_free(&call);
    matrix_free(&a);
}

TEST(badly_scaled_matrices_stay_accurate) {
    FOR_EACH_PRECISION(p) {
        const int spread = real_precision(*p) == 'd' ? 60 : 20;
        check_balancing("geev", "NV", unbalanced(*p, 0, spread));
        check_balancing("geev", "NN", unbalanced(*p, 4, spread));
        check_balancing("geevx", "SNVN", unbalanced(*p, 0, spread));
        check_balancing("geevx", "BNVN", unbalanced(*p, 4, spread));
    }
}

TEST(geevx_reports_the_cpu_librarys_balancing) {
    static const int isolated[] = {0, 1, 4, N / 2}; /* the last is a permuted triangle */
    for (size_t i = 0; i < COUNT(isolated); i++) {
        FOR_EACH_PRECISION(p) {
            for (const char *job = isolated[i] == 0 ? "NPSB" : "PSB"; *job; job++)
                check_balancing("geevx", (char[]){*job, 'N', 'V', 'N', 0},
                                unbalanced(*p, isolated[i], *job == 'S' || *job == 'B' ? 4 : 0));
            check_balancing("geev", "NV", unbalanced(*p, isolated[i], 0));
        }
    }
}

TEST(a_matrix_that_is_to_stay_badly_scaled_is_the_cpu_librarys) {
    matrix a = unbalanced('d', 0, 20);
    lapack_call call = lapack_new((lapack_case){"geevx", "NNVN", 0, (int)a.rows, 0}, 'd', &a);
    assert_left_to_cpu(&call, "unsupported");
    lapack_free(&call);
    matrix_free(&a);
}

/* cuSOLVER would balance it, however slight the gain. */
TEST(the_schur_form_is_of_the_matrix_as_the_caller_had_it_balanced) {
    FOR_EACH_PRECISION(p) {
        matrix a = definite_sample(RANK_DEFICIENT, *p, N);
        for (int j = 0; j < N; j++) /* three times as long as its column */
            matrix_set(&a, 5, j, j == 5 ? 0 : 3 * matrix_get(&a, 5, j));
        for (const char *job = "NP"; *job; job++) {
            lapack_call call =
                lapack_new((lapack_case){"geevx", (char[]){*job, 'N', 'V', 'N', 0}, 0, N, 0}, *p, &a);
            assert_left_to_cpu(&call, "check_failed");
            lapack_free(&call);
        }
        matrix_free(&a);
    }
}

TEST(condition_numbers_are_the_cpu_librarys) {
    static const lapack_case cases[] = {{"geevx", "BNVV", 0, 20, 0}, {"geevx", "BVVB", 0, 20, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = lapack_new(cases[i], *p, NULL);
            assert_left_to_cpu(&call, "unsupported");
            lapack_free(&call);
        }
    }
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symmetric_drivers_read_one_triangle),
        cmocka_unit_test(each_driver_for_a_range_writes_only_the_vectors_in_it),
        cmocka_unit_test(a_range_of_values_may_hold_none_or_all),
        cmocka_unit_test(a_range_of_indices_may_be_the_first_or_the_last_alone),
        cmocka_unit_test(a_pair_is_solved_in_all_three_types),
        cmocka_unit_test(sygvd_leaves_an_indefinite_b_to_the_cpu),
        cmocka_unit_test(a_matrix_graded_towards_its_last_reflector_is_the_cpu_librarys),
        cmocka_unit_test(one_large_variable_among_the_others_is_no_grading),
        cmocka_unit_test(a_tiny_abstol_leaves_only_tiny_values_to_the_cpu),
        cmocka_unit_test(squares_that_would_underflow_cost_no_orthogonality_and_no_fallback),
        cmocka_unit_test(general_eigenvectors_are_normalised_as_lapacks),
        cmocka_unit_test(badly_scaled_matrices_stay_accurate),
        cmocka_unit_test(geevx_reports_the_cpu_librarys_balancing),
        cmocka_unit_test(a_matrix_that_is_to_stay_badly_scaled_is_the_cpu_librarys),
        cmocka_unit_test(the_schur_form_is_of_the_matrix_as_the_caller_had_it_balanced),
        cmocka_unit_test(condition_numbers_are_the_cpu_librarys),
    };
    return cmocka_run_group_tests_name("eigen", tests, NULL, NULL);
}
