/* Calls from many threads, and the state of the calling thread. */
#include "tests/support/blas.h"
#include "tests/support/child.h"
#include "tests/support/route.h"

#include <dirent.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>

enum { THREADS = 16, ROUNDS = 12, LARGE_EVERY = 4 };

/* Small integers multiply exactly, so the check needs no CPU library and no tolerance. */
static bool multiplies_exactly(int n, int factor) {
    product p = plain_gemm('d', n, n, 8, 1);
    matrix_fill(&p.a, factor);
    matrix_fill(&p.b, 2);
    matrix_fill(&p.c, 1);
    gemm(SHIM, &p);
    bool exact = true;
    for (int i = 0; i < n * n; i++)
        exact = exact && ((double *)p.c.data)[i] == 16 * factor + 1;
    product_free(&p);
    return exact;
}

static void *mix_calls(void *number) {
    bool exact = true;
    for (int round = 0; round < ROUNDS; round++)
        exact =
            multiplies_exactly(round % LARGE_EVERY == 0 ? 640 : 6, (int)(intptr_t)number + round) && exact;
    return exact ? number : NULL;
}

TEST(sixteen_threads_mix_large_and_small_calls) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mix_calls, (void *)(i + 1)), 0);
    for (int i = 0; i < THREADS; i++) {
        void *exact = NULL;
        pthread_join(threads[i], &exact);
        assert_non_null(exact);
    }
    assert_int_equal(count_logged("route=gpu"), THREADS * ROUNDS / LARGE_EVERY);
    assert_int_equal(count_logged("reason=below_threshold"), THREADS * (ROUNDS - ROUNDS / LARGE_EVERY));
}

static product shared;

static void *multiply_shared(void *unused) {
    product p = shared;
    p.c = matrix_untouched('d', p.m, p.n, p.m);
    bool exact = true;
    for (int round = 0; round < ROUNDS; round++) {
        gemm(SHIM, &p);
        exact = exact && matrix_get(&p.c, round, round) == 6 * p.k;
    }
    matrix_free(&p.c);
    return exact ? &shared : unused;
}

TEST(threads_share_the_copy_of_one_matrix) {
    shared = plain_gemm('d', 300, 20, 300, 0);
    matrix_fill(&shared.a, 2);
    matrix_fill(&shared.b, 3);
    assert_non_null(multiply_shared(NULL)); /* no call waits for a hashed copy that is still on its way */
    int before = count_logged("cache_hits=2");
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, multiply_shared, NULL), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *exact = NULL;
        pthread_join(threads[i], &exact);
        assert_non_null(exact);
    }
    assert_int_equal(count_logged("cache_hits=2") - before, COUNT(threads) * ROUNDS);
    product_free(&shared);
}

static atomic_bool stop;

static void *keep_calling(void *unused) {
    while (!stop)
        assert_true(multiplies_exactly(640, 3));
    return unused;
}

static void compute_in_child(long unused) {
    (void)unused;
    assert_true(multiplies_exactly(640, 5));
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    _exit(0); /* their own exit handlers object to threads that the fork left behind */
#endif
}

TEST(a_child_forked_during_another_threads_call_computes_on_the_cpu) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_calling, NULL), 0);
    for (int round = 0; round < 10; round++) {
        usleep(3000);
        assert_int_equal(run_in_child(compute_in_child, 0), 0);
    }
    stop = true;
    pthread_join(thread, NULL);
    assert_int_equal(count_logged("reason=forked"), 10);
    assert_true(multiplies_exactly(640, 7));
    assert_ran_on_gpu();
}

static int open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

TEST(a_call_leaves_the_threads_state_alone) {
    product p = plain_gemm('d', 640, 640, 8, 0);
    sigset_t masks[2];
    cpu_set_t affinities[2];
    memset(masks, 0, sizeof masks);
    int descriptors = open_descriptors();
    pthread_sigmask(SIG_BLOCK, NULL, &masks[0]);
    sched_getaffinity(0, sizeof affinities[0], &affinities[0]);
    feclearexcept(FE_ALL_EXCEPT);
    int traps = feenableexcept(FE_ALL_EXCEPT) < 0 ? 0 : FE_ALL_EXCEPT;
    errno = EDOM;
    gemm(SHIM, &p);
    int error = errno;
    int raised = fetestexcept(FE_ALL_EXCEPT);
    assert_int_equal(fedisableexcept(FE_ALL_EXCEPT), traps);
    assert_ran_on_gpu();
    assert_int_equal(error, EDOM);
    assert_int_equal(raised, 0);
    pthread_sigmask(SIG_BLOCK, NULL, &masks[1]);
    sched_getaffinity(0, sizeof affinities[1], &affinities[1]);
    assert_memory_equal(&masks[0], &masks[1], sizeof masks[0]);
    assert_true(CPU_EQUAL(&affinities[0], &affinities[1]));
    assert_int_equal(open_descriptors(), descriptors);
    product_free(&p);
}

TEST(directed_rounding_stays_on_the_cpu) {
    fesetround(FE_UPWARD);
    bool exact = multiplies_exactly(640, 1);
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    assert_true(exact);
    assert_ran_on_cpu("rounding_mode");
}

static atomic_int ticks;

static void tick(int signal) {
    (void)signal;
    ticks++;
}

TEST(signals_do_not_disturb_a_call) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int round = 0; round < 5; round++)
        assert_true(multiplies_exactly(640, round));
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    assert_ran_on_gpu();
    assert_true(ticks > 0);
}

static void *call_while_cancelled(void *call) {
    pthread_cancel(pthread_self());
    gemm(SHIM, call);
    return call;
}

TEST(a_call_is_no_cancellation_point) {
    product p = plain_gemm('d', 640, 640, 8, 0);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, call_while_cancelled, &p), 0);
    pthread_join(thread, &result);
    assert_ptr_equal(result, &p);
    assert_ran_on_gpu();
    product_free(&p);
}

int main(void) {
    start_tracing("auto");
    setenv("GPUSHIM_MIN_FLOPS", "1e6", 1);
    setenv("GPUSHIM_THREADS", "4", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1); /* its pool does not survive a fork in the middle of a call */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_threads_mix_large_and_small_calls),
        cmocka_unit_test(threads_share_the_copy_of_one_matrix),
        cmocka_unit_test(a_child_forked_during_another_threads_call_computes_on_the_cpu),
        cmocka_unit_test(a_call_leaves_the_threads_state_alone),
        cmocka_unit_test(directed_rounding_stays_on_the_cpu),
        cmocka_unit_test(signals_do_not_disturb_a_call),
        cmocka_unit_test(a_call_is_no_cancellation_point),
    };
    return cmocka_run_group_tests_name("threads", tests, NULL, NULL);
}
