/* What is kept on the GPU and when, and gpushim.h. test_staleness.c attacks the proofs. */
#include "tests/support/blas.h"
#include "tests/support/child.h"
#include "tests/support/exact.h"
#include "tests/support/route.h"

#include <string.h>

/* The history goes by address and shape, and addresses come back, so each matrix gets a shape of its own. */
static matrix new_matrix(char part, int n) {
    static int padding;
    matrix a = matrix_random_part('d', part, n, n, n + ++padding);
    fill_with_whole_numbers(&a);
    return a;
}

static void make_resident(const matrix *a) {
    assert_int_equal(check_exact_product(a, 'N') + check_exact_product(a, 'N'), 0);
    assert_int_equal(check_exact_product(a, 'N'), 1);
    assert_int_equal(assert_ran_on_gpu().bytes_up, 8 * a->cols);
}

static bool tracking_works(void) {
    return count_logged("no write tracking") == 0;
}

static int restore_options(void **state) {
    (void)state;
    return gpushim_set_option("mode", "gpu") + gpushim_set_option("cache", NULL) +
           gpushim_set_option("memory", "") + gpushim_release_memory();
}

TEST(a_matrix_its_transpose_and_its_row_major_view_are_one_copy) {
    matrix a = new_matrix('A', 300);
    make_resident(&a);
    assert_int_equal(check_exact_product(&a, 'T') + check_exact_product(&a, 'R'), 2);
    matrix_free(&a);
}

TEST(one_changed_element_shows_wherever_it_is) {
    static const int places[][2] = {{0, 0}, {299, 299}, {1, 0}, {298, 299}, {123, 177}};
    for (size_t round = 0; round < 2 * COUNT(places); round++) {
        gpushim_set_option("cache", round % 2 ? "verify" : "auto");
        matrix a = new_matrix('A', 300);
        make_resident(&a);
        matrix_set(&a, places[round / 2][0], places[round / 2][1], -1);
        assert_int_equal(check_exact_product(&a, 'N'), 0);
        matrix_free(&a);
    }
}

TEST(a_block_of_a_watched_matrix_is_served_from_it) {
    matrix a = new_matrix('A', 400);
    make_resident(&a);
    if (!tracking_works())
        skip();
    matrix block = matrix_block(&a, 30, 50, 200, 150);
    assert_int_equal(check_exact_product(&block, 'T'), 1);
    matrix triangle = matrix_block(&a, 10, 20, 200, 200);
    triangle.part = 'L';
    assert_int_equal(check_exact_product(&triangle, 'N'), 1);
    matrix_free(&a);
}

/* Only a watched copy serves a block. */
TEST(a_watch_gives_way_to_a_matrix_within_it_once_it_is_rewritten) {
    for (int rewritten = 0; rewritten < 2; rewritten++) {
        matrix old = new_matrix('A', 400);
        memset(old.data, 0, 8 * (size_t)(old.ld * 399)); /* no NaN between the columns */
        fill_with_whole_numbers(&old);
        make_resident(&old);
        if (!tracking_works())
            skip();
        matrix new = matrix_block(&old, 0, 50, 300, 300);
        new.ld = 300;
        if (rewritten)
            fill_with_whole_numbers(&new);
        make_resident(&new);
        matrix block = matrix_block(&new, 30, 50, 200, 150);
        assert_int_equal(check_exact_product(&block, 'N'), rewritten);
        assert_int_equal(check_exact_product(&old, 'N'), !rewritten);
        matrix_free(&old);
    }
}

TEST(a_triangle_serves_nothing_beyond_it) {
    matrix a = new_matrix('A', 400);
    matrix upper = a;
    upper.part = 'U';
    make_resident(&upper);
    matrix inside = matrix_block(&a, 0, 199, 200, 200);
    matrix across = matrix_block(&a, 0, 198, 200, 200);
    assert_int_equal(check_exact_product(&inside, 'N'), tracking_works());
    assert_int_equal(check_exact_product(&across, 'N') + check_exact_product(&a, 'N'), 0);
    matrix_free(&a);
}

/* They lie on the same pages, so only one can be watched. */
TEST(two_triangles_that_take_turns_are_both_kept) {
    matrix a = new_matrix('A', 400);
    matrix triangles[] = {a, a};
    triangles[0].part = 'L';
    triangles[1].part = 'U';
    for (int call = 0; call < 40; call++)
        assert_int_equal(check_exact_product(&triangles[call % 2], 'N'), call >= 4);
    matrix_free(&a);
}

TEST(a_proof_touches_only_what_the_call_owns) {
    for (int round = 0; round < 2; round++) {
        gpushim_set_option("cache", round ? "verify" : "auto");
        matrix a = new_matrix("UL"[round], 1300);
        assert_true(matrix_seal(&a, true) > 0);
        make_resident(&a);
        matrix_free(&a);
    }
}

