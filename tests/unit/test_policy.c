#include "policy/decide.h"
#include "tests/support/cmocka.h"
#include "tests/support/matrix.h"

#include <math.h>

static const gs_rule automatic = {.mode = GS_MODE_AUTO, .may_reuse = true};
static const gs_gpu_state running = {0};

static gs_machine data_centre(int cores) {
    return gs_machine_prior(cores, cores, gs_gpu_prior(9, 0, 132, 1.98e9, 2, 3e12), 55e9);
}

static gs_work product(gs_precision precision, double m, double n, double k) {
    double element = precision == GS_D ? 8 : 4;
    return (gs_work){GS_PRODUCT,      precision,       2 * m * n * k, k, element * (m + n) * k,
                     element * m * n, .cpu_seconds = 0};
}

static gs_verdict decide(gs_rule rule, gs_machine machine, gs_gpu_state gpu, gs_work work) {
    return gs_decide(&rule, &machine, &gpu, &work);
}

TEST(each_shape_gets_its_route_and_reason) {
    static const struct {
        double m, n, k;
        gs_reason reason;
    } cases[] = {{4, 4, 4, GS_TOO_SMALL},      {200, 200, 200, GS_TOO_SMALL}, {8000, 8000, 4, GS_COPY_BOUND},
                 {1e5, 8, 500, GS_COPY_BOUND}, {1024, 1024, 1024, GS_OK},     {8192, 8192, 8192, GS_OK}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        gs_verdict verdict =
            decide(automatic, data_centre(16), running, product(GS_D, cases[i].m, cases[i].n, cases[i].k));
        assert_int_equal(verdict.reason, cases[i].reason);
        assert_int_equal(verdict.action, cases[i].reason == GS_OK ? GS_OFFLOAD : GS_STAY);
    }
}

TEST(a_single_gemv_stays_on_any_machine) {
    for (int cores = 1; cores <= 128; cores *= 2) {
        gs_work gemv = {GS_STREAMING, GS_D, 2e10, 1e5, 8e10, 8e5, .cpu_seconds = 0};
        gs_machine machine = gs_machine_prior(cores, 16, gs_gpu_prior(9, 0, 132, 1.98e9, 2, 3e12), 400e9);
        assert_int_equal(decide(automatic, machine, running, gemv).reason, GS_COPY_BOUND);
    }
}

TEST(a_card_with_slow_fp64_gets_only_single_precision) {
    gs_machine desktop = gs_machine_prior(16, 16, gs_gpu_prior(8, 6, 46, 1.7e9, 64, 450e9), 24e9);
    assert_int_equal(decide(automatic, desktop, running, product(GS_D, 4096, 4096, 4096)).reason,
                     GS_GPU_SLOWER);
    assert_int_equal(decide(automatic, desktop, running, product(GS_S, 4096, 4096, 4096)).action, GS_OFFLOAD);
}

TEST(starting_is_bet_on_only_once_it_would_have_paid) {
    gs_work work = product(GS_D, 2048, 2048, 2048);
    gs_gpu_state cold = {.start_seconds = 0.45, .stake_seconds = gs_start_stake(1, 16), .age_seconds = 0.5};
    assert_int_equal(decide(automatic, data_centre(16), cold, work).action, GS_STAY);
    assert_int_equal(decide(automatic, data_centre(16), cold, work).reason, GS_NOT_STARTED);
    assert_int_equal(decide(automatic, data_centre(16), cold, product(GS_D, 1e4, 1e4, 1e4)).action,
                     GS_START_AND_RETRY);
    assert_int_equal(decide((gs_rule){.wait_for_start = true}, data_centre(16), cold, work).action,
                     GS_START_AND_RETRY);
    assert_int_equal(
        decide((gs_rule){.wait_for_start = true}, data_centre(16), cold, product(GS_D, 9, 9, 9)).action,
        GS_STAY);
    cold.missed_seconds = 0.16;
    assert_int_equal(decide(automatic, data_centre(16), cold, work).action, GS_STAY_AND_START);
    cold.stake_seconds = gs_start_stake(16, 1);
    assert_int_equal(decide(automatic, data_centre(16), cold, work).action, GS_STAY);
}

TEST(a_rank_on_every_core_starts_only_for_what_all_starts_and_exits_cost) {
    const gs_work work = product(GS_D, 1024, 1024, 1024);
    gs_gpu_state cold = {
        .start_seconds = 0.4, .missed_seconds = 3, .stake_seconds = gs_start_stake(16, 1), .age_seconds = 25};
    assert_int_equal(decide(automatic, data_centre(1), cold, work).action, GS_STAY);
    cold.missed_seconds = 6;
    assert_int_equal(decide(automatic, data_centre(1), cold, work).action, GS_STAY_AND_START);
}

