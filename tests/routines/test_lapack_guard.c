/* What every LAPACK family leaves to the CPU library, and what it must not. */
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static void for_every_routine(void (*check)(lapack_call *)) {
    FOR_EACH_LAPACK_FAMILY(f) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = lapack_new(lapack_case_of(f, f->small), *p, NULL);
            check(&call);
            lapack_free(&call);
        }
    }
}

/* Frees `changed`. */
static void check_on_cpu(lapack_call changed, const char *reason) {
    assert_left_to_cpu(&changed, reason);
    lapack_free(&changed);
}

static void query(lapack_call *call) {
    for (int i = 0; i < 3; i++) {
        if (call->queried[i] == 0 || !lapack_has_length(call, i))
            continue;
        lapack_call changed = lapack_copy(call);
        changed.length[i] = -1;
        changed.lacks_given = true;
        for (operand_name which = A; which < WORK; which++) { /* LAPACK's own may set a count or a bound */
            const matrix *one = &changed.operand[which];
            if (one->rows > 1)
                lapack_replace(&changed, which, matrix_untouched(one->precision, one->rows, 0, one->ld));
        }
        check_on_cpu(changed, "workspace_query");
    }
}

TEST(any_length_of_minus_one_is_a_query_which_reads_no_data) {
    for_every_routine(query);
}

static void spoil_arguments(lapack_call *call) {
    if (lapack_is(call, GS_QRLS)) /* which checks nothing */
        return;
    lapack_call changed = lapack_copy(call);
    changed.n = -1;
    check_on_cpu(changed, "invalid_arguments");
    changed = lapack_copy(call);
    changed.lda_error = (int)(call->operand[A].rows - 1 - call->operand[A].ld);
    check_on_cpu(changed, "invalid_arguments");
    for (int i = 0; call->option[i]; i++) {
        changed = lapack_copy(call);
        changed.option[i] = '/';
        check_on_cpu(changed, "invalid_arguments");
    }
    const bool takes_any_length =
        gs_kind_of(GS_ROUTINE(call->family->id, GS_Z)) == GS_INDEFINITE || lapack_is(call, GS_GEESX);
    for (int i = 0; i < 3; i++) {
        if (lapack_has_length(call, i)) {
            changed = lapack_copy(call);
            changed.length[i] = takes_any_length ? 0 : 2;
            check_on_cpu(changed, "invalid_arguments");
        }
    }
    changed = lapack_copy(call);
    changed.k = -1;
    changed.given = -1;
    changed.itype = 4;
    changed.last = call->n + 1;
    if (call->k > 0 || lapack_has(call, "anorm") || lapack_has(call, "itype") || lapack_has(call, "iu") ||
        lapack_has(call, "isgn"))
        assert_left_to_cpu(&changed, "invalid_arguments");
    lapack_free(&changed);
}

TEST(invalid_arguments_reach_the_cpu_librarys_handler) {
    for_every_routine(spoil_arguments);
}

TEST(the_least_documented_workspace_is_enough) {
    static const struct {
        lapack_case wanted;
        int real, complex_length;
    } cases[] = {
        {{"geqrf", "", 50, 40, 0}, 40, 40},    {{"orgqr", "", 50, 40, 30}, 40, 40},
        {{"ormqr", "LN", 50, 40, 30}, 40, 40}, {{"ormqr", "RN", 40, 50, 30}, 40, 40},
        {{"gels", "N", 50, 40, 3}, 80, 80},    {{"syev", "VL", 0, 40, 0}, 119, 79},
        {{"syevd", "NL", 0, 40, 0}, 81, 41},   {{"syevr", "VAL", 0, 40, 0}, 1040, 80},
        {{"sygvd", "NL", 0, 40, 0}, 81, 41},   {{"geev", "NV", 0, 40, 0}, 160, 80},
        {{"geev", "NN", 0, 40, 0}, 120, 80},   {{"geevx", "BNVN", 0, 40, 0}, 120, 80},
        {{"gesdd", "N", 50, 40, 0}, 400, 130}, {{"gesvd", "SS", 50, 40, 0}, 200, 130},
        {{"sytrf", "U", 0, 40, 0}, 1, 1},      {{"geqp3", "", 50, 40, 0}, 121, 41},
        {{"gelsy", "", 50, 40, 3}, 161, 120},  {{"syevx", "VAL", 0, 40, 0}, 320, 80},
        {{"sygv", "VL", 0, 40, 0}, 119, 79},   {{"gees", "VS", 0, 40, 0}, 120, 80},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        FOR_EACH_PRECISION(p) {
            lapack_call call = lapack_new(cases[i].wanted, *p, NULL);
            call.length[0] = is_complex(*p) ? cases[i].complex_length : cases[i].real;
            lapack_replace(&call, WORK, matrix_untouched(*p, call.length[0], 1, call.length[0]));
            assert_solved_on_gpu(&call);
            lapack_free(&call);
        }
    }
}

