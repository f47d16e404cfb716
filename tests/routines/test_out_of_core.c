/* Factorisations, solves and inverses that do not fit in GPU memory. The parent never starts CUDA.
 * Usage: test_out_of_core [ORDER [PRECISIONS]] */
#include "tests/support/child.h"
#include "tests/support/faults.h"
#include "tests/support/lapack.h"
#include "tests/support/lapack_ratios.h"
#include "tests/support/out_of_core.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__ /* which pads every frame */
enum { SMALL_STACK = 256 << 10 };
#else
enum { SMALL_STACK = 32 << 10 };
#endif

static const char IN_BLOCKS[] = "does not fit in GPU memory, and runs in blocks of up to";

/* The real cuSOLVER takes megabytes for the smallest block. */
static int n;
static const char *precisions;

static void in_all_precisions(void (*body)(long)) {
    for (const char *p = precisions; *p; p++)
        in_child(body, *p);
}

static traced_call assert_solved_in_blocks(lapack_call *call) {
    clear_trace();
    const traced_call traced = assert_solved_on_gpu(call);
    assert_int_equal(count_logged(IN_BLOCKS), 1);
    assert_int_equal(count_logged("route=gpu"), 1);
    return traced;
}

static void solve_every_case(long precision) {
    const int half = n / 2;
    // clang-format off
    const lapack_case cases[] = {
        {"getrf", "", n, n, 0}, {"getrf", "", n + 31, n - 50, 0}, {"getrf", "", half, 2 * n + 1, 0},
        {"gesv", "", 0, n, half}, {"getri", "", 0, n + 1, 0},
        {"getrs", "N", 0, n, 1}, {"getrs", "T", 0, n, half}, {"getrs", "C", 0, n / 10, 5 * n},
        {"potrf", "L", 0, n + 1, 0}, {"potrf", "U", 0, n + 1, 0}, {"posv", "L", 0, n, half}, {"posv", "U", 0, n, 1},
        {"potrs", "L", 0, n, 2}, {"potrs", "U", 0, n, half}, {"potri", "L", 0, n + 3, 0}, {"potri", "U", 0, n + 3, 0},
        {"trtrs", "LNN", 0, n, 3}, {"trtrs", "UCU", 0, n, half}, {"trtrs", "LTU", 0, n, n},
        {"trtri", "LN", 0, n + 1, 0}, {"trtri", "UN", 0, n, 0}, {"trtri", "LU", 0, n, 0}, {"trtri", "UU", 0, n + 1, 0},
        {"geqrf", "", n, n, 0}, {"geqrf", "", n + 9, n - 51, 0}, {"geqrf", "", half, 2 * n, 0},
        {"orgqr", "", n, n, n}, {"orgqr", "", n, n - 20, half + 1},
        {"ormqr", "LN", n, half, n - 49}, {"ormqr", "LC", n, n, 70}, {"ormqr", "RN", half, n, n},
        {"ormqr", "RC", n, n, half + 1}, {"gels", "N", n, n - 41, 40}, {"gels", "C", n, n - 41, 40},
    };
    // clang-format on
    const long limit = limit_to_half((char)precision, n);
    for (size_t i = 0; i < COUNT(cases); i++) {
        lapack_call call = lapack_new(cases[i], (char)precision, NULL);
        lapack_call expected = lapack_expected(&call);
        const traced_call traced = assert_solved_in_blocks(&call);
        assert_true(traced.bytes_up >= traced.bytes_down && traced.bytes_down > 0);
        if (epsilon((char)precision) < 1e-10) /* else two candidates for a pivot may tie within rounding */
            assert_matrix_identical(&call.operand[PIVOTS], &expected.operand[PIVOTS]);
        lapack_free(&expected);
        lapack_free(&call);
    }
    if (gpu_is_fake())
        assert_in_range(gpu_counts().peak_bytes, 1, limit);
}

TEST(every_family_runs_in_blocks_within_the_limit) {
    in_all_precisions(solve_every_case);
}

static void solve_hard_inputs(long precision) {
    limit_to_half((char)precision, n);
    const double condition = 1e9;
    matrix definite = conditioned_sample((char)precision, n, n, condition, true);
    matrix rough = general_sample(ROUGH_KERNEL, (char)precision, n, n);
    matrix decaying = zeros((char)precision, n, n); /* its far blocks are subnormal or zero */
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            matrix_set(&decaying, i, j, exp(-abs(i - j) * 2000.0 / n) + (i == j));
    const struct {
        lapack_case wanted;
        const matrix *source;
    } cases[] = {{{"getri", "", 0, n, 0}, &rough},     {{"potri", "L", 0, n, 0}, &definite},
                 {{"potri", "U", 0, n, 0}, &definite}, {{"posv", "L", 0, n, 2}, &decaying},
                 {{"gesv", "", 0, n, 2}, &decaying},   {{"getri", "", 0, n, 0}, &decaying}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        lapack_call call = lapack_new(cases[i].wanted, (char)precision, cases[i].source);
        assert_solved_in_blocks(&call);
        lapack_free(&call);
    }
    matrix_free(&decaying);
    matrix_free(&rough);
    matrix_free(&definite);
}

