/* QR with pivots, and the least squares of LAPACK and of R that are built on one. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <math.h>

static void assert_same_integers(const lapack_call *call, const lapack_call *expected, operand_name which,
                                 int count) {
    assert_memory_equal(call->operand[which].data, expected->operand[which].data,
                        (size_t)count * sizeof(int));
}

/* Frees the call. */
static void assert_first_choices_are_lapacks(lapack_call call, int count) {
    lapack_call expected = lapack_expected(&call);
    assert_solved_on_gpu(&call);
    assert_same_integers(&call, &expected, PIVOTS, count);
    lapack_free(&expected);
    lapack_free(&call);
}

static lapack_call call_on(const char *family, matrix a) {
    lapack_call call = lapack_new((lapack_case){family, "", (int)a.rows, (int)a.cols, 2}, a.precision, &a);
    matrix_free(&a);
    return call;
}

TEST(every_shape_is_factored_and_solved) {
    static const int shapes[][2] = {{1, 1}, {1, 5}, {5, 1}, {32, 32}, {33, 70}, {150, 65}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        assert_case_solved_on_gpu((lapack_case){"geqp3", "", shapes[i][0], shapes[i][1], 0});
        assert_case_solved_on_gpu((lapack_case){"gelsy", "", shapes[i][0], shapes[i][1], 3});
    }
}

/* The condition is far beyond what one Gram matrix holds. */
TEST(the_choice_is_lapacks_through_several_rounds) {
    for (const char *p = "dz"; *p; p++) {
        assert_first_choices_are_lapacks(call_on("geqp3", conditioned_sample(*p, 120, 100, 1e11, false)),
                                         100);
        assert_first_choices_are_lapacks(call_on("geqp3", matrix_random(*p, 70, 300, 0)), 300);
    }
}

TEST(equal_and_zero_columns_keep_lapacks_order) {
    FOR_EACH_PRECISION(p) {
        matrix a = zeros(*p, 50, 40);
        for (int j = 0; j < 40; j++)
            matrix_set(&a, j, j, j % 3);
        assert_first_choices_are_lapacks(call_on("geqp3", a), 40);
    }
}

TEST(marked_columns_come_first) {
    static const int cases[][3] = {
        {50, 40, 7}, {50, 40, 1}, {6, 40, 3}}; /* m, n, and every how many are marked */
    for (size_t i = 0; i < COUNT(cases); i++) {
        lapack_call call = call_on("geqp3", matrix_random('d', cases[i][0], cases[i][1], 0));
        for (int j = 0; j < call.n; j++)
            lapack_integers(&call, PIVOTS)[j] = (j + 1) % cases[i][2] == 0 ? -j - 1 : 0;
        assert_first_choices_are_lapacks(call, call.n);
    }
}

TEST(a_very_wide_matrix_stays_on_the_cpu) {
    lapack_call call = lapack_new((lapack_case){"geqp3", "", 5, 48, 0}, 'd', NULL);
    assert_left_to_cpu(&call, "unsupported");
    lapack_free(&call);
}

TEST(gelsy_finds_lapacks_rank_and_shortest_solution) {
    FOR_EACH_PRECISION(p) {
        for (int wide = 0; wide < 2; wide++) {
            lapack_call call =
                call_on("gelsy", general_sample(RANK_DEFICIENT, *p, wide ? 40 : 60, wide ? 60 : 40));
            call.given = 1e-4;
            lapack_call expected = lapack_expected(&call);
            assert_solved_on_gpu(&call);
            const matrix found = matrix_block(&call.operand[B], 0, 0, call.n, 2);
            const matrix wanted = matrix_block(&expected.operand[B], 0, 0, call.n, 2);
            assert_int_equal(*lapack_integers(&call, FOUND), 20);
            assert_true(distance(&found, &wanted) < 1e3 * epsilon(*p) * norm(&wanted));
            lapack_free(&expected);
            lapack_free(&call);
        }
    }
}

