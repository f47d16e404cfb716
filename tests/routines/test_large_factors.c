/* Matrices so large that their first panel is factored during the upload, or their inverse has several
 * panels. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <math.h>
#include <string.h>

static const char BEGUN[] = "begins while the rest of its matrix travels";

/* Dominant, so that it is definite without a product being formed. */
static matrix source_for(lapack_case wanted, char precision) {
    matrix a = matrix_random(precision, wanted.m > 0 ? wanted.m : wanted.n, wanted.n, 0);
    if (wanted.options[0] == 0)
        return a;
    for (int i = 0; i < wanted.n; i++)
        matrix_set(&a, i, i, 4 * sqrt(wanted.n));
    matrix hermitian = hermitian_from('L', &a);
    matrix_free(&a);
    return hermitian;
}

TEST(a_factorisation_that_begins_early_gives_the_cpu_librarys_factors) {
    static const struct {
        lapack_case call;
        char precision;
    } cases[] = {{{"getrf", "", 8200, 1030, 0}, 'd'}, {{"getrf", "", 1030, 4100, 0}, 'z'},
                 {{"geqrf", "", 4100, 1030, 0}, 'z'}, {{"geqrf", "", 1030, 8200, 0}, 'd'},
                 {{"potrf", "L", 0, 4100, 0}, 's'},   {{"potrf", "U", 0, 4100, 0}, 'c'}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        matrix a = source_for(cases[i].call, cases[i].precision);
        lapack_call call = lapack_new(cases[i].call, a.precision, &a);
        lapack_call expected = lapack_expected(&call);
        clear_trace();
        assert_string_equal(lapack_offer(&call).route, "gpu");
        assert_int_equal(count_logged(BEGUN), 1);
        assert_int_equal(call.info, 0);
        assert_matrix_close(&call.operand[A], &expected.operand[A],
                            1e6 * epsilon('d') + 1e4 * epsilon(a.precision));
        assert_matrix_close(&call.operand[TAU], &expected.operand[TAU], 1e4 * epsilon(a.precision));
        assert_matrix_identical(&call.operand[PIVOTS], &expected.operand[PIVOTS]);
        lapack_free(&expected);
        lapack_free(&call);
        matrix_free(&a);
    }
}

TEST(what_goes_wrong_in_the_first_panel_or_after_it_leaves_the_call_to_the_cpu) {
    static const struct {
        lapack_case call;
        int column;
        double value; /* of all its elements, or for potrf of one */
        const char *reason;
    } cases[] = {{{"getrf", "", 8200, 1030, 0}, 5, 0, "singular"},
                 {{"getrf", "", 8200, 1030, 0}, 900, 0, "singular"},
                 {{"geqrf", "", 8200, 1030, 0}, 5, INFINITY, "special_values"},
                 {{"potrf", "L", 0, 4100, 0}, 5, 1e4, "singular"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        matrix a = source_for(cases[i].call, 'd');
        const matrix spoilt = matrix_block(&a, cases[i].call.m > 0 ? 0 : 9, cases[i].column,
                                           cases[i].call.m > 0 ? a.rows : 1, 1);
        matrix_fill(&spoilt, cases[i].value);
        lapack_call call = lapack_new(cases[i].call, 'd', &a);
        lapack_call expected = lapack_expected(&call);
        clear_trace();
        assert_string_equal(lapack_offer(&call).reason, cases[i].reason);
        assert_int_equal(count_logged(BEGUN), 1);
        assert_true(lapack_agrees(&call, &expected));
        lapack_free(&expected);
        lapack_free(&call);
        matrix_free(&a);
    }
}

/* Between them, these solve with both triangles from both sides. getri's own suite has the fourth way. */
TEST(an_inverse_of_several_panels_passes_lapacks_test) {
    static const lapack_case cases[] = {
        {"trtri", "UU", 0, 2100, 0}, {"trtri", "LN", 0, 3100, 0}, {"potri", "L", 0, 2100, 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        matrix a = source_for(cases[i], 's');
        lapack_call call = lapack_new(cases[i], 's', strcmp(cases[i].family, "potri") == 0 ? &a : NULL);
        assert_solved_on_gpu(&call);
        lapack_free(&call);
        matrix_free(&a);
    }
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_factorisation_that_begins_early_gives_the_cpu_librarys_factors),
        cmocka_unit_test(what_goes_wrong_in_the_first_panel_or_after_it_leaves_the_call_to_the_cpu),
        cmocka_unit_test(an_inverse_of_several_panels_passes_lapacks_test),
    };
    return cmocka_run_group_tests_name("large_factors", tests, NULL, NULL);
}