TEST(a_fixed_a_is_not_sent_again_with_each_new_b) {
    product p = plain_gemm('d', 700, 40, 600, 0);
    for (int round = 0; round < 5; round++) {
        fill_with_whole_numbers(&p.b);
        matrix_set(&p.b, 0, 0, 0);
        p.alpha = 0.01;
        check_product(gemm, &p);
        assert_int_equal(assert_ran_on_gpu().bytes_up, 8 * 600 * (round < 2 ? 740 : 40));
    }
    product_free(&p);
}

TEST(factors_are_not_sent_again_unless_they_were_changed) {
    for (int changed = 0; changed < 2; changed++) {
        int pivots[200];
        matrix a = matrix_random('d', 200, 200, 1);
        matrix work = matrix_random('d', 200, 1, 0);
        assert_int_equal(getrf(SHIM, &a, pivots), 0);
        if (changed)
            matrix_set(&a, 150, 3, 0.5);
        matrix expected = matrix_copy(&a);
        getri(CPU, &expected, pivots, &work, 200);
        assert_int_equal(getri(SHIM, &a, pivots, &work, 200), 0);
        assert_int_equal(assert_ran_on_gpu().bytes_up, changed * 8 * 200 * 200);
        assert_matrix_close(&a, &expected, 1e-8);
        matrix_free(&expected);
        matrix_free(&work);
        matrix_free(&a);
    }
}

TEST(a_promise_is_believed_until_it_ends) {
    matrix a = new_matrix('A', 300);
    assert_int_equal(gpushim_promise_unchanged(a.data, a.bytes), 0);
    matrix block = matrix_block(&a, 5, 5, 200, 200);
    assert_int_equal(check_exact_product(&a, 'N'), 0);
    assert_int_equal(check_exact_product(&a, 'N') + check_exact_product(&block, 'N'), 2);
    assert_int_equal(gpushim_end_promise(a.data), 0);
    assert_int_equal(gpushim_end_promise(a.data), -1);
    matrix_set(&a, 77, 78, -1);
    assert_int_equal(gpushim_promise_unchanged(a.data, a.bytes), 0);
    assert_int_equal(check_exact_product(&a, 'N'), 0);

    gpushim_set_option("cache", "verify"); /* which believes no one */
    for (int round = 0; round < 4; round++)
        check_exact_product(&a, 'N');
    matrix_set(&a, 78, 77, -1);
    assert_int_equal(check_exact_product(&a, 'N'), 0);
    assert_int_equal(gpushim_end_promise(a.data), 0);
    matrix_free(&a);
}

TEST(off_and_release_leave_nothing_to_reuse) {
    matrix a = new_matrix('A', 300);
    make_resident(&a);
    assert_int_equal(gpushim_release_memory(), 0);
    assert_int_equal(check_exact_product(&a, 'N'), 0);
    assert_int_equal(gpushim_set_option("GPUSHIM_CACHE", " Off"), 0);
    for (int round = 0; round < 4; round++)
        assert_int_equal(check_exact_product(&a, 'N'), 0);
    assert_ran_on_gpu();
    matrix_free(&a);
}

TEST(the_copy_used_longest_ago_makes_room) {
    gpushim_set_option("memory", "1900K");
    matrix a[] = {new_matrix('A', 300), new_matrix('A', 300), new_matrix('A', 300)};
    make_resident(&a[0]);
    make_resident(&a[1]);
    assert_int_equal(check_exact_product(&a[0], 'N'), 1);
    make_resident(&a[2]);
    assert_int_equal(check_exact_product(&a[0], 'N'), 1);
    assert_int_equal(check_exact_product(&a[1], 'N'), 0);
    for (size_t i = 0; i < COUNT(a); i++)
        matrix_free(&a[i]);
}

/* auto goes by measured times, and ThreadSanitizer slows our side but not the CPU library. */
static bool a_bet_can_pay(void) {
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return tracking_works();
#endif
}

TEST(auto_uploads_a_matrix_only_once_it_has_repeated_unchanged) {
    gpushim_set_option("mode", "auto");
    gpushim_set_option("startup", "wait");
    matrix a = new_matrix('A', 2500);
    for (int round = 0; round < 6; round++) {
        fill_with_whole_numbers(&a);
        check_exact_product(&a, 'N');
        assert_ran_on_cpu("copy_bound");
    }
    if (!a_bet_can_pay())
        skip();
    int calls = 0;
    while (check_exact_product(&a, 'N') == 0)
        assert_true(++calls < 200);
    assert_true(calls > 1);
    matrix_set(&a, 1234, 1235, -1);
    check_exact_product(&a, 'N');
    assert_ran_on_cpu("matrix_changed");
    matrix_free(&a);
}

TEST(writes_between_a_blocks_columns_leave_it_to_the_hash) {
    matrix a = new_matrix('A', 300);
    matrix top = matrix_block(&a, 0, 0, 150, 300);
    int hits = 0;
    for (int call = 0; call < 20; call++) {
        matrix_set(&a, 200, 100, call);
        hits += check_exact_product(&top, 'N');
    }
    assert_in_range(hits, 16, 18);
    matrix_free(&a);
}