static void empty(lapack_call *call) {
    if (lapack_is(call, GS_QRLS))
        return;
    lapack_call changed = lapack_copy(call);
    changed.n = changed.last = 0;
    changed.first = 1;
    changed.k = lapack_is(call, GS_ORGQR) ? 0 : call->k;
    check_on_cpu(changed, "quick_return");
    changed = lapack_copy(call);
    changed.k = 0;
    changed.given = 0;
    /* gelsd's inner routine refuses to go without a right-hand side. */
    if ((call->k > 0 && !lapack_is(call, GS_GELSD)) || lapack_has(call, "anorm"))
        assert_left_to_cpu(&changed, "quick_return");
    lapack_free(&changed);
}

TEST(calls_with_nothing_to_do_are_the_cpu_librarys) {
    for_every_routine(empty);
}

/* What is not read is NaN already. The last column is spared, as there OpenBLAS 0.3.21 can pick a pivot
 * beyond the matrix. */
static void plant(const matrix *a, double complex special) {
    for (;;) {
        int i = random_below((int)a->rows);
        int j = random_below((int)a->cols - 1);
        if (!isnan(creal(matrix_get(a, i, j))) && (i != j || a->cols == 1)) {
            matrix_set(a, i, j, special);
            return;
        }
    }
}

/* LAPACK's own iterations may never end on infinity, and after a NaN geev and sygvx go on with wrong bounds.
 */
static void plant_special_values(lapack_call *call) {
    const double complex specials[] = {NAN, is_complex(call->precision) ? CMPLX(1, NAN) : -NAN, INFINITY};
    for (operand_name which = A; which <= TAU && !lapack_is(call, GS_GEEV) && !lapack_is(call, GS_SYGVX);
         which++) {
        if (call->operand[which].cols == 0 || (which == TAU && lapack_writes(call, TAU)))
            continue;
        for (size_t i = 0; i < COUNT(specials) - call->family->iterates; i++) {
            lapack_call changed = lapack_copy(call);
            plant(&changed.operand[which], specials[i]);
            check_on_cpu(changed, "special_values");
        }
    }
}

TEST(one_nan_or_infinity_in_any_input_gives_the_cpu_librarys_result) {
    for_every_routine(plant_special_values);
}

static void scale_to_extremes(lapack_call *call) {
    const double extreme = real_precision(call->precision) == 'd' ? 1e200 : 1e25;
    /* A tiny A beside an ordinary B is an ordinary Sylvester equation. */
    for (int power = lapack_is(call, GS_TRSYL) ? 1 : -1; power <= 1 && !lapack_takes_reflectors(call->family);
         power += 2) {
        lapack_call changed = lapack_copy(call);
        rescale(&changed.operand[A], pow(extreme, power));
        check_on_cpu(changed, "special_values");
    }
    if (call->family->iterates || gs_kind_of(routine_of(call->family->id, call->precision)) == GS_QR) {
        rescale(&call->operand[A], 0);
        assert_left_to_cpu(call, lapack_has(call, "sort") ? "unsupported" : "special_values");
    }
}

TEST(extreme_scale_and_zero_matrices_give_the_cpu_librarys_result) {
    for_every_routine(scale_to_extremes);
}

