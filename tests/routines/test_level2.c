/* symv, hemv, the band routines and the triangular ones. */
#include "shim/include/gpushim.h"
#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/route.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static product with_vectors(product p, char precision, int x_length, int y_length) {
    static const int increments[] = {-2, -1, 1, 1, 2};
    p.alpha = CMPLX(0.75, -0.5);
    p.beta = random_below(3) ? CMPLX(-1.25, 0.5) : 0;
    p.incx = increments[random_below(5)];
    p.incy = increments[random_below(5)];
    p.b = matrix_random(precision, 1, x_length, abs(p.incx) - 1);
    p.c = matrix_random(precision, 1, y_length, abs(p.incy) - 1);
    return p;
}

static char stored_part(const product *p) {
    return (toupper(p->option[0]) == 'U') != (p->convention == ROW_MAJOR) ? 'U' : 'L';
}

/* A band's unused corners are NaN, and so is the imaginary part of a Hermitian diagonal. */
static matrix random_band(char precision, int rows, int cols, int below, int above, bool hermitian) {
    matrix band = matrix_random(precision, below + above + 1, cols, random_below(3));
    for (int j = 0; j < cols; j++) {
        for (int r = 0; r < band.rows; r++)
            if (j + r - above < 0 || j + r - above >= rows)
                matrix_set(&band, r, j, NAN);
        if (hermitian)
            matrix_set(&band, above, j, CMPLX(random_real(), NAN));
    }
    return band;
}

static product random_gbmv(char precision, int m, int n, int below, int above) {
    product p = {.convention = (convention)random_below(CONVENTION_COUNT),
                 .option = {random_letter("NnTC")},
                 .m = m,
                 .n = n,
                 .k = below + above,
                 .below = below,
                 .above = above};
    int stored[][4] = {{m, n, below, above}, {n, m, above, below}};
    const int *shape = stored[p.convention == ROW_MAJOR];
    p.a = random_band(precision, shape[0], shape[1], shape[2], shape[3], false);
    return toupper(p.option[0]) == 'N' ? with_vectors(p, precision, n, m) : with_vectors(p, precision, m, n);
}

static product random_sbmv(char precision, int n, int k) {
    product p = {.convention = (convention)random_below(CONVENTION_COUNT),
                 .option = {random_letter("UuLl")},
                 .n = n,
                 .k = k};
    p.a = random_band(precision, n, n, stored_part(&p) == 'L' ? k : 0, stored_part(&p) == 'U' ? k : 0, true);
    return with_vectors(p, precision, n, n);
}

/* Close to the identity, so that a solve is well conditioned. A unit diagonal is NaN. */
static product random_triangle(char precision, int n, bool for_solving) {
    product p = {.convention = (convention)random_below(CONVENTION_COUNT),
                 .option = {random_letter("UuLl"), random_letter("NtC"), random_letter("Un")},
                 .n = n,
                 .k = n};
    p.a = matrix_random_part(precision, stored_part(&p), n, n, n + random_below(3));
    for (int j = 0; for_solving && j < n; j++)
        for (int i = 0; i < n; i++)
            if (matrix_stores(&p.a, i, j))
                matrix_set(&p.a, i, j, i != j ? matrix_get(&p.a, i, j) / n : p.option[2] == 'U' ? NAN : 1.5);
    return with_vectors(p, precision, n, n);
}

/* Three times, so that the last call finds a large matrix on the GPU. */
static void check_on_gpu(void (*routine)(library, const product *), product p) {
    for (int round = 0; round < 3; round++) {
        for (int64_t i = 0; i < p.c.cols; i++)
            matrix_set(&p.c, 0, i, random_real());
        check_product(routine, &p);
        assert_ran_on_gpu();
    }
    product_free(&p);
}

static int random_order(int round) {
    return round < 8 ? 300 + random_below(400) : 1 + random_below(70);
}

TEST(symv_and_hemv_match_the_cpu_library) {
    for (int round = 0; round < 120; round++)
        check_on_gpu(symv, random_triangle(PRECISIONS[round % 4], random_order(round), false));
}

TEST(trmv_and_trsv_match_the_cpu_library) {
    for (int round = 0; round < 240; round++) {
        check_on_gpu(trmv, random_triangle(PRECISIONS[round % 4], random_order(round), true));
        check_on_gpu(trsv, random_triangle(PRECISIONS[round % 4], random_order(round), true));
    }
}

TEST(gbmv_matches_the_cpu_library) {
    for (int round = 0; round < 300; round++)
        check_on_gpu(gbmv, random_gbmv(PRECISIONS[round % 4], random_order(round), random_order(round),
                                       random_below(round % 3 ? 5 : 80), random_below(round % 5 ? 5 : 80)));
}

TEST(sbmv_and_hbmv_match_the_cpu_library) {
    for (int round = 0; round < 200; round++)
        check_on_gpu(
            sbmv, random_sbmv(PRECISIONS[round % 4], random_order(round), random_below(round % 3 ? 5 : 80)));
    check_on_gpu(sbmv, random_sbmv('s', 40000, 64));
}

/* The band of a dense matrix, in place: its last corner would lie beyond the matrix. */
TEST(a_bands_unused_corners_are_never_read) {
    product p = random_sbmv('d', 300, 200);
    matrix dense = matrix_random('d', 300, 300, 0);
    product in_place = p;
    in_place.convention = FORTRAN;
    in_place.option[0] = 'L';
    in_place.a = dense;
    in_place.a.ld = 301;
    for (int round = 0; round < 6; round++) {
        gpushim_set_option("cache", round < 3 ? "verify" : "auto");
        matrix_fill(&p.c, 1);
        check_product(sbmv, &in_place);
        assert_int_equal(assert_ran_on_gpu().bytes_up < 8000, round % 3 == 2 || round == 4);
    }
    matrix_free(&dense);
    product_free(&p);
}

TEST(a_singular_triangle_gives_the_cpu_librarys_result) {
    product p = random_triangle('d', 20, true);
    p.option[2] = 'N';
    for (int i = 0; i < 20; i++)
        matrix_set(&p.a, i, i, i != 7);
    check_product(trsv, &p);
    assert_ran_on_cpu("special_values");
    product_free(&p);
}

TEST(a_band_wider_than_its_storage_reaches_xerbla) {
    product p = random_gbmv('d', 9, 9, 2, 1);
    p.below += 3;
    xerbla_calls = 0;
    gbmv(SHIM, &p);
    assert_ran_on_cpu("invalid_arguments");
    assert_int_equal(xerbla_calls, 1);
    product_free(&p);
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symv_and_hemv_match_the_cpu_library),
        cmocka_unit_test(trmv_and_trsv_match_the_cpu_library),
        cmocka_unit_test(gbmv_matches_the_cpu_library),
        cmocka_unit_test(sbmv_and_hbmv_match_the_cpu_library),
        cmocka_unit_test(a_bands_unused_corners_are_never_read),
        cmocka_unit_test(a_singular_triangle_gives_the_cpu_librarys_result),
        cmocka_unit_test(a_band_wider_than_its_storage_reaches_xerbla),
    };
    return cmocka_run_group_tests_name("level2", tests, NULL, NULL);
}