TEST(auto_stops_betting_on_a_matrix_that_changes_soon_after_each_bet) {
    gpushim_set_option("mode", "auto");
    gpushim_set_option("startup", "wait");
    matrix a = new_matrix('A', 2500);
    check_exact_product(&a, 'N');
    if (!a_bet_can_pay())
        skip();
    int calls = 0;
    while (check_exact_product(&a, 'N') == 0)
        assert_true(++calls < 200);
    fill_with_whole_numbers(&a);
    uint64_t before = counters_of("dgemv").gpu_calls;
    for (int call = 0; call < calls + 8; call++)
        check_exact_product(&a, 'N');
    assert_int_equal(counters_of("dgemv").gpu_calls, before);
    matrix_free(&a);
}

static void multiply_in_child(long address) {
    const matrix *a = (const matrix *)address;
    matrix_set(a, 100, 101, -1);
    assert_int_equal(check_exact_product(a, 'N'), 0);
    _exit(0);
}

TEST(a_forked_child_leaves_the_parents_watch_alone) {
    matrix a = new_matrix('A', 300);
    make_resident(&a);
    assert_int_equal(run_in_child(multiply_in_child, (long)&a), 0);
    assert_int_equal(check_exact_product(&a, 'N'), 1);
    matrix_set(&a, 100, 101, -1);
    assert_int_equal(check_exact_product(&a, 'N'), 0);
    matrix_free(&a);
}

TEST(bad_arguments_to_our_own_functions_change_nothing) {
    gpushim_counters counters;
    assert_int_equal(gpushim_set_option("mode", "fast"), -1);
    assert_int_equal(gpushim_set_option("speed", "gpu"), -1);
    assert_int_equal(gpushim_set_option(NULL, NULL), -1);
    assert_int_equal(gpushim_get_counters("dgemmm", &counters), -1);
    assert_int_equal(gpushim_get_counters("dgemm", NULL), -1);
    assert_int_equal(gpushim_promise_unchanged(&counters, SIZE_MAX), -1);
    int promises = 0;
    while (gpushim_promise_unchanged(&counters, 1) == 0)
        promises++;
    assert_int_equal(promises, 256);
    assert_int_equal(gpushim_end_promise(&counters), 0);
    assert_int_equal(strspn(gpushim_version(), "0123456789."), strlen(gpushim_version()));

    uint64_t before = counters_of(" DGEMV ").gpu_calls;
    matrix a = new_matrix('A', 3);
    check_exact_product(&a, 'N');
    assert_int_equal(counters_of("dgemv").gpu_calls, before + 1);
    matrix_free(&a);
}

int main(void) {
    start_tracing("gpu");
    /* One core on each side keeps the routes in auto mode far from a tie, on any machine and under load. */
    setenv("GPUSHIM_THREADS", "1", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_matrix_its_transpose_and_its_row_major_view_are_one_copy,
                                  restore_options),
        cmocka_unit_test_teardown(one_changed_element_shows_wherever_it_is, restore_options),
        cmocka_unit_test_teardown(a_block_of_a_watched_matrix_is_served_from_it, restore_options),
        cmocka_unit_test_teardown(a_watch_gives_way_to_a_matrix_within_it_once_it_is_rewritten,
                                  restore_options),
        cmocka_unit_test_teardown(a_triangle_serves_nothing_beyond_it, restore_options),
        cmocka_unit_test_teardown(two_triangles_that_take_turns_are_both_kept, restore_options),
        cmocka_unit_test_teardown(a_proof_touches_only_what_the_call_owns, restore_options),
        cmocka_unit_test_teardown(a_fixed_a_is_not_sent_again_with_each_new_b, restore_options),
        cmocka_unit_test_teardown(factors_are_not_sent_again_unless_they_were_changed, restore_options),
        cmocka_unit_test_teardown(a_promise_is_believed_until_it_ends, restore_options),
        cmocka_unit_test_teardown(off_and_release_leave_nothing_to_reuse, restore_options),
        cmocka_unit_test_teardown(the_copy_used_longest_ago_makes_room, restore_options),
        cmocka_unit_test_teardown(auto_uploads_a_matrix_only_once_it_has_repeated_unchanged, restore_options),
        cmocka_unit_test_teardown(writes_between_a_blocks_columns_leave_it_to_the_hash, restore_options),
        cmocka_unit_test_teardown(auto_stops_betting_on_a_matrix_that_changes_soon_after_each_bet,
                                  restore_options),
        cmocka_unit_test_teardown(a_forked_child_leaves_the_parents_watch_alone, restore_options),
        cmocka_unit_test_teardown(bad_arguments_to_our_own_functions_change_nothing, restore_options),
    };
    return cmocka_run_group_tests_name("cache", tests, NULL, NULL);
}
