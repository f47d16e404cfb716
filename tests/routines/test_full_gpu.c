/* Another process takes the GPU's memory, before and during a run. The parent never starts CUDA. */
#include "shim/include/gpushim.h"
#include "tests/support/child.h"
#include "tests/support/hog.h"
#include "tests/support/lapack.h"
#include "tests/support/problem.h"

#include <cuda.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* In MiB on a real GPU, and in KiB on the fake. */
enum { TOO_LITTLE_FOR_A_CONTEXT = 100, A_LITTLE = 256, MORE_THAN_THAT = 300, ENOUGH_TO_START = 3072 };
static size_t unit;

enum { MOST_PROBLEMS = 12, NAP_MICROSECONDS = 20000, MOST_NAPS = 500 };

typedef struct {
    int gpu, out_of_memory, other;
} tally;

static problem *problems[MOST_PROBLEMS];
static int problem_count;

static void add_problem(problem_case wanted) {
    assert_true(problem_count < MOST_PROBLEMS);
    problems[problem_count++] = problem_new(wanted);
}

static void free_problems(void) {
    while (problem_count > 0)
        problem_free(problems[--problem_count]);
}

static void add_family(gs_family_id family, char precision) {
    add_problem(case_of_family(family, precision, gpu_is_fake() ? 3 : 12));
}

static void leave(size_t units) {
    printf("  the neighbour leaves %.1f MiB\n", (double)hog_leave(units * unit) / (1 << 20));
    usleep(2 * NAP_MICROSECONDS); /* longer than gpushim trusts its last look at the free memory */
}

/* Whether it ran on the GPU. */
static bool solve(problem *p, tally *routes) {
    problem_route_to_gpu(p);
    const traced_call traced = problem_solve(p);
    const bool on_gpu = strcmp(traced.route, "gpu") == 0;
    if (on_gpu)
        routes->gpu++;
    else if (strcmp(traced.reason, "out_of_memory") == 0)
        routes->out_of_memory++;
    else if (routes->other++ < MOST_PROBLEMS)
        printf("  %s ran on the CPU: %s\n", traced.routine, traced.reason);
    return on_gpu;
}

static void report(const char *when, tally routes) {
    printf("  %s: %d calls on the GPU, %d out of memory, %d other\n", when, routes.gpu, routes.out_of_memory,
           routes.other);
    print_logged("failed with status");
    assert_int_equal(count_logged("the GPU failed"), 0);
    clear_trace();
}

/* More often than it takes errors to drop a GPU. Small calls may find a gap, so one is added that cannot. */
static tally solve_all_on_a_full_gpu(void) {
    tally routes = {0};
    add_problem((problem_case){GS_SYTRS, 'd', 0, 16, gpu_is_fake() ? 20000 : 200000, .options = "L"});
    for (int i = 0; i < 4 * problem_count; i++)
        solve(problems[i / 4], &routes);
    report("while it is full", routes);
    assert_int_equal(routes.other, 0);
    assert_true(routes.out_of_memory > 0);
    return routes;
}

static void assert_gpu_is_used_again(void) {
    tally routes = {0};
    hog_release();
    for (int i = 0, naps = 0; i < problem_count && routes.other == 0; i++)
        while (!solve(problems[i], &routes) && routes.other == 0 && naps++ < MOST_NAPS)
            usleep(NAP_MICROSECONDS);
    report("once it has left", routes);
    assert_int_equal(routes.gpu, problem_count);
}

static void add_one_for_each_stage(void) {
    add_family(GS_GEMM, 'd');
    add_family(GS_GBMV, 'd');
    add_family(GS_GESV, 'd');
}

static void start_without_room_for_a_context(void) {
    add_one_for_each_stage();
    leave(TOO_LITTLE_FOR_A_CONTEXT);
    assert_int_equal(solve_all_on_a_full_gpu().gpu, 0);
    assert_gpu_is_used_again();
}

static void start_without_room_for_handles(void) {
    CUcontext context = NULL;
    assert_int_equal(DRIVER(cuInit)(0), CUDA_SUCCESS);
    assert_int_equal(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0), CUDA_SUCCESS);
    add_one_for_each_stage();
    leave(0);
    solve_all_on_a_full_gpu();
    assert_gpu_is_used_again();
}

/* Leaves blocks in the pool, so that calls get as far as kernels that have never been loaded. */
static void fill_the_pool(void) {
    tally routes = {0};
    problem *p = problem_new((problem_case){GS_GEMM, 'd', 400, 400, 400, .result = UPDATE});
    assert_int_equal(gpushim_release_memory(), 0);
    assert_true(solve(p, &routes));
    problem_free(p);
}

static void lose_the_memory_between_calls(void) {
    add_family(GS_SYRK, 'z');
    add_one_for_each_stage();
    fill_the_pool();
    leave(0);
    solve_all_on_a_full_gpu();
    assert_gpu_is_used_again();

    free_problems();
    add_family(GS_POTRF, 'c');
    add_family(GS_TRSM, 's');
    add_family(GS_GEQRF, 'd');
    add_family(GS_SYEVD, 'd');
    add_family(GS_GETRF_BATCH, 'z');
    fill_the_pool();
    leave(0);
    solve_all_on_a_full_gpu();
    assert_gpu_is_used_again();
}

