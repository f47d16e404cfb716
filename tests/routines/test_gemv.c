#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/route.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static product make_gemv(char precision, convention used, char op, int m, int n, int incx, int incy) {
    product p = {.convention = used,
                 .option = {op},
                 .m = m,
                 .n = n,
                 .k = toupper(op) == 'N' ? n : m,
                 .alpha = CMPLX(0.75, -0.5),
                 .beta = CMPLX(-1.25, 0.5),
                 .incx = incx,
                 .incy = incy};
    p.a = operand(precision, used, 'N', m, n, random_below(3));
    p.b = matrix_random(precision, 1, p.k, abs(incx) - 1);
    p.c = matrix_random(precision, 1, m + n - p.k, abs(incy) - 1);
    return p;
}

static void check_on_gpu(product p) {
    check_product(gemv, &p);
    assert_int_equal(assert_ran_on_gpu().bytes_down, (size_t)p.c.cols * element_size(p.c.precision));
    product_free(&p);
}

TEST(every_option_and_increment_matches_the_cpu_library) {
    static const int increments[] = {-2, -1, 1, 2};
    for (const char *precision = PRECISIONS; *precision; precision++)
        for (convention used = FORTRAN; used < CONVENTION_COUNT; used++)
            for (const char *op = "NtC"; *op; op++)
                for (int i = 0; i < 16; i++)
                    check_on_gpu(make_gemv(*precision, used, *op, 1 + random_below(40), 1 + random_below(40),
                                           increments[i % 4], increments[i / 4]));
}

TEST(long_vectors_cross_pieces) {
    check_on_gpu(make_gemv('d', FORTRAN, 'N', 300000, 3, 1, -2));
    check_on_gpu(make_gemv('z', ROW_MAJOR, 'C', 150000, 2, -1, 1));
    check_on_gpu(make_gemv('s', COL_MAJOR, 'T', 1500, 1400, 2, 1));
}

TEST(nan_in_y_is_ignored_when_beta_is_zero) {
    for (const char *precision = PRECISIONS; *precision; precision++) {
        product p = make_gemv(*precision, FORTRAN, 'N', 30, 20, 1, 2);
        p.beta = 0;
        product expected = p;
        expected.c = matrix_copy(&p.c);
        gemv(CPU, &expected);
        matrix_fill(&p.c, NAN);
        gemv(SHIM, &p);
        assert_ran_on_gpu();
        assert_matrix_close(&p.c, &expected.c, 400 * epsilon(*precision));
        matrix_free(&expected.c);
        product_free(&p);
    }
}

TEST(an_empty_side_leaves_y_alone) {
    product p = make_gemv('d', FORTRAN, 'N', 5, 0, 1, 1);
    matrix before = matrix_copy(&p.c);
    gemv(SHIM, &p);
    assert_ran_on_cpu("quick_return");
    assert_matrix_identical(&p.c, &before);
    matrix_free(&before);
    product_free(&p);
}

TEST(an_increment_of_zero_reaches_xerbla) {
    product p = make_gemv('d', FORTRAN, 'N', 5, 1, 1, 1);
    p.incx = 0;
    gemv(SHIM, &p);
    assert_ran_on_cpu("invalid_arguments");
    assert_int_equal(xerbla_argument, 8);
    product_free(&p);
}

TEST(x_may_be_a_row_or_a_column_of_a) {
    for (const char *op = "NT"; *op; op++) {
        product p = make_gemv('z', FORTRAN, *op, 200, 200, 1, 1);
        product inside = p;
        inside.b = p.a;
        inside.incx = *op == 'N' ? (int)p.a.ld : 1;
        check_product(gemv, &inside);
        assert_ran_on_gpu();
        product_free(&p);
    }
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_and_increment_matches_the_cpu_library),
        cmocka_unit_test(long_vectors_cross_pieces),
        cmocka_unit_test(nan_in_y_is_ignored_when_beta_is_zero),
        cmocka_unit_test(an_empty_side_leaves_y_alone),
        cmocka_unit_test(an_increment_of_zero_reaches_xerbla),
        cmocka_unit_test(x_may_be_a_row_or_a_column_of_a),
    };
    return cmocka_run_group_tests_name("gemv", tests, NULL, NULL);
}