TEST(ill_conditioned_and_decaying_matrices_keep_lapacks_residuals) {
    in_child(solve_hard_inputs, 'd');
    in_child(solve_hard_inputs, 'z');
}

static void assert_forwarded_whole(lapack_call *call, const char *reason) {
    clear_trace();
    assert_left_to_cpu(call, reason);
    assert_int_equal(count_logged(IN_BLOCKS), 0);
    assert_int_equal(count_logged("allocated"), 0);
    lapack_free(call);
}

static void forward_special_values(long precision) {
    const bool is_double = epsilon((char)precision) < 1e-10;
    const double specials[] = {NAN, -INFINITY, is_double ? 1e200 : 1e25};
    limit_to_half((char)precision, n);
    lapack_case wanted;
    for (long nth = 0; nth_driver_in_blocks(nth, n, &wanted); nth++) {
        const bool has_b = wanted.k == 3;
        for (operand_name which = A; which <= (has_b ? B : A); which++) {
            lapack_call call = lapack_new(wanted, (char)precision, NULL);
            const matrix *m = &call.operand[which];
            const int j = random_below(least((int)m->cols, n / 2));
            const int i = j + 1 + random_below(n - j - 1);
            const double special = specials[random_below(COUNT(specials))];
            const double complex value = is_complex((char)precision) && nth % 2 ? CMPLX(1, special) : special;
            matrix_set(m, m->part == 'U' ? j : i, m->part == 'U' ? i : j, value);
            assert_forwarded_whole(&call, "special_values");
        }
    }
    lapack_call tiny = lapack_new((lapack_case){"geqrf", "", n, n, 0}, (char)precision, NULL);
    const matrix last = matrix_block(&tiny.operand[A], 0, n - 1, n, 1);
    rescale(&last, is_double ? 1e-200 : 1e-25);
    assert_forwarded_whole(&tiny, "special_values");
}

TEST(special_values_are_found_before_anything_is_overwritten) {
    in_all_precisions(forward_special_values);
}

typedef enum { ZERO_ROW, ZERO_COLUMN, EQUAL_ROWS, EQUAL_COLUMNS } defect;

static void give_defect(const matrix *a, defect sort, int line, int model) {
    const bool of_rows = sort == ZERO_ROW || sort == EQUAL_ROWS;
    for (int k = 0; k < (of_rows ? a->cols : a->rows); k++)
        matrix_set(a, of_rows ? line : k, of_rows ? k : line,
                   sort <= ZERO_COLUMN ? -0.0 : matrix_get(a, of_rows ? model : k, of_rows ? k : model));
}

static void forward_singular_matrices(long precision) {
    const char p = (char)precision;
    limit_to_half(p, n);
    for (defect sort = ZERO_ROW; sort <= EQUAL_COLUMNS; sort++) {
        const lapack_case cases[] = {
            {"getrf", "", n, n + 40, 0}, {"gesv", "", 0, n, 2}, {"gels", "N", n, n, 2}};
        for (size_t i = 0; i < COUNT(cases); i++) {
            lapack_call call = lapack_new(cases[i], p, NULL);
            give_defect(&call.operand[A], sort, n / 2 + random_below(n / 2), random_below(n / 2));
            assert_forwarded_whole(&call, "singular");
        }
    }
    matrix repeating = definite_sample(RANDOM, p, n);
    give_defect(&repeating, EQUAL_ROWS, n - 7, 5);
    give_defect(&repeating, EQUAL_COLUMNS, n - 7, 5);
    for (const char *const *part = (const char *const[]){"L", "U", NULL}; *part; part++) {
        lapack_call call = lapack_new((lapack_case){"potrf", *part, 0, n, 0}, p, &repeating);
        assert_forwarded_whole(&call, "singular");
    }
    matrix_free(&repeating);
    const lapack_case factored[] = {
        {"getri", "", 0, n, 0}, {"potri", "U", 0, n, 0}, {"trtri", "LN", 0, n, 0}, {"trtrs", "UNN", 0, n, 2}};
    for (size_t i = 0; i < COUNT(factored); i++) {
        lapack_call call = lapack_new(factored[i], p, NULL);
        matrix_set(&call.operand[A], n - 3, n - 3, 0);
        assert_forwarded_whole(&call, "singular");
        assert_int_equal(call.info, n - 2);
    }
}

