/* Schur forms, left eigenvectors and Sylvester equations. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <math.h>

static const int orders[] = {2, 3, 70};

TEST(schur_forms_come_with_and_without_vectors_and_sorting) {
    static const char *const options[] = {"VN", "VS", "NN", "NS"};
    for (size_t i = 0; i < COUNT(orders) * COUNT(options); i++)
        assert_case_solved_on_gpu(
            (lapack_case){"gees", options[i % COUNT(options)], 0, orders[i / COUNT(options)], 0});
}

/* The first does not depend on the basis. The second is an estimate. */
TEST(geesx_gives_the_condition_numbers_of_the_selection) {
    FOR_EACH_PRECISION(p) {
        lapack_call call = lapack_new((lapack_case){"geesx", "VSB", 0, 20, 0}, *p, NULL);
        lapack_call expected = lapack_expected(&call);
        assert_solved_on_gpu(&call);
        assert_int_equal(*lapack_integers(&call, FOUND), *lapack_integers(&expected, FOUND));
        assert_matrix_close(&call.operand[RCONDE], &expected.operand[RCONDE], 1e3 * epsilon(*p));
        const double quotient =
            creal(matrix_get(&call.operand[RCONDV], 0, 0) / matrix_get(&expected.operand[RCONDV], 0, 0));
        assert_true(quotient > 0.1 && quotient < 10);
        lapack_free(&expected);
        lapack_free(&call);
    }
}

TEST(a_workspace_that_may_be_too_short_for_them_is_the_cpu_librarys) {
    lapack_call call = lapack_new((lapack_case){"geesx", "VSE", 0, 20, 0}, 'd', NULL);
    call.length[0] = 60;
    assert_left_to_cpu(&call, "unsupported");
    lapack_free(&call);
}

TEST(a_value_that_lapack_finds_exactly_keeps_the_call_on_the_cpu) {
    for (int by_row = 0; by_row < 2; by_row++) {
        lapack_call call = lapack_new((lapack_case){"gees", "VN", 0, 20, 0}, 'z', NULL);
        for (int i = 0; i < 20; i++)
            matrix_set(&call.operand[A], by_row ? 7 : i, by_row ? i : 7, i == 7);
        assert_left_to_cpu(&call, "unsupported");
        lapack_free(&call);
    }
}

/* A Jordan block in another basis. */
static matrix defective(char precision, int n) {
    matrix q = conditioned_sample(precision, n, n, 1, false);
    matrix block = identity(precision, n);
    for (int i = 1; i < n; i++)
        matrix_set(&block, i - 1, i, i % 10 != 0);
    matrix half = times("NN", &q, &block);
    matrix a = times("NC", &half, &q);
    matrix_free(&half);
    matrix_free(&block);
    matrix_free(&q);
    return a;
}

TEST(nearly_parallel_vectors_send_the_call_to_the_cpu_even_with_checks_off) {
    static const lapack_case cases[] = {{"gees", "VN", 0, 40, 0}, {"geev", "VV", 0, 40, 0}};
    lapack_set_option("check", "off");
    FOR_EACH_PRECISION(p) {
        for (size_t i = 0; i < COUNT(cases); i++) {
            matrix a = defective(*p, 40);
            lapack_call call = lapack_new(cases[i], *p, &a);
            assert_left_to_cpu(&call, "check_failed");
            lapack_free(&call);
            matrix_free(&a);
        }
    }
    lapack_set_option("check", NULL);
}

TEST(left_vectors_come_with_and_without_right_ones) {
    static const lapack_case cases[] = {
        {"geev", "VV", 0, 0, 0}, {"geev", "VN", 0, 0, 0}, {"geevx", "BVNN", 0, 0, 0}};
    for (size_t i = 0; i < COUNT(orders) * COUNT(cases); i++) {
        lapack_case wanted = cases[i % COUNT(cases)];
        wanted.n = orders[i / COUNT(cases)];
        assert_case_solved_on_gpu(wanted);
    }
}

TEST(left_vectors_undo_the_balancing) {
    FOR_EACH_PRECISION(p) {
        matrix a = matrix_random(*p, 20, 20, 0);
        for (int j = 0; j < 20; j++)
            for (int i = 0; i < 20; i++)
                matrix_set(&a, i, j, i == 5 && j != 5 ? 0 : matrix_get(&a, i, j) * ldexp(1, i % 4 - j % 4));
        lapack_call call = lapack_new((lapack_case){"geev", "VV", 0, 20, 0}, *p, &a);
        assert_solved_on_gpu(&call);
        lapack_free(&call);
        matrix_free(&a);
    }
}

