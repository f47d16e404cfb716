#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/route.h"

#include <ctype.h>
#include <math.h>

static product make_syrk(char precision, convention used, char uplo, char op, int n, int k, int padding) {
    product p = {.convention = used,
                 .option = {uplo, op},
                 .n = n,
                 .k = k,
                 .alpha = CMPLX(0.75, -0.5),
                 .beta = random_below(2) ? 0 : CMPLX(-1.25, 0.5)};
    p.a = operand(precision, used, op, n, k, padding);
    p.c = matrix_random_part(precision, (toupper(uplo) == 'U') != (used == ROW_MAJOR) ? 'U' : 'L', n, n,
                             n + padding);
    return p;
}

/* Also checks that A travels once, and only one triangle of C. */
static void check_on_gpu(product p) {
    check_product(syrk, &p);
    traced_call call = assert_ran_on_gpu();
    int64_t element = (int64_t)element_size(p.c.precision);
    int64_t triangle = (int64_t)p.n * (p.n + 1) / 2 * element;
    assert_int_equal(call.bytes_up, (int64_t)p.n * p.k * element + (p.beta == 0 ? 0 : triangle));
    assert_int_equal(call.bytes_down, triangle);
    product_free(&p);
}

TEST(small_random_calls_match_the_cpu_library) {
    for (int round = 0; round < 400; round++) {
        char precision = PRECISIONS[round % 4];
        check_on_gpu(make_syrk(precision, (convention)(round % CONVENTION_COUNT), random_letter("UuLl"),
                               random_letter(is_complex(precision) ? "NnTt" : "NnTtCc"), 1 + random_below(70),
                               1 + random_below(70), random_below(3)));
    }
}

TEST(pipelined_calls_of_every_shape_match_the_cpu_library) {
    static const int shapes[][2] = {{1300, 500}, {1500, 2}, {100, 15000}, {800, 2500}};
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (size_t option = 0; option < 4; option++)
            check_on_gpu(make_syrk(PRECISIONS[(i + option) % 4], FORTRAN, "UL"[option % 2], "NT"[option / 2],
                                   shapes[i][0], shapes[i][1], random_below(2)));
}

TEST(the_other_triangle_is_never_touched) {
    for (int option = 0; option < 4; option++) {
        product p = make_syrk('z', FORTRAN, "UL"[option % 2], 'N', 900, 60, 0);
        p.beta = option < 2 ? 0 : 1;
        product expected = p;
        expected.c = matrix_copy(&p.c);
        syrk(CPU, &expected);
        assert_true(matrix_seal(&p.c, true) > 0);
        syrk(SHIM, &p);
        assert_ran_on_gpu();
        matrix_seal(&p.c, false);
        assert_matrix_close(&p.c, &expected.c, 1e-12);
        matrix_free(&expected.c);
        product_free(&p);
    }
}

TEST(nan_in_c_is_ignored_when_beta_is_zero) {
    product p = make_syrk('d', FORTRAN, 'L', 'N', 30, 20, 1);
    p.beta = 0;
    matrix_fill(&p.c, NAN);
    check_product(syrk, &p);
    assert_ran_on_gpu();
    assert_true(isfinite(creal(matrix_get(&p.c, 29, 0))));
    product_free(&p);
}

TEST(options_that_syrk_lacks_are_the_cpu_librarys) {
    static const char *const options[] = {"UC", "XN", "LX"};
    for (size_t i = 0; i < COUNT(options); i++) {
        for (convention used = FORTRAN; used < CONVENTION_COUNT; used++) {
            product p = make_syrk('z', used, options[i][0], options[i][1], 8, 8, 0);
            check_product(syrk, &p);
            assert_ran_on_cpu("invalid_arguments");
            product_free(&p);
        }
    }
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_random_calls_match_the_cpu_library),
        cmocka_unit_test(pipelined_calls_of_every_shape_match_the_cpu_library),
        cmocka_unit_test(the_other_triangle_is_never_touched),
        cmocka_unit_test(nan_in_c_is_ignored_when_beta_is_zero),
        cmocka_unit_test(options_that_syrk_lacks_are_the_cpu_librarys),
    };
    return cmocka_run_group_tests_name("syrk", tests, NULL, NULL);
}