TEST(zero_and_repeated_lines_give_the_cpu_librarys_result) {
    in_all_precisions(forward_singular_matrices);
}

static void factor_a_tall_matrix_with_equal_rows(long precision) {
    limit_to_half((char)precision, n);
    matrix a = matrix_random((char)precision, n + 40, n, 0);
    give_defect(&a, EQUAL_ROWS, n - 1, 0);
    give_defect(&a, ZERO_ROW, 1, 0);
    lapack_call call = lapack_new((lapack_case){"getrf", "", n + 40, n, 0}, (char)precision, &a);
    assert_solved_in_blocks(&call);
    lapack_free(&call);
    matrix_free(&a);
}

TEST(a_tall_matrix_may_repeat_its_rows) {
    in_child(factor_a_tall_matrix_with_equal_rows, 'd');
}

/* Runs `wanted` on `source`, and leaves it in `call`. */
static void assert_stopped_at(lapack_case wanted, const matrix *source, int info, lapack_call *call) {
    *call = lapack_new(wanted, source->precision, source);
    lapack_call expected = lapack_expected(call);
    clear_trace();
    assert_string_equal(lapack_offer(call).reason, "singular");
    assert_int_equal(count_logged(IN_BLOCKS), 1);
    assert_int_equal(call->info, info);
    assert_int_equal(expected.info, info);
    if (!lapack_is(call, GS_GELS))
        assert_matrix_identical(&call->operand[B], &expected.operand[B]);
    lapack_free(&expected);
}

/* Nothing is left of a column that is zero from its diagonal down, if the columns before it are zero there
 * too. */
static void meet_a_zero_pivot(long precision) {
    const char p = (char)precision;
    limit_to_half(p, n);
    for (int first = 1; first < n; first += n / 3 + 20) {
        lapack_call call;
        matrix a = matrix_random(p, n, n, 0);
        for (int zero = first; zero < n; zero += n / 2) {
            const matrix corner = matrix_block(&a, zero, 0, n - zero, zero + 1);
            matrix_fill(&corner, 0);
        }
        assert_stopped_at((lapack_case){"gesv", "", 0, n, 2}, &a, first + 1, &call);
        assert_true(factor_ratio(&call, &call) < LAPACK_THRESHOLD);
        lapack_free(&call);
        matrix_free(&a);

        a = definite_sample(RANDOM, p, n);
        matrix_set(&a, first, first, 1e-9 * matrix_get(&a, first, first));
        assert_stopped_at((lapack_case){"posv", first % 2 ? "L" : "U", 0, n, 2}, &a, first + 1, &call);
        const matrix leading[] = {matrix_block(&a, 0, 0, first, first),
                                  matrix_block(&call.operand[A], 0, 0, first, first)};
        matrix factor = leading[1];
        factor.part = call.operand[A].part;
        assert_true(cholesky_ratio(&call, &leading[0], &factor) < LAPACK_THRESHOLD);
        lapack_free(&call);
        matrix_free(&a);
    }
    lapack_call call;
    matrix a = matrix_random(p, n, n - 9, 0);
    const matrix corner = matrix_block(&a, n - 30, 0, 30, n - 29);
    matrix_fill(&corner, 0);
    call = lapack_new((lapack_case){"gels", "N", n, n - 9, 2}, p, &a);
    lapack_offer(&call);
    assert_int_equal(call.info, n - 29);
    lapack_free(&call);
    matrix_free(&a);
}

TEST(info_counts_from_the_whole_matrix) {
    in_all_precisions(meet_a_zero_pivot);
}

static void refuse_a_bad_pivot(long precision) {
    limit_to_half((char)precision, n);
    lapack_call call = lapack_new((lapack_case){"getrs", "N", 0, n, 1}, (char)precision, NULL);
    lapack_integers(&call, PIVOTS)[3] = n + 1; /* which lies in B's padding or its spare column */
    assert_string_equal(lapack_offer(&call).reason, "invalid_arguments");
    lapack_free(&call);
}

TEST(a_pivot_that_names_no_row_is_the_cpu_librarys_to_handle) {
    in_child(refuse_a_bad_pivot, 'd');
}

static void invert_without_room_for_the_inverse(long precision) {
    char limit[32];
    snprintf(limit, sizeof limit, "%ldK", 3L * n * n * (long)element_size((char)precision) / 2 >> 10);
    lapack_set_option("memory", limit);
    lapack_call call = lapack_new((lapack_case){"getri", "", 0, n, 0}, (char)precision, NULL);
    assert_solved_in_blocks(&call);
    char whole[48];
    snprintf(whole, sizeof whole, "allocated %ld bytes", (long)n * n * (long)element_size((char)precision));
    assert_int_equal(count_logged(whole), 0);
    lapack_free(&call);
}

