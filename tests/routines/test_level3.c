/* Level 3 beyond gemm, in calls that fit in GPU memory. */
#include "tests/support/cmocka.h"
#include "tests/support/exact.h"
#include "tests/support/level3.h"
#include "tests/support/route.h"

#include <ctype.h>
#include <dlfcn.h>
#include <math.h>
#include <string.h>

static convention random_convention(void) {
    return (convention)random_below(CONVENTION_COUNT);
}

static product any_call(family f, char precision, int n, int k) {
    return random_level3(f, precision, random_convention(), random_below(option_count(f, precision)), 0, n,
                         k);
}

/* Also checks that only stored elements travel, once each. A unit diagonal may or may not. */
static void check_on_gpu(family f, product p) {
    check_level3(f, &p);
    traced_call call = assert_ran_on_gpu();
    int64_t optional = toupper(p.option[3]) == 'U' ? p.k * (int64_t)element_size(p.c.precision) : 0;
    assert_int_equal(call.routine[0], p.c.precision);
    assert_string_equal(call.routine + 1, family_name(families[f].id));
    assert_in_range(call.bytes_up, input_bytes(f, &p) - optional, input_bytes(f, &p));
    assert_int_equal(call.bytes_down, stored_bytes(&p.c));
    product_free(&p);
}

TEST(every_option_matches_the_cpu_library_in_every_precision_and_convention) {
    for (family f = SYMM; f < FAMILY_COUNT; f++) {
        for (const char *precision = families[f].precisions; *precision; precision++) {
            for (int round = 0; round < CONVENTION_COUNT * option_count(f, *precision); round++) {
                product p =
                    random_level3(f, *precision, (convention)(round % CONVENTION_COUNT),
                                  round / CONVENTION_COUNT, 0, 1 + random_below(70), 1 + random_below(70));
                int lower = random_below(4);
                p.option[lower] = (char)tolower(p.option[lower]);
                check_on_gpu(f, p);
            }
        }
    }
}

/* Square, tall and long-k in turn, each moving more than 5 MB. Diagonals and conjugates come at random. */
TEST(pipelined_calls_of_every_shape_match_the_cpu_library) {
    static const int shapes[][2] = {{760, 700}, {6000, 130}, {20, 1250}};
    static const int update_shapes[][2] = {{800, 600}, {1250, 5}, {90, 8000}};
    for (family f = SYMM; f < FAMILY_COUNT; f++) {
        const bool triangular = f == TRMM || f == TRSM;
        for (int round = 0; round < 3 * (triangular ? 8 : 4); round++) {
            const int *shape = (has_side(f) ? shapes : update_shapes)[round % 3];
            char precision =
                random_letter(is_complex(families[f].precisions[0]) || round % 4 == 3 ? "ccz" : "d");
            int options = round / 3 % 4 + 4 * random_below(100);
            if (triangular)
                options = round / 3 % 4 + 4 * (round < 12 ? 0 : 1 + random_below(2)) + 12 * random_below(2);
            check_on_gpu(f, random_level3(f, precision, FORTRAN, options, 0, shape[0], shape[1]));
        }
    }
}

TEST(the_other_triangle_is_never_touched) {
    for (family f = SYMM; f < FAMILY_COUNT; f++) {
        for (int lower = 0; lower < 2; lower++) {
            product p = random_level3(f, 'z', FORTRAN, has_side(f) ? 2 * lower + random_below(2) : lower, 0,
                                      has_side(f) ? 20 : 900, has_side(f) ? 900 : 20);
            product expected = p;
            expected.c = matrix_copy(&p.c);
            families[f].routine(CPU, &expected);
            assert_true(matrix_seal(has_side(f) ? &p.a : &p.c, true) > 0);
            families[f].routine(SHIM, &p);
            assert_ran_on_gpu();
            matrix_seal(has_side(f) ? &p.a : &p.c, false);
            assert_matrix_close(&p.c, &expected.c, 1e-11);
            matrix_free(&expected.c);
            product_free(&p);
        }
    }
}

TEST(nan_in_c_is_ignored_when_beta_is_zero) {
    for (family f = SYMM; f <= GEMMT; f++) {
        product p = any_call(f, 'z', 30, 20);
        p.beta = 0;
        matrix_fill(&p.c, CMPLX(NAN, NAN));
        check_level3(f, &p);
        assert_ran_on_gpu();
        assert_true(isfinite(cabs(matrix_get(&p.c, 3, 3))));
        product_free(&p);
    }
}

/* Where it has one, the CPU route is its own. That of OpenBLAS 0.3.26 gives wrong results. */
static bool library_has_gemmt(void) {
    return dlsym(dlopen("libopenblas.so.0", RTLD_LAZY), "dgemmt_") != NULL;
}

TEST(calls_without_a_product_are_the_cpu_librarys) {
    static const struct {
        int n, k;
        double alpha;
    } cases[] = {{0, 7, 1}, {9, 0, 1}, {9, 7, 0}};
    for (family f = SYMM; f < FAMILY_COUNT; f++) {
        for (size_t i = 0; i < COUNT(cases) && !(f == GEMMT && library_has_gemmt()); i++) {
            product p = any_call(f, nth_precision(f, random_below(4)), cases[i].n, cases[i].k);
            p.alpha = cases[i].alpha;
            check_level3(f, &p);
            assert_ran_on_cpu("quick_return");
            product_free(&p);
        }
    }
}

static void check_refused(family f, const product *bad) {
    matrix before = matrix_copy(&bad->c);
    xerbla_calls = 0;
    families[f].routine(SHIM, bad);
    assert_ran_on_cpu("invalid_arguments");
    assert_int_equal(xerbla_calls, 1);
    assert_memory_equal(bad->c.data, before.data, before.bytes);
    matrix_free(&before);
}