TEST(one_product_of_order_2048_starts_nothing_on_any_number_of_cores) {
    for (int cores = 1; cores <= 128; cores *= 2) {
        const gs_gpu_state cold = {
            .start_seconds = 0.4, .stake_seconds = gs_start_stake(1, cores), .age_seconds = 1};
        assert_int_equal(decide(automatic, data_centre(cores), cold, product(GS_D, 2048, 2048, 2048)).action,
                         GS_STAY);
    }
}

TEST(an_old_process_starts_at_once_but_not_for_a_trifle) {
    const gs_gpu_state old = {
        .start_seconds = 0.45, .stake_seconds = gs_start_stake(1, 16), .age_seconds = 3600};
    assert_int_equal(decide(automatic, data_centre(16), old, product(GS_D, 3072, 3072, 3072)).action,
                     GS_STAY_AND_START);
    const gs_verdict trifle = decide(automatic, data_centre(16), old, product(GS_D, 1024, 1024, 1024));
    assert_int_equal(trifle.action, GS_STAY);
    assert_int_equal(trifle.reason, GS_NOT_STARTED);
}

TEST(a_saving_within_the_latency_counts_little_towards_a_start) {
    const double slight = gs_missed_saving(GS_PRODUCT, (gs_times){.cpu = 400e-6, .gpu = 300e-6}, 0);
    assert_true(slight > 0 && slight < 20e-6);
    assert_true(gs_missed_saving(GS_PRODUCT, (gs_times){.cpu = 40e-3, .gpu = 3e-3}, 1) > 35.9e-3);
}

/* As in a small neural network, where each would in fact take longer on the GPU. */
TEST(short_calls_count_towards_a_start_only_if_they_follow_each_other_closely) {
    for (int cpu_microseconds = 400; cpu_microseconds <= 700; cpu_microseconds += 100) {
        const gs_times times = {.cpu = 1e-6 * cpu_microseconds, .gpu = 260e-6};
        assert_true(gs_missed_saving(GS_PRODUCT, times, 3e-3) < 0);
        assert_true(gs_missed_saving(GS_PRODUCT, times, 20e-6) >= times.cpu - times.gpu - 121e-6);
    }
}

TEST(a_call_waits_for_a_start_that_is_nearly_done_and_no_longer_than_it_saves) {
    const gs_work work = product(GS_D, 2048, 2048, 2048);
    assert_int_equal(decide(automatic, data_centre(16), (gs_gpu_state){.start_seconds = 0.2}, work).action,
                     GS_STAY_AND_START);
    const gs_verdict verdict =
        decide(automatic, data_centre(16), (gs_gpu_state){.start_seconds = 0.01}, work);
    assert_int_equal(verdict.action, GS_START_AND_RETRY);
    assert_true(verdict.patience > 0.01 && verdict.patience < verdict.times.cpu);
}

TEST(calls_give_way_to_a_start_that_has_no_core_once_they_keep_coming) {
    const gs_work work = product(GS_D, 2048, 2048, 2048);
    gs_gpu_state crowded = {.start_seconds = 0.3, .missed_seconds = 0.05, .grace_seconds = 0.75};
    assert_int_equal(decide(automatic, data_centre(16), crowded, work).action, GS_STAY_AND_START);
    crowded.missed_seconds = 0.2;
    const gs_verdict verdict = decide(automatic, data_centre(16), crowded, work);
    assert_int_equal(verdict.action, GS_START_AND_RETRY);
    assert_true(verdict.patience == crowded.grace_seconds);
    crowded.grace_seconds = 0.25;
    assert_int_equal(decide(automatic, data_centre(16), crowded, work).action, GS_STAY_AND_START);
}

TEST(the_call_that_begins_the_start_gives_way_in_a_busy_program_only) {
    const gs_work work = product(GS_D, 2048, 2048, 2048);
    gs_gpu_state busy = {.start_seconds = 0.45,
                         .missed_seconds = 0.17,
                         .stake_seconds = gs_start_stake(1, 16),
                         .grace_seconds = 0.9};
    gs_gpu_state leisurely = busy;
    leisurely.missed_seconds = 0.05;
    leisurely.age_seconds = 10;
    assert_int_equal(decide(automatic, data_centre(16), busy, work).action, GS_START_AND_RETRY);
    assert_int_equal(decide(automatic, data_centre(16), leisurely, work).action, GS_STAY_AND_START);
    busy.grace_seconds = 0;
    assert_int_equal(decide(automatic, data_centre(16), busy, work).action, GS_STAY_AND_START);
}

