/* Each CUDA call of an offload fails once in turn, on the fake alone. */
#include "tests/support/cmocka.h"
#include "tests/support/exact.h"
#include "tests/support/faults.h"
#include "tests/support/gpus.h"
#include "tests/support/lapack.h"

#include <string.h>

/* Whether the CPU took over. */
static bool solve_despite(problem *p, long nth) {
    DRIVER(fake_gpu_fail)(nth, false);
    const traced_call traced = problem_solve(p);
    DRIVER(fake_gpu_fail)(0, false);
    const bool on_cpu = strcmp(traced.route, "cpu") == 0;
    if (on_cpu && strcmp(traced.reason, "out_of_memory") != 0 && strcmp(traced.reason, "gpu_error") != 0)
        fail_msg("%s with a fault at call %ld: the reason is %s", traced.routine, nth, traced.reason);
    return on_cpu;
}

static void sweep(const fault_case *one, problem *p, bool cold) {
    if (cold)
        cool_down();
    const long calls = count_cuda_calls(p);
    const long stride = fault_stride(one, calls);
    const fake_gpu_counts before = gpu_counts();
    int on_cpu = 0;
    for (long nth = 1 + random_below((int)stride); nth <= calls; nth += stride) {
        if (cold)
            cool_down();
        on_cpu += solve_despite(p, nth);
        count_cuda_calls(p); /* which would use a half-made copy */
        /* That went to the GPU with the copy. The first would see only failures, and be dropped. */
        if (cold && one->is_resident && gpus_in_use() > 1) {
            cool_down();
            count_cuda_calls(p);
        }
    }
    assert_true(gpu_counts().failures > before.failures);
    assert_int_equal(on_cpu > 0, gpus_in_use() == 1); /* else another GPU takes over */
    assert_int_equal(gpu_counts().objects, before.objects);
    assert_int_equal(gpu_counts().pinned_bytes, before.pinned_bytes);
}

TEST(one_failure_leaves_the_right_result_a_working_gpu_and_no_leak) {
    fault_case one;
    for (int nth = 0; nth_fault_case(nth, &one); nth++) {
        if (!draws_case())
            continue;
        problem *p = problem_new(one.call);
        clear_trace();
        const uint64_t hits = counters_of(problem_routine(p)).cache_hits;
        warm_up(&one, p);
        assert_true(!one.memory || count_logged("runs in blocks") > 0);
        assert_true(!one.is_resident || one.call.family == GS_GETRF ||
                    counters_of(problem_routine(p)).cache_hits > hits);
        if (one.is_resident || wants_all_faults())
            sweep(&one, p, false);
        sweep(&one, p, true);
        cool_down();
        assert_int_equal(gpu_counts().held_bytes, 0);
        problem_free(p);
    }
}

TEST(a_failure_while_a_changed_matrix_is_replaced_leaves_no_stale_copy) {
    const fault_case one = {{GS_GEMV, 'd', 80, 80, .variant = 0}, .is_resident = true};
    problem *p = problem_new(one.call);
    warm_up(&one, p);
    cool_down();
    const long calls = count_cuda_calls(p);
    const uint64_t hits = counters_of("dgemv").cache_hits;
    for (long round = 0; round < 8 * calls; round++) {
        if (round % 7 == 6)
            problem_change(p);
        solve_despite(p, 1 + round % calls);
        count_cuda_calls(p);
    }
    assert_true(counters_of("dgemv").cache_hits > hits);
    cool_down();
    assert_int_equal(gpu_counts().held_bytes, 0);
    problem_free(p);
}

/* Last, since it drops the GPU. */
TEST(three_failed_calls_in_a_row_drop_the_gpu) {
    const fault_case one = {.call = case_of_family(GS_GEMM, 'd', 1)};
    problem *p = problem_new(one.call);
    warm_up(&one, p);
    const long last = count_cuda_calls(p);
    for (int round = 0; round < 3; round++) {
        assert_int_equal(count_dropped_gpus(), 0);
        assert_int_equal(solve_despite(p, last), gpus_in_use() == 1);
    }
    assert_string_equal(problem_solve(p).reason, gpus_in_use() == 1 ? "gpu_lost" : "none");
    assert_int_equal(count_dropped_gpus(), 1);
    WAIT_UNTIL(counts_on(0).held_bytes == 0);
    problem_free(p);
}

int main(void) {
    prepare_for_faults();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_failure_leaves_the_right_result_a_working_gpu_and_no_leak),
        cmocka_unit_test(a_failure_while_a_changed_matrix_is_replaced_leaves_no_stale_copy),
        cmocka_unit_test(three_failed_calls_in_a_row_drop_the_gpu),
    };
    return cmocka_run_group_tests_name("passing_faults", tests, NULL, NULL);
}