TEST(an_invalid_argument_reaches_xerbla_once) {
    for (family f = SYMM; f < FAMILY_COUNT; f++) {
        for (convention used = FORTRAN; used < CONVENTION_COUNT; used++) {
            product good = random_level3(f, 'z', used, 0, 0, 9, 7);
            product bad[] = {good, good, good, good};
            bad[0].n = -1;
            bad[1].a.ld = good.a.rows - 1;
            bad[2].c.ld = good.c.rows - 1;
            bad[3].b.ld = good.b.rows - 1;
            for (size_t i = 0; i < (good.b.data ? 4 : 3); i++)
                check_refused(f, &bad[i]);
            for (int i = 0; option_letters(f, 'z', i); i++) {
                product misspelt = good;
                misspelt.option[i] = 'X';
                check_refused(f, &misspelt);
            }
            product_free(&good);
        }
    }
}

TEST(a_complex_update_refuses_the_other_kind_of_transpose) {
    for (family f = SYRK; f <= HER2K; f++) {
        product p = random_level3(f, 'c', FORTRAN, 0, 0, 8, 8);
        p.option[1] = f == HERK || f == HER2K ? 'T' : 'C';
        check_refused(f, &p);
        product_free(&p);
    }
}

TEST(a_special_value_on_the_diagonal_leaves_trsm_to_the_cpu) {
    for (const char *precision = PRECISIONS; *precision; precision++) {
        const double specials[] = {0, NAN, INFINITY, strchr("dz", *precision) ? 1e-310 : 1e-40};
        for (size_t i = 0; i < COUNT(specials); i++) {
            const int order = *precision == 's' && i == 0 ? 2100 : 30; /* threads share a long diagonal */
            product p = random_level3(TRSM, *precision, random_convention(), random_below(12), 0, 10, order);
            int at = order - 1 - random_below(30);
            matrix_set(&p.a, at, at, specials[i]);
            check_level3(TRSM, &p);
            assert_ran_on_cpu("special_values");
            product_free(&p);
        }
    }
}

/* With each of its spellings, and with enough columns for several blocks. */
TEST(gemmt_works_on_both_routes_whatever_the_cpu_librarys_own_does) {
    for (int round = 0; round < 144; round++) {
        bool on_cpu = round % 4 != 0;
        assert_int_equal(gpushim_set_option("MODE", on_cpu ? "cpu" : "gpu"), 0);
        product p = any_call(GEMMT, random_letter(PRECISIONS), 1 + random_below(round % 9 ? 70 : 600),
                             1 + random_below(20));
        check_product(random_below(2) ? gemmt : gemmtr, &p);
        traced_call call = last_call();
        assert_string_equal(call.routine + 1, "gemmt");
        assert_string_equal(call.route, on_cpu ? "cpu" : "gpu");
        product_free(&p);
    }
    assert_int_equal(gpushim_set_option("MODE", "gpu"), 0);
}

static uint64_t cache_hits(void) {
    return counters_of("zgemm").cache_hits + counters_of("zsymm").cache_hits +
           counters_of("zhemm").cache_hits + counters_of("ztrmm").cache_hits;
}

/* A is not symmetric and its diagonal is not real, so a copy that was mirrored in place shows. */
TEST(readings_of_one_repeated_matrix_do_not_spoil_each_other) {
    static const family readers[] = {GEMM, SYMM, HEMM, TRMM};
    for (int promised = 0; promised < 2; promised++) {
        matrix a = matrix_random('z', 200, 200, 1);
        if (promised)
            assert_int_equal(gpushim_promise_unchanged(a.data, a.bytes), 0);
        uint64_t hits = cache_hits();
        for (int round = 0; round < 40; round++) {
            family f = readers[random_below(COUNT(readers))];
            product p = random_level3(f, 'z', FORTRAN, random_below(100), 200, 6, 200);
            product repeated = p;
            repeated.a = a;
            for (int call = 1 + random_below(4); call > 0; call--) {
                matrix_fill(&p.c, random_real());
                check_level3(f, &repeated);
                assert_ran_on_gpu();
            }
            product_free(&p);
        }
        assert_true(cache_hits() > hits);
        if (promised)
            assert_int_equal(gpushim_end_promise(a.data), 0);
        matrix_free(&a);
    }
}

TEST(a_result_that_overlaps_an_input_is_the_cpu_librarys) {
    for (family f = SYMM; f < FAMILY_COUNT; f++) {
        product p = random_level3(f, 'z', FORTRAN, 0, 0, 20, 20);
        product in_place = p;
        in_place.c = p.a;
        families[f].routine(SHIM, &in_place);
        assert_ran_on_cpu("overlapping_operands");
        product_free(&p);
    }
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_matches_the_cpu_library_in_every_precision_and_convention),
        cmocka_unit_test(pipelined_calls_of_every_shape_match_the_cpu_library),
        cmocka_unit_test(the_other_triangle_is_never_touched),
        cmocka_unit_test(nan_in_c_is_ignored_when_beta_is_zero),
        cmocka_unit_test(calls_without_a_product_are_the_cpu_librarys),
        cmocka_unit_test(an_invalid_argument_reaches_xerbla_once),
        cmocka_unit_test(a_complex_update_refuses_the_other_kind_of_transpose),
        cmocka_unit_test(a_special_value_on_the_diagonal_leaves_trsm_to_the_cpu),
        cmocka_unit_test(gemmt_works_on_both_routes_whatever_the_cpu_librarys_own_does),
        cmocka_unit_test(readings_of_one_repeated_matrix_do_not_spoil_each_other),
        cmocka_unit_test(a_result_that_overlaps_an_input_is_the_cpu_librarys),
    };
    return cmocka_run_group_tests_name("level3", tests, NULL, NULL);
}