TEST(the_prior_knows_each_generations_lanes) {
    static const int lanes[][3] = {{5, 0, 128}, {5, 2, 128}, {6, 0, 64}, {6, 1, 128}, {6, 2, 128},
                                   {7, 0, 64},  {7, 5, 64},  {8, 0, 64}, {8, 6, 128}, {12, 0, 128}};
    const double each = gs_gpu_prior(9, 0, 1, 1e9, 2, 1e12).flops[0] / 128;
    for (size_t i = 0; i < sizeof lanes / sizeof *lanes; i++)
        assert_int_equal(gs_gpu_prior(lanes[i][0], lanes[i][1], 1, 1e9, 2, 1e12).flops[0] / each,
                         lanes[i][2]);
}

TEST(a_call_waits_for_a_busy_gpu_only_if_it_still_wins) {
    gs_work work = product(GS_D, 2048, 2048, 2048);
    assert_int_equal(decide(automatic, data_centre(16), (gs_gpu_state){.queue_seconds = 0.005}, work).action,
                     GS_OFFLOAD);
    assert_int_equal(decide(automatic, data_centre(16), (gs_gpu_state){.queue_seconds = 0.5}, work).reason,
                     GS_GPU_BUSY);
}

TEST(the_fixed_rule_offloads_at_or_above_both_thresholds) {
    gs_work work = product(GS_D, 12, 12, 12); /* 3456 FLOP, one for each byte */
    gs_gpu_state cold = {.start_seconds = 1};
    gs_rule rule = {.fixed = true, .min_flops = 3456, .min_intensity = 1};
    assert_int_equal(decide(rule, data_centre(16), cold, work).action, GS_OFFLOAD);
    rule.min_flops = 3457;
    assert_int_equal(decide(rule, data_centre(16), cold, work).reason, GS_BELOW_THRESHOLD);
    rule = (gs_rule){.fixed = true, .min_intensity = 1.01};
    assert_int_equal(decide(rule, data_centre(16), cold, work).reason, GS_BELOW_THRESHOLD);
}

TEST(a_mode_outranks_everything) {
    gs_rule gpu = {.mode = GS_MODE_GPU, .fixed = true, .min_flops = 1e20};
    assert_int_equal(decide(gpu, data_centre(16), (gs_gpu_state){.start_seconds = 1, .queue_seconds = 9},
                            product(GS_D, 1, 1, 1))
                         .action,
                     GS_OFFLOAD);
    assert_int_equal(
        decide((gs_rule){.mode = GS_MODE_CPU}, data_centre(1), running, product(GS_D, 1e4, 1e4, 1e4)).reason,
        GS_MODE_IS_CPU);
}

/* So switching on a report, which opens the gates, changes no route. */
TEST(nothing_below_the_gate_is_ever_offloaded) {
    int offloaded = 0;
    for (int round = 0; round < 20000; round++) {
        gs_rule rule = {(gs_mode)random_below(3), random_below(2), pow(10, random_below(12)),
                        random_below(50),         false,           random_below(2)};
        gs_work work = product(GS_D, pow(10, 2 + 2 * random_real()), pow(10, 2 + 2 * random_real()),
                               pow(10, 2 + 2 * random_real()));
        work.kind = (gs_work_kind)random_below(GS_INVERSION + 1);
        if (decide(rule, data_centre(1 + random_below(64)), running, work).action != GS_STAY) {
            assert_true(work.flops >= gs_least_flops(&rule, work.kind));
            offloaded++;
        }
    }
    assert_in_range(offloaded, 5000, 15000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_gets_its_route_and_reason),
        cmocka_unit_test(a_single_gemv_stays_on_any_machine),
        cmocka_unit_test(a_card_with_slow_fp64_gets_only_single_precision),
        cmocka_unit_test(starting_is_bet_on_only_once_it_would_have_paid),
        cmocka_unit_test(a_rank_on_every_core_starts_only_for_what_all_starts_and_exits_cost),
        cmocka_unit_test(one_product_of_order_2048_starts_nothing_on_any_number_of_cores),
        cmocka_unit_test(an_old_process_starts_at_once_but_not_for_a_trifle),
        cmocka_unit_test(a_saving_within_the_latency_counts_little_towards_a_start),
        cmocka_unit_test(short_calls_count_towards_a_start_only_if_they_follow_each_other_closely),
        cmocka_unit_test(a_call_waits_for_a_start_that_is_nearly_done_and_no_longer_than_it_saves),
        cmocka_unit_test(calls_give_way_to_a_start_that_has_no_core_once_they_keep_coming),
        cmocka_unit_test(the_call_that_begins_the_start_gives_way_in_a_busy_program_only),
        cmocka_unit_test(the_prior_knows_each_generations_lanes),
        cmocka_unit_test(a_call_waits_for_a_busy_gpu_only_if_it_still_wins),
        cmocka_unit_test(the_fixed_rule_offloads_at_or_above_both_thresholds),
        cmocka_unit_test(a_mode_outranks_everything),
        cmocka_unit_test(nothing_below_the_gate_is_ever_offloaded),
    };
    return cmocka_run_group_tests_name("policy", tests, NULL, NULL);
}
