/* geqrf of tall panels, which goes through their Gram matrices where it can. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <math.h>
#include <stdlib.h>

enum { M = 1600, N = 150 };

static const char TAKEN[] = "took Cholesky QR";
static const char REFUSED[] = "does not suit Cholesky QR";

static lapack_call qr_of(const matrix *a) {
    clear_trace();
    return lapack_new((lapack_case){"geqrf", "", (int)a->rows, (int)a->cols, 0}, a->precision, a);
}

/* The signs too, so that a program prints the same R on either route. */
static void assert_factors_are_lapacks(matrix a, int panels, int refusals) {
    lapack_call call = qr_of(&a);
    lapack_call expected = lapack_expected(&call);
    assert_string_equal(lapack_offer(&call).route, "gpu");
    assert_int_equal(count_logged(TAKEN), panels);
    assert_int_equal(count_logged(REFUSED), refusals);
    assert_matrix_close(&call.operand[A], &expected.operand[A], 4e3 * epsilon(a.precision));
    assert_matrix_close(&call.operand[TAU], &expected.operand[TAU], 4e3 * epsilon(a.precision));
    lapack_free(&expected);
    lapack_free(&call);
    matrix_free(&a);
}

TEST(the_reflectors_and_r_are_lapacks) {
    FOR_EACH_PRECISION(p) {
        assert_factors_are_lapacks(matrix_random(*p, M, N + random_below(40), 0), 1, 0);
    }
    assert_factors_are_lapacks(matrix_random('d', 2100, 700, 0), 2, 0);
    assert_factors_are_lapacks(matrix_random('d', M, M + 9, 0), 1, 0); /* cuSOLVER gets the shorter columns */
}

TEST(a_column_that_is_zero_below_the_diagonal_is_not_reflected) {
    FOR_EACH_PRECISION(p) {
        matrix a = matrix_random(*p, M, N, 0);
        const matrix first = matrix_block(&a, 0, 0, M, 1);
        matrix_fill(&first, 0);
        matrix_set(&a, 0, 0, 3);
        assert_factors_are_lapacks(a, 0, 1);
    }
}

TEST(any_condition_and_scale_passes_lapacks_test_by_one_method_or_the_other) {
    FOR_EACH_PRECISION(p) {
        const int bits = (int)-log2(epsilon(*p));
        for (int eighths = 1; eighths <= 8; eighths++) {
            matrix a = conditioned_sample(*p, M, N, ldexp(1, bits * eighths / 8), false);
            rescale(&a, ldexp(1, (random_below(3) - 1) * bits));
            lapack_call call = qr_of(&a);
            assert_solved_on_gpu(&call);
            assert_true(eighths > 2 || count_logged(TAKEN) == 1);
            assert_true(eighths < 6 || count_logged(REFUSED) == 1);
            lapack_free(&call);
            matrix_free(&a);
        }
    }
}

TEST(a_wrong_reflector_is_caught) {
    if (!gpu_is_fake())
        skip();
    setenv("FAKE_GPU_SPOIL", "signed_lu:a:orthogonality", 1);
    matrix a = matrix_random('d', M, N, 0);
    lapack_call call = qr_of(&a);
    assert_left_to_cpu(&call, "check_failed");
    unsetenv("FAKE_GPU_SPOIL");
    lapack_free(&call);
    matrix_free(&a);
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reflectors_and_r_are_lapacks),
        cmocka_unit_test(a_column_that_is_zero_below_the_diagonal_is_not_reflected),
        cmocka_unit_test(any_condition_and_scale_passes_lapacks_test_by_one_method_or_the_other),
        cmocka_unit_test(a_wrong_reflector_is_caught),
    };
    return cmocka_run_group_tests_name("cholesky_qr", tests, NULL, NULL);
}
