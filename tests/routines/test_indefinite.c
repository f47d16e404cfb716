/* Symmetric and Hermitian indefinite systems. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

static const char *const triangles[] = {"U", "L"};

TEST(every_routine_solves_at_orders_around_a_panel) {
    static const char *const families[] = {"sytrf", "sytrs", "sysv", "sytri", "sycon",
                                           "hetrf", "hetrs", "hesv", "hetri", "hecon"};
    static const int orders[] = {1, 2, 31, 32, 33, 34, 97};
    for (size_t f = 0; f < COUNT(families); f++)
        for (size_t i = 0; i < 2 * COUNT(orders); i++)
            assert_case_solved_on_gpu(
                (lapack_case){families[f], triangles[i % 2], 0, orders[i / 2], 1 + (int)i % 3});
}

/* Frees `a`. Returns how many rows are in pairs. */
static int assert_factors_are_lapacks(const char *family, const char *triangle, matrix a) {
    const int n = (int)a.rows;
    lapack_call call = lapack_new((lapack_case){family, triangle, 0, n, 0}, a.precision, &a);
    lapack_call expected = lapack_expected(&call);
    assert_solved_on_gpu(&call);
    assert_memory_equal(call.operand[PIVOTS].data, expected.operand[PIVOTS].data, (size_t)n * sizeof(int));
    assert_matrix_close(&call.operand[A], &expected.operand[A], 1e-8);
    int paired = 0;
    for (int i = 0; i < n; i++)
        paired += lapack_integers(&call, PIVOTS)[i] < 0;
    lapack_free(&expected);
    lapack_free(&call);
    matrix_free(&a);
    return paired;
}

TEST(factors_and_pivots_are_lapacks) {
    for (int i = 0; i < 2; i++) {
        matrix general = matrix_random('z', 300, 300, 0);
        assert_true(assert_factors_are_lapacks("sytrf", triangles[i], matrix_random('d', 300, 300, 0)) > 0);
        assert_true(assert_factors_are_lapacks("hetrf", triangles[i], hermitian_from('L', &general)) > 0);
        assert_true(assert_factors_are_lapacks("sytrf", triangles[i], general) > 0);
    }
}

/* After the one row that stands alone, each panel ends in the middle of a pair. */
TEST(pairs_may_straddle_panels) {
    enum { N = 101 };
    for (int i = 0; i < 2; i++) {
        const int alone = *triangles[i] == 'U' ? N - 1 : 0;
        matrix a = matrix_random('d', N, N, 0);
        matrix_set(&a, alone, alone, 1000);
        for (int j = alone == 0; j + 1 < N; j += 2)
            matrix_set(&a, j + 1, j, 1000);
        assert_int_equal(assert_factors_are_lapacks("sytrf", triangles[i], a), N - 1);
    }
}

TEST(equal_candidates_are_chosen_as_lapack_does) {
    enum { N = 6 };
    for (int i = 0; i < 2; i++) {
        matrix a = zeros('d', N, N);
        matrix_fill(&a, 1);
        for (int j = 1; j < N; j++)
            matrix_set(&a, j, j, j < N - 1 ? 8 * j : 0);
        matrix_set(&a, 0, 0, 0);
        assert_factors_are_lapacks("sytrf", triangles[i], a);
    }
}

TEST(a_singular_matrix_gets_the_cpu_librarys_info) {
    static const char *const families[] = {"sytrf", "sysv"};
    FOR_EACH_PRECISION(p) {
        for (int i = 0; i < 4; i++) {
            matrix a = matrix_random(*p, 40, 40, 0);
            for (int j = 0; j < 40; j++) {
                matrix_set(&a, 7, j, 0);
                matrix_set(&a, j, 7, 0);
            }
            lapack_call call = lapack_new((lapack_case){families[i / 2], triangles[i % 2], 0, 40, 2}, *p, &a);
            assert_left_to_cpu(&call, "singular");
            assert_true(call.info > 0);
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

/* Row 7 repeats row 3 times three, which leaves a pivot of rounding errors or of zero. */
TEST(a_pivot_that_may_be_a_rounded_zero_is_the_cpu_librarys) {
    FOR_EACH_PRECISION(p) {
        matrix general = matrix_random(*p, 40, 40, 0);
        matrix a = symmetric_from('L', &general);
        for (int j = 0; j < 40; j++)
            matrix_set(&a, 7, j, 3 * matrix_get(&a, 3, j));
        for (int i = 0; i < 40; i++)
            matrix_set(&a, i, 7, 3 * matrix_get(&a, i, 3));
        lapack_call call = lapack_new((lapack_case){"sytrf", triangles[is_complex(*p)], 0, 40, 0}, *p, &a);
        assert_left_to_cpu(&call, "singular");
        lapack_free(&call);
        matrix_free(&a);
        matrix_free(&general);
    }
}

TEST(a_saddle_point_problem_may_have_blocks_of_unlike_size) {
    enum { N = 110, FREE = 80 };
    for (int variant = 0; variant < 4; variant++) {
        matrix a = matrix_random('s', N, N, 0);
        const matrix hessian = matrix_block(&a, 0, 0, FREE, FREE);
        const matrix corner = matrix_block(&a, FREE, FREE, N - FREE, N - FREE);
        for (int i = 0; i < FREE; i++)
            matrix_set(&a, i, i, FREE);
        rescale(&hessian, variant / 2 ? 1e6 : 1e-6);
        matrix_fill(&corner, 0);
        lapack_call call = lapack_new((lapack_case){"sysv", triangles[variant % 2], 0, N, 2}, 's', &a);
        assert_solved_on_gpu(&call);
        lapack_free(&call);
        matrix_free(&a);
    }
}

/* LAPACK does not check them, and solves with whatever they say. */
TEST(pivots_that_sytrf_cannot_leave_are_the_cpu_librarys) {
    matrix a = definite_sample(RANDOM, 'd', 12);
    lapack_call call = lapack_new((lapack_case){"sytrs", "L", 0, 12, 2}, 'd', &a);
    lapack_integers(&call, PIVOTS)[5] = 2;
    lapack_call expected = lapack_expected(&call);
    assert_string_equal(lapack_offer(&call).reason, "invalid_arguments");
    assert_true(lapack_agrees(&call, &expected));
    lapack_free(&expected);
    lapack_free(&call);
    matrix_free(&a);
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_routine_solves_at_orders_around_a_panel),
        cmocka_unit_test(factors_and_pivots_are_lapacks),
        cmocka_unit_test(pairs_may_straddle_panels),
        cmocka_unit_test(equal_candidates_are_chosen_as_lapack_does),
        cmocka_unit_test(a_singular_matrix_gets_the_cpu_librarys_info),
        cmocka_unit_test(a_pivot_that_may_be_a_rounded_zero_is_the_cpu_librarys),
        cmocka_unit_test(a_saddle_point_problem_may_have_blocks_of_unlike_size),
        cmocka_unit_test(pivots_that_sytrf_cannot_leave_are_the_cpu_librarys),
    };
    return cmocka_run_group_tests_name("indefinite", tests, NULL, NULL);
}
