/* The bet on a repeated matrix, played out against simulated programs. */
#include "policy/reuse.h"
#include "tests/support/cmocka.h"

static const gs_rule automatic = {.may_reuse = true};
static const double BYTES = 512e6;

static gs_machine data_centre(void) {
    return gs_machine_prior(16, 16, gs_gpu_prior(9, 0, 132, 1.98e9, 2, 3e12), 55e9);
}

/* The number of the call that places the bet, or 0 if none of many does. */
static int call_of_bet(gs_work work, gs_reuse_history past) {
    gs_machine machine = data_centre();
    for (int call = 1; call < 5000; call++, past.repeats++) {
        gs_reuse reuse = gs_plan_reuse(&automatic, &machine, &work, &past);
        if (reuse.bet)
            return call;
        past.missed_seconds += reuse.missed_seconds;
    }
    return 0;
}

static gs_work gemv(void) {
    return (gs_work){GS_STREAMING, GS_D, BYTES / 4, 8000, BYTES + 64e3, 64e3, .cpu_seconds = 7e-3};
}

static gs_reuse_history matrix_with(gs_proof best, int lost_bets) {
    return (gs_reuse_history){.bytes = BYTES, .best = best, .can_hash = true, .lost_bets = lost_bets};
}

TEST(a_watch_waits_for_its_stake_and_a_promise_only_for_the_upload) {
    assert_in_range(call_of_bet(gemv(), matrix_with(GS_WATCHED, 0)), 5, 20);
    assert_in_range(call_of_bet(gemv(), matrix_with(GS_PROMISED, 0)), 1, 3);
}

TEST(each_lost_bet_makes_the_next_wait_far_longer) {
    assert_in_range(call_of_bet(gemv(), matrix_with(GS_WATCHED, 1)), 100, 400);
    assert_in_range(call_of_bet(gemv(), matrix_with(GS_WATCHED, 2)), 2000, 4999);
}

/* As the activations of a neural network are, whose addresses change too often for a lost bet to warn. */
TEST(a_small_matrix_that_is_used_twice_is_not_watched) {
    gs_work work = {GS_PRODUCT, GS_D, 8e7, 200, 1.66e6, 1.6e6, .cpu_seconds = 5e-3};
    work.gpu_factor[false] = 5;
    work.gpu_factor[true] = 2;
    gs_reuse_history past = matrix_with(GS_WATCHED, 0);
    past.bytes = 1.25e6;
    assert_in_range(call_of_bet(work, past), 4, 50);
}

TEST(a_hash_is_worth_it_only_against_a_slow_cpu_routine) {
    gs_work band = gemv();
    band.cpu_seconds = 130e-3;
    assert_int_equal(call_of_bet(gemv(), matrix_with(GS_HASHED, 0)), 0);
    gs_work on_a_slow_host = gemv();
    on_a_slow_host.cpu_seconds = 20e-3;
    assert_int_equal(call_of_bet(on_a_slow_host, matrix_with(GS_HASHED, 0)), 0);
    assert_in_range(call_of_bet(band, matrix_with(GS_HASHED, 0)), 2, 3);
}

TEST(a_matrix_that_has_not_repeated_is_not_kept) {
    gs_machine machine = data_centre();
    gs_work work = gemv();
    gs_reuse_history past = matrix_with(GS_WATCHED, 0);
    assert_int_equal(gs_plan_reuse(&(gs_rule){.mode = GS_MODE_GPU}, &machine, &work, &past).keep,
                     GS_NO_PROOF);
}

TEST(an_upload_that_hides_behind_its_kernel_is_not_replaced_by_a_hash) {
    gs_machine machine = data_centre();
    gs_work work = {GS_PRODUCT, GS_D, 1e13, 16000, 2 * BYTES, BYTES, .cpu_seconds = 0};
    gs_reuse_history past = matrix_with(GS_HASHED, 0);
    past.resident = GS_HASHED;
    past.repeats = 9;
    assert_int_equal(gs_plan_reuse(&automatic, &machine, &work, &past).keep, GS_NO_PROOF);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_watch_waits_for_its_stake_and_a_promise_only_for_the_upload),
        cmocka_unit_test(each_lost_bet_makes_the_next_wait_far_longer),
        cmocka_unit_test(a_small_matrix_that_is_used_twice_is_not_watched),
        cmocka_unit_test(a_hash_is_worth_it_only_against_a_slow_cpu_routine),
        cmocka_unit_test(a_matrix_that_has_not_repeated_is_not_kept),
        cmocka_unit_test(an_upload_that_hides_behind_its_kernel_is_not_replaced_by_a_hash),
    };
    return cmocka_run_group_tests_name("reuse", tests, NULL, NULL);
}
