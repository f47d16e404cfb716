/* How much GPU memory is taken, and how often, on the fake alone. The parent never starts CUDA. */
#include "tests/support/child.h"
#include "tests/support/faults.h"
#include "tests/support/lapack.h"

enum { LIMIT = 5 << 20 };

static void solve_once(problem_case wanted, const char *reason) {
    assert_string_equal(solve_new(wanted).reason, reason);
}

static void run_short_of_memory(long limited_by_option) {
    const problem_case fitting = {GS_GEMM, 'd', 740, 740, 8, .result = OVERWRITE};
    clear_trace();
    if (limited_by_option)
        lapack_set_option("memory", "5M");
    solve_once(fitting, "none");
    if (!limited_by_option)
        DRIVER(fake_gpu_set_memory)(LIMIT + gpu_counts().overhead_bytes);
    solve_once((problem_case){GS_GEMM, 'd', 900, 800, 4, .result = UPDATE}, "none");
    assert_int_equal(count_logged("does not fit in GPU memory"), 1);
    solve_once((problem_case){GS_GETRF, 'd', 90000, .n = 8}, "out_of_memory");
    /* This fits only if the pool gives up its larger block. */
    solve_once((problem_case){GS_GETRF, 'd', 34000, .n = 8}, "none");
    solve_once(fitting, "none");
    assert_true(gpu_counts().peak_bytes <= LIMIT);
}

TEST(a_call_that_does_not_fit_is_tiled_or_runs_on_the_cpu) {
    assert_int_equal(run_in_child(run_short_of_memory, false), 0);
    assert_int_equal(run_in_child(run_short_of_memory, true), 0);
}

static void start_beside_a_neighbour(long bytes_left) {
    const problem_case large = {GS_GETRF, 'd', 34000, .n = 8};
    DRIVER(fake_gpu_set_memory)(bytes_left);
    solve_once(large, "out_of_memory");
    DRIVER(fake_gpu_set_memory)(1L << 30);
    solve_once(large, "none");
}

TEST(a_share_of_the_memory_grows_when_a_neighbour_leaves) {
    assert_int_equal(run_in_child(start_beside_a_neighbour, 1 << 20), 0);
}

/* In mode gpu, so that the CPU library's inner calls come back to the shim. */
static void overfill_every_lapack_family(long scale) {
    lapack_set_option("memory", "4K");
    for (gs_family_id id = GS_GETRF; id <= GS_GEEVX; id++) {
        problem *p = problem_new(case_of_family(id, 'd', (int)scale));
        lapack_set_option("mode", "gpu");
        problem_call(p);
        lapack_set_option("mode", "cpu");
        assert_ran_on_cpu("out_of_memory");
        problem_check(p);
        problem_free(p);
    }
    assert_true(gpu_counts().peak_bytes <= 4 << 10);
}

TEST(lapack_of_which_no_block_fits_runs_in_the_cpu_library) {
    assert_int_equal(run_in_child(overfill_every_lapack_family, 6), 0);
}

static void repeat_everything(long rounds) {
    problem *problems[GS_FAMILY_COUNT];
    for (gs_family_id id = 0; id < GS_FAMILY_COUNT; id++)
        problems[id] = problem_new(case_of_family(id, 'd', id == GS_GETRF || id == GS_GETRI ? 6 : 2));
    fake_gpu_counts settled = {0};
    for (long round = 0; round < rounds; round++) {
        for (gs_family_id id = 0; id < GS_FAMILY_COUNT; id++) {
            problem_route_to_gpu(problems[id]);
            count_cuda_calls(problems[id]);
        }
        settled =
            round == 2 ? gpu_counts() : settled; /* by then, the results that are kept have their blocks */
    }
    assert_int_equal(gpu_counts().allocations, settled.allocations);
    assert_int_equal(gpu_counts().objects, settled.objects);
    assert_in_range(gpu_counts().pinned_bytes, 1, 128 << 20);
    for (gs_family_id id = 0; id < GS_FAMILY_COUNT; id++)
        problem_free(problems[id]);
}

TEST(nothing_is_made_twice) {
    assert_int_equal(run_in_child(repeat_everything, 9), 0);
}

int main(void) {
    prepare_for_faults();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_does_not_fit_is_tiled_or_runs_on_the_cpu),
        cmocka_unit_test(a_share_of_the_memory_grows_when_a_neighbour_leaves),
        cmocka_unit_test(lapack_of_which_no_block_fits_runs_in_the_cpu_library),
        cmocka_unit_test(nothing_is_made_twice),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
