/* Calls of several threads on one GPU, on the fake alone. Holding its kernels fixes what happens when. */
#include "shim/include/gpushim.h"
#include "tests/support/blas.h"
#include "tests/support/child.h"
#include "tests/support/exact.h"
#include "tests/support/faults.h"
#include "tests/support/gpus.h"

#include <stdatomic.h>
#include <sys/resource.h>

enum {
    LEAST_QUEUES = 2,
    MOST_QUEUES = 8,
    SIDE = 64,
    OPERAND_BYTES = sizeof(double[SIDE][SIDE]),
    CROWD = 400,
    BACK_OFF_SECONDS = 5
};

static const problem_case PRODUCT = {GS_GEMM, 'd', SIDE, SIDE, SIDE, .result = OVERWRITE};

/* Its operands reach the GPU, although no kernel runs. */
static background_call begin_held_call(problem_case wanted) {
    const fake_gpu_counts before = gpu_counts();
    const background_call call = begin_call(wanted);
    WAIT_UNTIL(gpu_counts().kernels > before.kernels &&
               gpu_counts().bytes_up >= before.bytes_up + OPERAND_BYTES);
    return call;
}

static int start_the_gpu(__attribute__((unused)) void **state) {
    end_call(begin_call((problem_case){GS_SYEVD, 'd', 0, SIDE, .options = "VL"}));
    return 0;
}

static int let_kernels_go(__attribute__((unused)) void **state) {
    DRIVER(fake_gpu_hold_kernels)(false);
    clear_trace();
    return gpushim_release_memory(); /* a block that grows is freed, which waits for every held kernel */
}

TEST(the_copies_of_a_few_calls_run_under_the_kernels_of_others) {
    background_call calls[MOST_QUEUES + 2];
    const long kernels = gpu_counts().kernels;
    DRIVER(fake_gpu_hold_kernels)(true);
    for (size_t i = 0; i < COUNT(calls); i++)
        calls[i] = i < LEAST_QUEUES ? begin_held_call(PRODUCT) : begin_call(PRODUCT);
    usleep(200000);
    assert_in_range(gpu_counts().kernels - kernels, LEAST_QUEUES, MOST_QUEUES);
    assert_int_equal(count_logged("gpushim: dgemm m="), 0);
    DRIVER(fake_gpu_hold_kernels)(false);
    for (size_t i = 0; i < COUNT(calls); i++)
        end_call(calls[i]);
    assert_int_equal(count_logged("route=gpu"), COUNT(calls));
}

TEST(a_lapack_driver_that_waits_for_the_gpu_holds_up_no_other_call) {
    const problem_case eigenvalues = {GS_SYEVD, 'd', 0, 2 * SIDE, .options = "VL"};
    DRIVER(fake_gpu_hold_kernels)(true);
    const background_call calls[] = {begin_held_call(eigenvalues), begin_held_call(eigenvalues)};
    DRIVER(fake_gpu_hold_kernels)(false);
    for (size_t i = 0; i < COUNT(calls); i++)
        end_call(calls[i]);
    assert_int_equal(count_logged("route=gpu"), COUNT(calls));
}

static void run_one_too_large_beside_a_held_call(__attribute__((unused)) long argument) {
    setenv("GPUSHIM_MEMORY", "4M", 1);
    start_the_gpu(NULL);
    DRIVER(fake_gpu_hold_kernels)(true);
    const background_call held = begin_held_call(PRODUCT);
    const background_call large = begin_call((problem_case){GS_SYEVD, 'd', 0, 800, .options = "NL"});
    WAIT_UNTIL(count_logged("reason=out_of_memory") == 1);
    DRIVER(fake_gpu_hold_kernels)(false);
    end_call(held);
    end_call(large);
}

TEST(a_call_that_can_never_fit_does_not_wait_for_the_gpu_to_itself) {
    assert_int_equal(run_in_child(run_one_too_large_beside_a_held_call, 0), 0);
}

static void overlap_after_a_neighbour_has_left(__attribute__((unused)) long argument) {
    start_the_gpu(NULL);
    DRIVER(fake_gpu_hold_kernels)(true);
    background_call calls[3] = {begin_held_call(PRODUCT)};
    const long kernels = gpu_counts().kernels;
    DRIVER(fake_gpu_set_memory)(1 << 20);
    calls[1] = begin_call(PRODUCT);
    WAIT_UNTIL(count_logged("too full for a further queue") > 0);
    DRIVER(fake_gpu_set_memory)(8L << 30);
    sleep(BACK_OFF_SECONDS);
    calls[2] = begin_call(PRODUCT);
    WAIT_UNTIL(gpu_counts().kernels > kernels);
    DRIVER(fake_gpu_hold_kernels)(false);
    for (size_t i = 0; i < COUNT(calls); i++)
        end_call(calls[i]);
}

