/* Solves, Cholesky, triangular and definite inverses, and condition numbers. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <math.h>

#include <string.h>

static void check_at_all_sizes(const char *family, const char *options) {
    static const int sizes[][2] = {{1, 1}, {2, 5}, {33, 1}, {40, 90}, {270, 7}};
    bool one_is_empty = strcmp(family, "trtri") == 0 && options[1] == 'U';
    for (size_t i = one_is_empty; i < COUNT(sizes); i++)
        assert_case_solved_on_gpu((lapack_case){family, options, 0, sizes[i][0], sizes[i][1]});
}

TEST(general_systems_are_solved_with_any_transpose) {
    check_at_all_sizes("gesv", "");
    for (const char *op = "NTC"; *op; op++)
        check_at_all_sizes("getrs", (char[]){*op, 0});
}

TEST(cholesky_reads_and_writes_one_triangle) {
    static const char *const families[] = {"potrf", "potrs", "posv", "potri"};
    for (size_t i = 0; i < COUNT(families); i++) {
        check_at_all_sizes(families[i], "U");
        check_at_all_sizes(families[i], "L");
    }
}

TEST(a_negative_element_on_the_diagonal_keeps_cholesky_from_sending_anything) {
    FOR_EACH_PRECISION(p) {
        lapack_call call = lapack_new((lapack_case){"potrf", "L", 0, 20, 0}, *p, NULL);
        matrix_set(&call.operand[A], 11, 11, -1);
        const traced_call traced = lapack_offer(&call);
        assert_string_equal(traced.reason, "singular");
        assert_int_equal(traced.bytes_up, 0);
        assert_int_equal(call.info, 12);
        lapack_free(&call);
    }
}

TEST(triangles_are_solved_and_inverted_with_every_option) {
    for (const char *part = "UL"; *part; part++) {
        for (const char *diagonal = "NU"; *diagonal; diagonal++) {
            check_at_all_sizes("trtri", (char[]){*part, *diagonal, 0});
            for (const char *op = "NTC"; *op; op++)
                check_at_all_sizes("trtrs", (char[]){*part, *op, *diagonal, 0});
        }
    }
}

TEST(condition_numbers_agree_with_the_cpu_librarys) {
    for (const char *kind = "1OI"; *kind; kind++)
        for (int n = 9; n < 200; n *= 4)
            assert_case_solved_on_gpu((lapack_case){"gecon", (char[]){*kind, 0}, 0, n, 0});
    check_at_all_sizes("pocon", "U");
    check_at_all_sizes("pocon", "L");
}

TEST(a_gecon_that_latdf_may_have_called_is_the_cpu_librarys) {
    lapack_call call = lapack_new((lapack_case){"gecon", "I", 0, 8, 0}, 'd', NULL);
    assert_left_to_cpu(&call, "unsupported");
    lapack_free(&call);
}

/* The inverse has one heavy column, so its two norms are a factor of about n apart. */
TEST(gecon_tells_the_two_norms_apart) {
    enum { N = 80 };
    FOR_EACH_PRECISION(p) {
        matrix a = identity(*p, N);
        for (int i = 1; i < N; i++)
            matrix_set(&a, i, 0, 0.9);
        for (const char *kind = "1I"; *kind; kind++) {
            lapack_call call = lapack_new((lapack_case){"gecon", (char[]){*kind, 0}, 0, N, 0}, *p, &a);
            assert_solved_on_gpu(&call);
            lapack_free(&call);
        }
        matrix_free(&a);
    }
}

TEST(a_zero_pivot_gives_a_reciprocal_condition_of_zero) {
    static const lapack_case cases[] = {{"gecon", "1", 0, 20, 0}, {"pocon", "L", 0, 20, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = lapack_new(cases[i], *p, NULL);
            matrix_set(&call.operand[A], 7, 7, 0);
            lapack_offer(&call);
            assert_true(matrix_get(&call.operand[SCALAR], 0, 0) == 0);
            lapack_free(&call);
        }
    }
}

TEST(a_zero_on_the_diagonal_is_reported_in_info) {
    static const lapack_case cases[] = {{"potrf", "U", 0, 40, 0}, {"potrf", "L", 0, 40, 0},
                                        {"posv", "U", 0, 40, 2},  {"posv", "L", 0, 40, 2},
                                        {"potri", "U", 0, 40, 0}, {"trtrs", "LTN", 0, 40, 2},
                                        {"trtri", "UN", 0, 40, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = lapack_new(cases[i], *p, NULL);
            matrix_set(&call.operand[A], 17, 17, 0);
            assert_left_to_cpu(&call, "singular");
            /* OpenBLAS's own potri may go on regardless. */
            assert_true(call.info == 18 || lapack_is(&call, GS_POTRI));
            lapack_free(&call);
        }
    }
}