/* With no gap among the singular values, the rank shows the estimator. */
TEST(gelsy_estimates_the_condition_as_lapack_does) {
    for (int power = 1; power < 10; power++) {
        lapack_call call = call_on("gelsy", conditioned_sample(power % 2 ? 'd' : 'z', 90, 80, 1e10, false));
        call.given = pow(10, -power);
        lapack_call expected = lapack_expected(&call);
        assert_string_equal(lapack_offer(&call).route, "gpu");
        assert_same_integers(&call, &expected, FOUND, 1);
        lapack_free(&expected);
        lapack_free(&call);
    }
}

TEST(a_rank_that_rounding_decides_is_the_cpu_librarys) {
    FOR_EACH_PRECISION(p) {
        lapack_call call = call_on("gelsy", general_sample(RANK_DEFICIENT, *p, 60, 40));
        call.given = epsilon(*p);
        assert_left_to_cpu(&call, "singular");
        lapack_free(&call);
    }
}

TEST(columns_of_zeros_leave_no_doubt_about_the_rank) {
    matrix a = matrix_random('d', 60, 40, 0);
    const matrix empty = matrix_block(&a, 0, 5, 60, 3);
    matrix_fill(&empty, 0);
    lapack_call call = call_on("gelsy", a);
    call.given = epsilon('d');
    assert_solved_on_gpu(&call);
    assert_int_equal(*lapack_integers(&call, FOUND), 37);
    lapack_free(&call);
}

TEST(a_linear_model_has_all_its_results_in_linpacks_form) {
    static const operand_name results[] = {A, TAU, V, U, WI};
    lapack_call call = lapack_new((lapack_case){"qrls", "", 300, 70, 3}, 'd', NULL);
    lapack_call expected = lapack_expected(&call);
    assert_solved_on_gpu(&call);
    for (size_t i = 0; i < COUNT(results); i++)
        assert_matrix_close(&call.operand[results[i]], &expected.operand[results[i]], 1e-11);
    assert_same_integers(&call, &expected, PIVOTS, call.n);
    lapack_free(&expected);
    lapack_free(&call);
}

/* The second is kept by R, but only just. */
TEST(a_model_whose_rank_is_in_doubt_is_left_to_r) {
    static const double shares[] = {0, 1.5e-7};
    for (size_t i = 0; i < COUNT(shares); i++) {
        matrix a = matrix_random('d', 400, 10, 0);
        for (int row = 0; row < a.rows; row++)
            matrix_set(&a, row, 6, matrix_get(&a, row, 2) + shares[i] * random_real());
        lapack_call call = call_on("qrls", a);
        assert_left_to_cpu(&call, "singular");
        assert_int_equal(*lapack_integers(&call, FOUND), 9 + i);
        lapack_free(&call);
    }
}

TEST(a_column_that_needs_no_reflector_is_left_to_r) {
    matrix a = matrix_random('d', 30, 10, 0);
    const matrix below = matrix_block(&a, 1, 0, 29, 1);
    matrix_fill(&below, 0);
    lapack_call call = call_on("qrls", a);
    assert_left_to_cpu(&call, "unsupported");
    lapack_free(&call);
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_is_factored_and_solved),
        cmocka_unit_test(the_choice_is_lapacks_through_several_rounds),
        cmocka_unit_test(equal_and_zero_columns_keep_lapacks_order),
        cmocka_unit_test(marked_columns_come_first),
        cmocka_unit_test(a_very_wide_matrix_stays_on_the_cpu),
        cmocka_unit_test(gelsy_finds_lapacks_rank_and_shortest_solution),
        cmocka_unit_test(gelsy_estimates_the_condition_as_lapack_does),
        cmocka_unit_test(a_rank_that_rounding_decides_is_the_cpu_librarys),
        cmocka_unit_test(columns_of_zeros_leave_no_doubt_about_the_rank),
        cmocka_unit_test(a_linear_model_has_all_its_results_in_linpacks_form),
        cmocka_unit_test(a_model_whose_rank_is_in_doubt_is_left_to_r),
        cmocka_unit_test(a_column_that_needs_no_reflector_is_left_to_r),
    };
    return cmocka_run_group_tests_name("pivoted_qr", tests, NULL, NULL);
}