static void solve_sylvester(char precision, int variant, int m, int n) {
    const char options[] = {"NC"[variant % 2], (char)(variant & 2 ? is_complex(precision) ? 'C' : 'T' : 'N'),
                            0};
    lapack_call call = lapack_new((lapack_case){"trsyl", options, m, n, 0}, precision, NULL);
    call.itype = variant & 4 ? -1 : 1;
    assert_solved_on_gpu(&call);
    lapack_free(&call);
}

TEST(sylvester_equations_take_every_transpose_and_sign) {
    static const int shapes[][2] = {{1, 1}, {1, 6}, {6, 1}, {40, 33}};
    FOR_EACH_PRECISION(p) {
        for (int i = 0; i < 8 * (int)COUNT(shapes); i++)
            solve_sylvester(*p, i % 8, shapes[i / 8][0], shapes[i / 8][1]);
    }
}

/* A triangle is its own Schur form, and takes no time to make. */
TEST(a_side_of_many_blocks_is_halved) {
    enum { LONG = 1100, SHORT = 5 };
    for (int variant = 0; variant < 4; variant++) {
        const char precision = "dc"[variant / 2];
        lapack_call call =
            lapack_new((lapack_case){"trsyl", variant % 3 ? "CN" : "NC", SHORT, SHORT, 0}, precision, NULL);
        matrix triangle = matrix_random_part(precision, 'U', LONG, LONG, LONG);
        matrix side = part_of('U', &triangle);
        for (int i = 0; i < LONG; i++)
            matrix_set(&side, i, i, 100);
        call.itype = -1;
        *(variant % 2 ? &call.n : &call.m) = LONG;
        if (variant % 2 == 0) {
            matrix_free(&call.source);
            call.source = part_of('A', &side);
        }
        lapack_replace(&call, variant % 2 ? U : A, side);
        matrix c = matrix_random(precision, call.m, call.n, 0);
        lapack_replace(&call, B, part_of('A', &c));
        assert_solved_on_gpu(&call);
        lapack_free(&call);
        matrix_free(&c);
        matrix_free(&triangle);
    }
}

TEST(a_shared_eigenvalue_gets_the_cpu_librarys_perturbation) {
    FOR_EACH_PRECISION(p) {
        lapack_call call = lapack_new((lapack_case){"trsyl", "NN", 12, 12, 0}, *p, NULL);
        copy_part('A', &call.operand[A], &call.operand[U]);
        call.itype = -1;
        assert_left_to_cpu(&call, "singular");
        assert_int_equal(call.info, 1);
        lapack_free(&call);
    }
}

TEST(a_solution_that_needs_scaling_is_the_cpu_librarys) {
    enum { N = 60 };
    FOR_EACH_PRECISION(p) {
        matrix a = zeros(*p, N, N);
        for (int i = 1; i < N; i++)
            matrix_set(&a, i - 1, i, 1);
        lapack_call call = lapack_new((lapack_case){"trsyl", "NN", N, 1, 0}, *p, &a);
        matrix_set(&call.operand[U], 0, 0, 100 * epsilon(*p));
        assert_left_to_cpu(&call, "special_values");
        assert_true(creal(matrix_get(&call.operand[SCALE], 0, 0)) < 1);
        lapack_free(&call);
        matrix_free(&a);
    }
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(schur_forms_come_with_and_without_vectors_and_sorting),
        cmocka_unit_test(geesx_gives_the_condition_numbers_of_the_selection),
        cmocka_unit_test(a_workspace_that_may_be_too_short_for_them_is_the_cpu_librarys),
        cmocka_unit_test(a_value_that_lapack_finds_exactly_keeps_the_call_on_the_cpu),
        cmocka_unit_test(nearly_parallel_vectors_send_the_call_to_the_cpu_even_with_checks_off),
        cmocka_unit_test(left_vectors_come_with_and_without_right_ones),
        cmocka_unit_test(left_vectors_undo_the_balancing),
        cmocka_unit_test(sylvester_equations_take_every_transpose_and_sign),
        cmocka_unit_test(a_side_of_many_blocks_is_halved),
        cmocka_unit_test(a_shared_eigenvalue_gets_the_cpu_librarys_perturbation),
        cmocka_unit_test(a_solution_that_needs_scaling_is_the_cpu_librarys),
    };
    return cmocka_run_group_tests_name("schur", tests, NULL, NULL);
}