TEST(a_call_whose_scratch_cannot_fit_is_not_sent_whole) {
    in_child(invert_without_room_for_the_inverse, 'd');
}

static void solve_in_auto_mode(long has_room) {
    const int order = gpu_is_fake() ? 3500 : 16000;
    char limit[32];
    snprintf(limit, sizeof limit, "%ldK", has_room ? (long)order * order * 6 >> 10 : 40);
    lapack_set_option("memory", limit);
    lapack_set_option("startup", "wait");
    matrix a = zeros('d', order, order);
    for (int i = 0; i < order; i++)
        matrix_set(&a, i, i, 4);
    lapack_set_option("route", "potrf=auto");
    int info = -1;
    call_routine((callee){SHIM, routine_of(GS_POTRF, 'd'), FORTRAN, 0}, "L",
                 NAMED({"n", &order}, {"a", a.data}, {"lda", &order}, {"info", &info}));
    assert_string_equal(last_call().reason, has_room ? "none" : "out_of_memory");
    assert_int_equal(count_logged(IN_BLOCKS), has_room);
    assert_true(info == 0 && matrix_get(&a, order - 1, order - 1) == 2);
    matrix_free(&a);
}

TEST(auto_mode_takes_blocks_only_if_they_should_be_quicker) {
    in_child(solve_in_auto_mode, true);
    in_child(solve_in_auto_mode, false);
}

static void *call_with_traps(void *call) {
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const int traps = fegetexcept();
    const matrix *a = &((lapack_call *)call)->operand[A];
    ((lapack_call *)call)->info = getrf(SHIM, a, lapack_integers(call, PIVOTS));
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return fetestexcept(FE_ALL_EXCEPT) == 0 && fegetexcept() == traps && !sigismember(&mask, SIGUSR1) ? call
                                                                                                      : NULL;
}

static void call_on_a_small_stack(long precision) {
    limit_to_half((char)precision, n);
    lapack_set_option("route", "getrf=gpu");
    lapack_call call = lapack_new((lapack_case){"getrf", "", n, n, 0}, (char)precision, NULL);
    lapack_call before = lapack_copy(&call);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_t thread;
    void *kept = NULL;
    assert_int_equal(pthread_create(&thread, &attributes, call_with_traps, &call), 0);
    pthread_join(thread, &kept);
    assert_non_null(kept);
    assert_ran_on_gpu();
    assert_int_equal(count_logged(IN_BLOCKS), 1);
    assert_solved(&before, &call);
    lapack_free(&before);
    lapack_free(&call);
}

TEST(the_threads_state_is_kept_and_a_small_stack_is_enough) {
    in_child(call_on_a_small_stack, 'd');
}

/* TF32 would fail the residuals on a real GPU. */
static void solve_under_tf32(long precision) {
    limit_to_half((char)precision, n);
    lapack_set_option("math", "tf32");
    lapack_case wanted;
    for (long nth = 0; nth_driver_in_blocks(nth, n, &wanted); nth++) {
        lapack_call call = lapack_new(wanted, (char)precision, NULL);
        assert_solved_in_blocks(&call);
        lapack_free(&call);
    }
    assert_true(!gpu_is_fake() || gpu_counts().tf32_kernels == 0);
}

TEST(the_products_between_blocks_keep_full_precision) {
    in_child(solve_under_tf32, 's');
}

int main(int count, char **arguments) {
    prepare_for_faults();
    n = count > 1 ? (int)strtol(arguments[1], NULL, 10) : gpu_is_fake() ? 640 : 3200;
    precisions = count > 2 ? arguments[2] : PRECISIONS;
    if (!gpu_is_fake())
        unsetenv("OPENBLAS_NUM_THREADS");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_runs_in_blocks_within_the_limit),
        cmocka_unit_test(ill_conditioned_and_decaying_matrices_keep_lapacks_residuals),
        cmocka_unit_test(special_values_are_found_before_anything_is_overwritten),
        cmocka_unit_test(zero_and_repeated_lines_give_the_cpu_librarys_result),
        cmocka_unit_test(a_tall_matrix_may_repeat_its_rows),
        cmocka_unit_test(info_counts_from_the_whole_matrix),
        cmocka_unit_test(a_pivot_that_names_no_row_is_the_cpu_librarys_to_handle),
        cmocka_unit_test(a_call_whose_scratch_cannot_fit_is_not_sent_whole),
        cmocka_unit_test(auto_mode_takes_blocks_only_if_they_should_be_quicker),
        cmocka_unit_test(the_threads_state_is_kept_and_a_small_stack_is_enough),
        cmocka_unit_test(the_products_between_blocks_keep_full_precision),
    };
    return cmocka_run_group_tests_name("out_of_core", tests, NULL, NULL);
}