TEST(equal_rows_give_the_cpu_librarys_result) {
    static const lapack_case cases[] = {
        {"gesv", "", 0, 40, 2}, {"potrf", "L", 0, 40, 0}, {"posv", "U", 0, 40, 2}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        FOR_EACH_PRECISION(p) {
            matrix a = definite_sample(RANDOM, *p, 40);
            for (int j = 0; j < 40; j++)
                matrix_set(&a, 39, j, matrix_get(&a, 1, j));
            for (int j = 0; j < 40; j++)
                matrix_set(&a, j, 39, matrix_get(&a, j, 1));
            lapack_call call = lapack_new(cases[i], *p, &a);
            assert_left_to_cpu(&call, "singular");
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

enum { RESIDENT = 160 };

static const struct {
    lapack_case factorisation, use;
} sequences[] = {
    {{"getrf", "", 0, RESIDENT, 0}, {"getrs", "N", 0, RESIDENT, 2}},
    {{"getrf", "", 0, RESIDENT, 0}, {"gecon", "1", 0, RESIDENT, 0}},
    {{"gesv", "", 0, RESIDENT, 1}, {"getrs", "C", 0, RESIDENT, 2}},
    {{"gesv", "", 0, RESIDENT, 1}, {"gecon", "I", 0, RESIDENT, 0}},
    {{"potrf", "U", 0, RESIDENT, 0}, {"potrs", "U", 0, RESIDENT, 2}},
    {{"potrf", "L", 0, RESIDENT, 0}, {"pocon", "L", 0, RESIDENT, 0}},
    {{"posv", "L", 0, RESIDENT, 1}, {"potrs", "L", 0, RESIDENT, 2}},
    {{"posv", "U", 0, RESIDENT, 1}, {"pocon", "U", 0, RESIDENT, 0}},
};

/* The second call of a sequence, on the very memory in which the GPU left the factors. */
static lapack_call after_factorising(size_t index, char precision) {
    lapack_call first = lapack_new(sequences[index].factorisation, precision, NULL);
    lapack_call second = lapack_new(sequences[index].use, precision, &first.source);
    assert_solved_on_gpu(&first);
    lapack_replace(&second, A, first.operand[A]);
    lapack_replace(&second, PIVOTS, first.operand[PIVOTS]);
    first.operand[A] = zeros(precision, 0, 0);
    first.operand[PIVOTS] = zeros(precision, 0, 0);
    lapack_free(&first);
    return second;
}

TEST(the_cpu_library_can_use_the_gpus_factors) {
    for (size_t i = 0; i < COUNT(sequences); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = after_factorising(i, *p);
            lapack_call done = lapack_expected(&call);
            assert_solved(&call, &done);
            lapack_free(&done);
            lapack_free(&call);
        }
    }
}

TEST(factors_stay_on_the_gpu) {
    for (size_t i = 0; i < COUNT(sequences); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = after_factorising(i, *p);
            for (int round = 0; round < 2; round++)
                assert_in_range(assert_solved_on_gpu(&call).bytes_up, 0, call.operand[A].bytes / 8);
            lapack_free(&call);
        }
    }
}

TEST(a_changed_factor_is_noticed) {
    for (size_t i = 0; i < COUNT(sequences); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = after_factorising(i, *p);
            const int at = RESIDENT - 1 - random_below(3);
            matrix_set(&call.operand[A], at, at, matrix_get(&call.operand[A], at, at) / 256);
            lapack_call expected = lapack_expected(&call);
            assert_string_equal(lapack_offer(&call).route, "gpu");
            operand_name result = lapack_writes(&call, B) ? B : SCALAR;
            assert_true(distance(&call.operand[result], &expected.operand[result]) <
                        (result == B ? 0.01 : 2) * norm(&expected.operand[result]));
            lapack_free(&expected);
            lapack_free(&call);
        }
    }
}

TEST(changed_pivots_are_noticed) {
    lapack_call call = after_factorising(0, 'd');
    int *pivots = lapack_integers(&call, PIVOTS);
    pivots[0] = pivots[0] % RESIDENT + 1;
    lapack_call expected = lapack_expected(&call);
    assert_string_equal(lapack_offer(&call).route, "gpu");
    assert_matrix_close(&call.operand[B], &expected.operand[B], 1e-9 * norm(&expected.operand[B]));
    lapack_free(&expected);
    lapack_free(&call);
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(general_systems_are_solved_with_any_transpose),
        cmocka_unit_test(cholesky_reads_and_writes_one_triangle),
        cmocka_unit_test(a_negative_element_on_the_diagonal_keeps_cholesky_from_sending_anything),
        cmocka_unit_test(triangles_are_solved_and_inverted_with_every_option),
        cmocka_unit_test(condition_numbers_agree_with_the_cpu_librarys),
        cmocka_unit_test(a_gecon_that_latdf_may_have_called_is_the_cpu_librarys),
        cmocka_unit_test(gecon_tells_the_two_norms_apart),
        cmocka_unit_test(a_zero_pivot_gives_a_reciprocal_condition_of_zero),
        cmocka_unit_test(a_zero_on_the_diagonal_is_reported_in_info),
        cmocka_unit_test(equal_rows_give_the_cpu_librarys_result),
        cmocka_unit_test(the_cpu_library_can_use_the_gpus_factors),
        cmocka_unit_test(factors_stay_on_the_gpu),
        cmocka_unit_test(a_changed_factor_is_noticed),
        cmocka_unit_test(changed_pivots_are_noticed),
    };
    return cmocka_run_group_tests_name("solve", tests, NULL, NULL);
}