/* The solve has room for its right-hand sides, but not for the solution beside them. */
static void run_in_what_is_left(void) {
    const double elements = MORE_THAN_THAT * (double)unit / (double)element_size('z');
    tally routes = {0};
    add_problem((problem_case){GS_GEMM, 'z', (int)sqrt(elements), (int)sqrt(elements), 16, .result = UPDATE});
    add_problem((problem_case){GS_SYTRS, 'z', 0, 32, (int)(elements / 2 / 32), .options = "L"});
    leave(ENOUGH_TO_START);
    char limit[32];
    snprintf(limit, sizeof limit, "%zuK", A_LITTLE * unit * 3 / 4 >> 10);
    lapack_set_option("memory", limit);
    problem_route_to_gpu(problems[0]);
    problem_call(problems[0]); /* cuBLAS loads its kernels while there is room for them */
    assert_ran_on_gpu();
    lapack_set_option("memory", NULL);
    clear_trace();

    leave(A_LITTLE);
    const bool on_gpu[] = {solve(problems[0], &routes), solve(problems[1], &routes)};
    const int in_blocks = count_logged("runs in blocks");
    print_logged("runs in blocks");
    report("in what is left", routes);
    assert_true(on_gpu[0] && in_blocks > 0);
    assert_true(!on_gpu[1] && routes.out_of_memory == 1);

    hog_release();
    assert_true(solve(problems[0], &routes) && solve(problems[1], &routes));
    assert_int_equal(count_logged("runs in blocks"), 0);
    puts("  once it has left: both ran whole on the GPU");
}

static atomic_int calls_made;
static atomic_bool neighbour_is_done, has_been_felt;

static void await_calls(int count) {
    for (const int enough = calls_made + count; calls_made < enough;)
        usleep(200);
}

/* A failure just before the memory comes back looks like any other, so some calls pass between two grabs. */
static void *grab_and_free(void *unused) {
    static const size_t left[] = {0, 4, 0, 16, 0, 64};
    for (size_t round = 0; round < (has_been_felt ? 2 : 10) * COUNT(left); round++) {
        await_calls(problem_count);
        hog_leave(left[round % COUNT(left)] * unit);
        usleep(2 * NAP_MICROSECONDS);
        hog_leave(ENOUGH_TO_START * unit);
    }
    neighbour_is_done = true;
    return unused;
}

static void lose_the_memory_during_calls(void) {
    tally routes = {0};
    add_one_for_each_stage();
    add_problem((problem_case){GS_GEMM, 'd', 700, 600, 8, .result = UPDATE}); /* in place, in several tiles */
    add_family(GS_TRSM, 'z');
    leave(ENOUGH_TO_START);
    for (int i = 0; i < problem_count; i++)
        assert_true(solve(problems[i], &routes));
    pthread_t neighbour;
    assert_int_equal(pthread_create(&neighbour, NULL, grab_and_free, NULL), 0);
    for (; !neighbour_is_done; calls_made++) {
        if (random_below(3) == 0)
            assert_int_equal(gpushim_release_memory(), 0);
        solve(problems[calls_made % problem_count], &routes);
        has_been_felt = routes.out_of_memory > 0;
    }
    pthread_join(neighbour, NULL);
    assert_int_equal(routes.other, count_logged("reason=gpu_error"));
    report("while it comes and goes", routes);
    assert_true(routes.out_of_memory > 0 && routes.gpu > problem_count);
    assert_gpu_is_used_again();
}

static void run_case(long body) {
    ((void (*)(void))body)();
    free_problems();
}

static void check_in_child(void (*body)(void)) {
    clear_trace();
    hog_release();
    assert_int_equal(run_in_child(run_case, (long)body), 0);
}

TEST(a_gpu_too_full_for_a_context_is_used_once_there_is_room) {
    check_in_child(start_without_room_for_a_context);
}

TEST(so_is_one_too_full_for_handles) {
    check_in_child(start_without_room_for_handles);
}

TEST(memory_taken_between_calls_does_not_lose_the_gpu) {
    check_in_child(lose_the_memory_between_calls);
}

TEST(in_little_memory_level_3_runs_in_blocks_and_sytrs_on_the_cpu) {
    check_in_child(run_in_what_is_left);
}

TEST(memory_taken_and_freed_during_calls_does_not_lose_the_gpu) {
    check_in_child(lose_the_memory_during_calls);
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    hog_start();
    unit = gpu_is_fake() ? 1 << 10 : 1 << 20;
    start_tracing("cpu");
    setenv("FAKE_GPU_LAZY_KERNELS", "1", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_too_full_for_a_context_is_used_once_there_is_room),
        cmocka_unit_test(so_is_one_too_full_for_handles),
        cmocka_unit_test(memory_taken_between_calls_does_not_lose_the_gpu),
        cmocka_unit_test(in_little_memory_level_3_runs_in_blocks_and_sytrs_on_the_cpu),
        cmocka_unit_test(memory_taken_and_freed_during_calls_does_not_lose_the_gpu),
    };
    return cmocka_run_group_tests_name("full_gpu", tests, NULL, NULL);
}