static void scale_moderately(lapack_call *call) {
    const double large = real_precision(call->precision) == 'd' ? 1e50 : 1e6;
    const lapack_case wanted = {family_name(call->family->id), call->option, call->m, call->n, call->k};
    for (int round = 0; round < 2; round++) {
        rescale(&call->source, round == 0 ? large : 1 / (large * large));
        lapack_call scaled = lapack_new(wanted, call->precision, &call->source);
        assert_solved_on_gpu(&scaled);
        lapack_free(&scaled);
    }
}

TEST(ordinary_scaling_stays_on_the_gpu) {
    for_every_routine(scale_moderately);
}

static void zero_the_right_hand_sides(lapack_call *call) {
    if (!lapack_writes(call, B) || lapack_has(call, "itype"))
        return;
    matrix column = matrix_block(&call->operand[B], 0, 1, call->m, 1);
    matrix_fill(&column, 0);
    assert_solved_on_gpu(call);
}

TEST(a_zero_right_hand_side_among_others_stays_on_the_gpu) {
    for_every_routine(zero_the_right_hand_sides);
}

static void make_the_diagonal_complex(lapack_call *call) {
    const bool is_hermitian = call->family->source == HERMITIAN || call->family->source == DEFINITE;
    if (!is_complex(call->precision) || !is_hermitian || call->family->factored_by)
        return;
    for (int i = 0; i < call->n; i++)
        matrix_set(&call->operand[A], i, i, matrix_get(&call->operand[A], i, i) + 0.5 * I);
    assert_solved_on_gpu(call);
}

TEST(the_imaginary_part_of_a_hermitian_diagonal_is_ignored) {
    for_every_routine(make_the_diagonal_complex);
}

/* OpenBLAS's own trtrs refuses lower case. */
static void lower_the_case(lapack_call *call) {
    for (char *letter = call->option; *letter && !lapack_is(call, GS_TRTRS); letter++)
        *letter = (char)tolower(*letter);
    assert_solved_on_gpu(call);
}

TEST(options_may_be_in_lower_case) {
    for_every_routine(lower_the_case);
}

/* The CPU library sorts a Schur form, and OpenBLAS's complex dot product reads one stride too far. */
static void end_at_unmapped_pages(lapack_call *call) {
    if (is_complex(call->precision) && lapack_option(call, "sort") == 'S')
        return;
    for (operand_name which = A; which < OPERAND_COUNT; which++)
        lapack_replace(call, which, matrix_copy(&call->operand[which]));
    assert_string_equal(lapack_offer(call).route, "gpu");
}

TEST(nothing_past_an_operands_last_element_is_touched) {
    for_every_routine(end_at_unmapped_pages);
}

static void diverge(lapack_call *call) {
    if (!call->family->iterates)
        return;
    setenv("FAKE_GPU_NO_CONVERGENCE", "1", 1);
    assert_left_to_cpu(call, "no_convergence");
    unsetenv("FAKE_GPU_NO_CONVERGENCE");
}

TEST(an_iteration_that_does_not_converge_is_redone_on_the_cpu) {
    if (!gpu_is_fake())
        skip();
    for_every_routine(diverge);
}

int main(void) {
    start_tracing("cpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_length_of_minus_one_is_a_query_which_reads_no_data),
        cmocka_unit_test(invalid_arguments_reach_the_cpu_librarys_handler),
        cmocka_unit_test(the_least_documented_workspace_is_enough),
        cmocka_unit_test(calls_with_nothing_to_do_are_the_cpu_librarys),
        cmocka_unit_test(one_nan_or_infinity_in_any_input_gives_the_cpu_librarys_result),
        cmocka_unit_test(extreme_scale_and_zero_matrices_give_the_cpu_librarys_result),
        cmocka_unit_test(ordinary_scaling_stays_on_the_gpu),
        cmocka_unit_test(a_zero_right_hand_side_among_others_stays_on_the_gpu),
        cmocka_unit_test(the_imaginary_part_of_a_hermitian_diagonal_is_ignored),
        cmocka_unit_test(options_may_be_in_lower_case),
        cmocka_unit_test(nothing_past_an_operands_last_element_is_touched),
        cmocka_unit_test(an_iteration_that_does_not_converge_is_redone_on_the_cpu),
    };
    return cmocka_run_group_tests_name("lapack_guard", tests, NULL, NULL);
}
