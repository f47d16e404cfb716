#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/route.h"

#include <math.h>

static product random_gemm(char precision, int m, int n, int k) {
    product p = {.convention = (convention)random_below(CONVENTION_COUNT),
                 .option = {random_letter("NnNTtCc"), random_letter("NnNTtCc")},
                 .m = m,
                 .n = n,
                 .k = k,
                 .alpha = CMPLX(0.75, -0.5),
                 .beta = random_below(2) ? 0 : CMPLX(-1.25, 0.5)};
    p.a = operand(precision, p.convention, p.option[0], m, k, random_below(3));
    p.b = operand(precision, p.convention, p.option[1], k, n, random_below(3));
    p.c = operand(precision, p.convention, 'N', m, n, random_below(3));
    return p;
}

/* Also checks that exactly the operands travel, once each, and C only if it is read. */
static void check_on_gpu(product p) {
    check_product(gemm, &p);
    traced_call call = assert_ran_on_gpu();
    int64_t element = (int64_t)element_size(p.c.precision);
    int64_t result = (int64_t)p.m * p.n * element;
    assert_int_equal(call.bytes_up, (int64_t)(p.m + p.n) * p.k * element + (p.beta == 0 ? 0 : result));
    assert_int_equal(call.bytes_down, result);
    product_free(&p);
}

TEST(small_random_calls_match_the_cpu_library) {
    for (int round = 0; round < 600; round++)
        check_on_gpu(random_gemm(PRECISIONS[round % 4], 1 + random_below(70), 1 + random_below(70),
                                 1 + random_below(70)));
}

TEST(pipelined_calls_of_every_shape_match_the_cpu_library) {
    static const int shapes[][3] = {{900, 1100, 700}, {9000, 130, 70}, {70, 9000, 130}, {150, 130, 9000},
                                    {1300, 1200, 3},  {1, 700, 2000},  {600000, 2, 3},  {700, 650, 4000}};
    for (size_t i = 0; i < COUNT(shapes); i++)
        for (const char *precision = PRECISIONS; *precision; precision++)
            check_on_gpu(random_gemm(*precision, shapes[i][0], shapes[i][1], shapes[i][2]));
}

TEST(nan_in_c_is_ignored_when_beta_is_zero) {
    for (const char *precision = PRECISIONS; *precision; precision++) {
        product p = plain_gemm(*precision, 40, 30, 20, 0);
        matrix_fill(&p.c, NAN);
        check_product(gemm, &p);
        assert_ran_on_gpu();
        assert_true(isfinite(matrix_norm(&p.c)));
        product_free(&p);
    }
}

TEST(nan_in_a_reaches_only_its_own_row) {
    product p = plain_gemm('d', 40, 30, 20, 1);
    matrix_set(&p.a, 7, 3, NAN);
    check_product(gemm, &p);
    assert_ran_on_gpu();
    assert_true(isnan(creal(matrix_get(&p.c, 7, 29))));
    product_free(&p);
}

