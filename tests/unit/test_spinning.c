/* Short calls that go to the GPU only to let the CPU library's threads sleep. */
#include "policy/spinning.h"
#include "tests/support/cmocka.h"
#include "tests/support/matrix.h"

static const gs_verdict product = {GS_OFFLOAD, .times = {.cpu = 16e-3, .gpu = 1.4e-3, .copies = 1.2e-3}};
static const gs_verdict pass = {GS_STAY, GS_COPY_BOUND, .times = {.cpu = 0.15e-3, .gpu = 0.5e-3}};

/* Each step is `products` products and then `last`. Tells how often that ran on the GPU in 20 steps. */
static int diversions(int products, gs_verdict last, double step_seconds) {
    gs_spinning spinning = {0};
    int diverted = 0;
    for (int step = 1; step <= 20; step++) {
        for (int i = 0; i < products; i++)
            assert_int_equal(gs_avoid_spinning(&spinning, product, step * step_seconds).action, GS_OFFLOAD);
        diverted += gs_avoid_spinning(&spinning, last, step * step_seconds).action == GS_OFFLOAD;
    }
    return diverted;
}

TEST(a_short_call_between_long_ones_follows_them_once_it_has_been_in_their_way) {
    assert_int_equal(diversions(4, pass, 0.04), 19);
}

TEST(it_stays_if_the_threads_are_asleep_again_before_the_next_long_call) {
    assert_int_equal(diversions(4, pass, 1), 0);
}

TEST(it_stays_once_the_long_calls_have_ended) {
    for (int pause = 0; pause < 2; pause++) {
        gs_spinning spinning = {0};
        gs_avoid_spinning(&spinning, pass, 1);
        for (int i = 0; i < 4; i++)
            gs_avoid_spinning(&spinning, product, 1);
        assert_int_equal(gs_avoid_spinning(&spinning, pass, 1 + pause).action, pause ? GS_STAY : GS_OFFLOAD);
    }
}

TEST(a_trial_of_the_cpu_is_never_diverted_by_its_own_class) {
    assert_int_equal(diversions(100, (gs_verdict){GS_STAY, GS_TRIAL, .times = product.times}, 0.04), 0);
}

TEST(a_short_call_still_gets_some_trials_of_the_cpu) {
    assert_int_equal(diversions(4, (gs_verdict){GS_STAY, GS_TRIAL, .times = pass.times}, 0.04), 18);
}

TEST(diverted_calls_take_at_most_a_quarter_of_the_time_of_the_others_copies) {
    gs_spinning spinning = {0};
    double copies = 0;
    double diverted = 0;
    for (int call = 0; call < 10000; call++) {
        const double seconds = 5e-3 * (1 + random_real());
        const gs_verdict verdict = {random_real() > 0 ? GS_OFFLOAD : GS_STAY,
                                    .times = {.gpu = seconds, .copies = seconds}};
        const gs_action action = gs_avoid_spinning(&spinning, verdict, 0.01 * call).action;
        copies += verdict.action == GS_OFFLOAD ? seconds : 0;
        diverted += action != verdict.action ? seconds : 0;
        assert_true(diverted <= copies / 4);
    }
    assert_true(diverted > copies / 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_call_between_long_ones_follows_them_once_it_has_been_in_their_way),
        cmocka_unit_test(it_stays_if_the_threads_are_asleep_again_before_the_next_long_call),
        cmocka_unit_test(it_stays_once_the_long_calls_have_ended),
        cmocka_unit_test(a_trial_of_the_cpu_is_never_diverted_by_its_own_class),
        cmocka_unit_test(a_short_call_still_gets_some_trials_of_the_cpu),
        cmocka_unit_test(diverted_calls_take_at_most_a_quarter_of_the_time_of_the_others_copies),
    };
    return cmocka_run_group_tests_name("spinning", tests, NULL, NULL);
}