TEST(a_queue_that_found_the_gpu_full_starts_later) {
    assert_int_equal(run_in_child(overlap_after_a_neighbour_has_left, 0), 0);
}

static atomic_int calling;
static atomic_long sleeps;

static long sleeps_of_this_thread(void) {
    struct rusage used;
    getrusage(RUSAGE_THREAD, &used);
    return used.ru_nvcsw;
}

static void *call_and_count_sleeps(void *p) {
    const long before = sleeps_of_this_thread();
    calling++;
    problem_call(p);
    sleeps += sleeps_of_this_thread() - before;
    return NULL;
}

/* If the end of each call woke all who wait, a caller would sleep CROWD / 2 times on average. */
TEST(a_crowd_of_callers_sleeps_until_each_has_its_turn) {
    static background_call calls[CROWD];
    for (int i = 0; i < CROWD; i++)
        calls[i].problem = problem_new(case_of_family(GS_GEMM, 'd', 1));
    DRIVER(fake_gpu_hold_kernels)(true);
    for (int i = 0; i < CROWD; i++)
        assert_int_equal(pthread_create(&calls[i].thread, NULL, call_and_count_sleeps, calls[i].problem), 0);
    WAIT_UNTIL(calling == CROWD);
    usleep(200000);
    DRIVER(fake_gpu_hold_kernels)(false);
    for (int i = 0; i < CROWD; i++)
        end_call(calls[i]);
    assert_int_equal(count_logged("route=gpu"), CROWD);
    assert_in_range(sleeps, CROWD / 2, CROWD / 8 * CROWD);
}

static void *multiply_by_own_vectors(void *shared) {
    product p = *(product *)shared;
    p.b = matrix_copy(&p.b);
    p.c = matrix_untouched('d', p.m, p.n, p.m);
    calling++;
    gemm(SHIM, &p);
    assert_true(matrix_get(&p.c, p.m - 1, p.n - 1) == 6 * p.k);
    matrix_free(&p.b);
    matrix_free(&p.c);
    return NULL;
}

/* All are planned while there is no copy. Each queue's first call may come too soon for it. */
TEST(calls_that_wait_use_a_copy_that_is_made_meanwhile) {
    background_call ahead[MOST_QUEUES];
    pthread_t callers[4 * MOST_QUEUES];
    product shared = plain_gemm('d', 300, 2, 300, 0);
    matrix_fill(&shared.a, 2);
    matrix_fill(&shared.b, 3);
    assert_int_equal(gpushim_set_option("CACHE", "auto"), 0);
    assert_int_equal(gpushim_promise_unchanged(shared.a.data, sizeof(double[300][300])), 0);
    DRIVER(fake_gpu_hold_kernels)(true);
    for (size_t i = 0; i < COUNT(ahead); i++)
        ahead[i] = i < LEAST_QUEUES ? begin_held_call(PRODUCT) : begin_call(PRODUCT);
    calling = 0;
    for (size_t i = 0; i < COUNT(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, multiply_by_own_vectors, &shared), 0);
    WAIT_UNTIL(calling == COUNT(callers));
    usleep(200000);
    DRIVER(fake_gpu_hold_kernels)(false);
    for (size_t i = 0; i < COUNT(ahead); i++)
        end_call(ahead[i]);
    for (size_t i = 0; i < COUNT(callers); i++)
        pthread_join(callers[i], NULL);
    assert_int_equal(count_logged("route=gpu"), COUNT(ahead) + COUNT(callers));
    assert_in_range(count_logged("cache_hits=1"), COUNT(callers) - MOST_QUEUES, COUNT(callers) - 1);
    gpushim_end_promise(shared.a.data);
    assert_int_equal(gpushim_set_option("CACHE", "off"), 0);
    product_free(&shared);
}

int main(void) {
    start_tracing("cpu");
    setenv("GPUSHIM_ROUTE", "gemm=gpu,syevd=gpu", 1);
    setenv("GPUSHIM_CACHE", "off", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* cmocka cannot unwind another thread */
    const struct CMUnitTest before_the_start[] = {
        cmocka_unit_test(a_call_that_can_never_fit_does_not_wait_for_the_gpu_to_itself),
        cmocka_unit_test(a_queue_that_found_the_gpu_full_starts_later),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_copies_of_a_few_calls_run_under_the_kernels_of_others, let_kernels_go),
        cmocka_unit_test_setup(a_lapack_driver_that_waits_for_the_gpu_holds_up_no_other_call, let_kernels_go),
        cmocka_unit_test_setup(a_crowd_of_callers_sleeps_until_each_has_its_turn, let_kernels_go),
        cmocka_unit_test_setup(calls_that_wait_use_a_copy_that_is_made_meanwhile, let_kernels_go),
    };
    const int failed = cmocka_run_group_tests_name("queues in children", before_the_start, NULL, NULL);
    return failed + cmocka_run_group_tests_name("queues", tests, start_the_gpu, NULL);
}