TEST(calls_without_a_product_are_the_cpu_librarys) {
    static const struct {
        int m, n, k;
        double alpha;
        const char *reason;
    } cases[] = {{9, 8, 0, 1, "quick_return"},
                 {0, 8, 7, 1, "quick_return"},
                 {9, 0, 7, 1, "quick_return"},
                 {9, 8, 7, 0, "quick_return"},
                 {9, 8, 7, INFINITY, "special_values"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        product p = plain_gemm('d', cases[i].m, cases[i].n, cases[i].k, 2);
        p.alpha = cases[i].alpha;
        matrix_fill(&p.a, NAN);
        check_product(gemm, &p);
        assert_ran_on_cpu(cases[i].reason);
        product_free(&p);
    }
}

TEST(an_invalid_argument_reaches_xerbla_once) {
    product good = plain_gemm('d', 9, 8, 7, 1);
    matrix before = matrix_copy(&good.c);
    static const int arguments[] = {1, 2, 3, 4, 5, 8, 10, 13};
    product bad[] = {good, good, good, good, good, good, good, good};
    bad[0].option[0] = bad[1].option[1] = 'X';
    bad[2].m = bad[3].n = bad[4].k = -1;
    bad[5].a.ld = bad[6].b.ld = bad[7].c.ld = 6;
    for (size_t i = 0; i < COUNT(bad); i++) {
        xerbla_calls = 0;
        gemm(SHIM, &bad[i]);
        assert_ran_on_cpu("invalid_arguments");
        assert_int_equal(xerbla_calls, 1);
        assert_int_equal(xerbla_argument, arguments[i]);
    }
    assert_matrix_identical(&good.c, &before);
    matrix_free(&before);
    product_free(&good);
}

TEST(padding_is_never_touched) {
    for (int beta = 0; beta < 2; beta++) {
        product p = {.option = "NT",
                     .m = 700,
                     .n = 800,
                     .k = 600,
                     .alpha = 1,
                     .beta = beta,
                     .a = matrix_random('d', 700, 600, 1100),
                     .b = matrix_random('d', 800, 600, 1100),
                     .c = matrix_random('d', 700, 800, 1100)};
        product expected = p;
        expected.c = matrix_copy(&p.c);
        gemm(CPU, &expected);
        assert_true(matrix_seal(&p.a, true) > 0 && matrix_seal(&p.b, true) > 0 &&
                    matrix_seal(&p.c, true) > 0);
        gemm(SHIM, &p);
        assert_ran_on_gpu();
        matrix_seal(&p.c, false);
        assert_matrix_close(&p.c, &expected.c, 1e-11);
        matrix_free(&expected.c);
        product_free(&p);
    }
}

TEST(a_result_in_fresh_memory_is_right) {
    product p = plain_gemm('d', 1100, 1000, 50, 0);
    gemm(CPU, &p);
    product fresh = p;
    fresh.c = matrix_untouched('d', 1100, 1000, 1100);
    gemm(SHIM, &fresh);
    assert_ran_on_gpu();
    assert_matrix_close(&fresh.c, &p.c, 1e-12);
    matrix_free(&fresh.c);
    product_free(&p);
}

TEST(one_array_as_a_and_b_travels_once) {
    static const char *const options[] = {"NN", "NT", "TN", "TT"};
    for (int n = 30; n < 1000; n += 900) {
        for (size_t i = 0; i < COUNT(options); i++) {
            product p = plain_gemm('d', n, n, n, 0);
            product same = p;
            same.b = p.a;
            same.option[0] = options[i][0];
            same.option[1] = options[i][1];
            check_product(gemm, &same);
            assert_int_equal(assert_ran_on_gpu().bytes_up, 8 * n * n);
            product_free(&p);
        }
    }
}

TEST(a_leading_block_of_b_as_a_shares_its_copy) {
    product p = plain_gemm('z', 200, 900, 800, 0);
    product shared = p;
    shared.a = matrix_block(&p.b, 0, 0, 200, 800);
    check_product(gemm, &shared);
    assert_int_equal(assert_ran_on_gpu().bytes_up, 16 * 800 * 900);
    product_free(&p);
}

/* The trailing update of a blocked factorisation. */
TEST(blocks_of_one_matrix_are_not_taken_for_an_overlap) {
    matrix whole[] = {matrix_random('d', 1000, 1000, 3), {0}};
    whole[CPU] = matrix_copy(&whole[SHIM]);
    for (library which = SHIM; which <= CPU; which++)
        gemm(which, &(product){.option = "NN",
                               .m = 900,
                               .n = 900,
                               .k = 100,
                               .alpha = -1,
                               .beta = 1,
                               .a = matrix_block(&whole[which], 100, 0, 900, 100),
                               .b = matrix_block(&whole[which], 0, 100, 100, 900),
                               .c = matrix_block(&whole[which], 100, 100, 900, 900)});
    assert_ran_on_gpu();
    assert_matrix_close(&whole[SHIM], &whole[CPU], 1e-12);
    matrix_free(&whole[SHIM]);
    matrix_free(&whole[CPU]);
}

TEST(a_result_that_overlaps_an_input_is_the_cpu_librarys) {
    product p = plain_gemm('d', 20, 20, 20, 0);
    product in_place = p;
    in_place.c = p.a;
    gemm(SHIM, &in_place);
    assert_ran_on_cpu("overlapping_operands");
    product_free(&p);
}

/* Only the columns themselves take memory. */
TEST(offsets_beyond_32_bits_are_right) {
    enum { N = 40, LD = 60000000 };
    product p = plain_gemm('s', N, N, N, 1);
    product spread = p;
    spread.a = matrix_untouched('s', N, N, LD);
    spread.c = matrix_untouched('s', N, N, LD);
    for (int i = 0; i < N * N; i++) {
        matrix_set(&spread.a, i % N, i / N, matrix_get(&p.a, i % N, i / N));
        matrix_set(&spread.c, i % N, i / N, matrix_get(&p.c, i % N, i / N));
    }
    gemm(CPU, &p);
    gemm(SHIM, &spread);
    assert_ran_on_gpu();
    for (int i = 0; i < N * N; i++)
        assert_true(cabs(matrix_get(&spread.c, i % N, i / N) - matrix_get(&p.c, i % N, i / N)) < 1e-4);
    matrix_free(&spread.a);
    matrix_free(&spread.c);
    product_free(&p);
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_random_calls_match_the_cpu_library),
        cmocka_unit_test(pipelined_calls_of_every_shape_match_the_cpu_library),
        cmocka_unit_test(nan_in_c_is_ignored_when_beta_is_zero),
        cmocka_unit_test(nan_in_a_reaches_only_its_own_row),
        cmocka_unit_test(calls_without_a_product_are_the_cpu_librarys),
        cmocka_unit_test(an_invalid_argument_reaches_xerbla_once),
        cmocka_unit_test(padding_is_never_touched),
        cmocka_unit_test(a_result_in_fresh_memory_is_right),
        cmocka_unit_test(one_array_as_a_and_b_travels_once),
        cmocka_unit_test(a_leading_block_of_b_as_a_shares_its_copy),
        cmocka_unit_test(blocks_of_one_matrix_are_not_taken_for_an_overlap),
        cmocka_unit_test(a_result_that_overlaps_an_input_is_the_cpu_librarys),
        cmocka_unit_test(offsets_beyond_32_bits_are_right),
    };
    return cmocka_run_group_tests_name("gemm", tests, NULL, NULL);
}
