/* A signal handler jumps, forks or exits at moments spread over a call. Each scene has a process of its own.
 * The calls are made by name, since a jump out of the helpers' dlsym would be the test's own fault. */
#include "tests/support/child.h"
#include "tests/support/gpus.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

typedef const void *ref;
void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, void *, ref, size_t, size_t);
void dpotrf_(ref, ref, void *, ref, int *, size_t);

enum { MOMENTS = 10, N = 800, LONG_DEPTH = 1600, RIVALS = 6, EXITED_IN_HANDLER = 42 };

/* The result is in several pieces, and replaces an input. */
typedef struct {
    double a[N * LONG_DEPTH], c[N * N];
} operands;

typedef enum { PRODUCT, CHOLESKY, CHOLESKY_IN_BLOCKS, SPLIT_PRODUCT } routine;

static routine called;
static operands *interrupted, *later;

static bool factors(void) {
    return called == CHOLESKY || called == CHOLESKY_IN_BLOCKS;
}

static int depth(void) {
    return called == SPLIT_PRODUCT ? LONG_DEPTH : 32;
}

static void fill(operands *o) {
    for (int i = 0; i < N * depth(); i++)
        o->a[i] = 2;
    for (int i = 0; i < N * N; i++)
        o->c[i] = factors() ? 9 * (i % (N + 1) == 0) : 1;
}

static void call(operands *o) {
    const int n = N;
    int info = 0;
    if (factors())
        dpotrf_("L", &n, o->c, &n, &info, 1);
    else
        dgemm_("N", "T", &n, &n, &(int){depth()}, &(double){1}, o->a, &n, o->a, &n, &(double){1}, o->c, &n, 1,
               1);
}

static void check(const operands *o) {
    for (int i = 0; i < N * N; i++)
        if (!(fabs(o->c[i] - (factors() ? 3 * (i % (N + 1) == 0) : 4 * depth() + 1)) < 1e-12))
            fail_msg("element %d is %g", i, o->c[i]);
}

static long microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* Returns the call's microseconds. */
static long make_later_call(void) {
    fill(later);
    const long start = microseconds();
    call(later);
    const long taken = microseconds() - start;
    check(later);
    return taken;
}

static operands *new_operands(void) {
    return mmap(NULL, sizeof(operands), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* As if the program had freed them: any later access ends the process. */
static void seal(bool sealed) {
    mprotect(interrupted, sizeof(operands), sealed ? PROT_NONE : PROT_READ | PROT_WRITE);
}

static volatile sig_atomic_t in_call;
static timer_t timer;

/* Returns the microseconds of a call. */
static long prepare(void (*handler)(int)) {
    start_tracing("gpu");
    if (called == CHOLESKY_IN_BLOCKS)
        setenv("GPUSHIM_MEMORY", "4M", 1);
    interrupted = new_operands();
    later = new_operands();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    make_later_call();
    assert_ran_on_gpu();
    return make_later_call();
}

/* The signal repeats, so one that comes too soon is followed by another. */
static void set_timer(long delay) {
    const struct timespec time = {delay / 1000000, delay % 1000000 * 1000};
    timer_settime(timer, 0, &(struct itimerspec){time, time}, NULL);
}

static void call_with_a_signal(long whole, long moment) {
    fill(interrupted);
    set_timer(100 + whole * moment / MOMENTS);
    in_call = true;
    call(interrupted);
    in_call = false;
    set_timer(0);
}

static sigjmp_buf back;

static void jump(int signal) {
    if (in_call) {
        in_call = false;
        siglongjmp(back, signal);
    }
}

static __attribute__((noinline)) void reuse_the_stack(void) {
    volatile char junk[1 << 15];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 0x55;
}

static bool jumps_out(long whole, long moment) {
    if (sigsetjmp(back, 1) == 0) {
        call_with_a_signal(whole, moment);
        check(interrupted);
        return false;
    }
    seal(true);
    set_timer(0);
    reuse_the_stack();
    make_later_call();
    seal(false);
    return true;
}

static void jump_at_every_moment(long whole) {
    int jumps = 0;
    for (int moment = 0; moment < MOMENTS || jumps == 0; moment++)
        jumps += jumps_out(whole, moment % MOMENTS);
    assert_int_equal(count_logged("route=cpu"), 0);
    assert_true(count_logged("route=gpu") >= 2 + MOMENTS);
}

static void jump_out(long which) {
    called = (routine)which;
    jump_at_every_moment(prepare(jump));
}

TEST(after_a_jump_the_operands_are_left_alone_and_later_calls_work) {
    assert_int_equal(run_in_child(jump_out, PRODUCT), 0);
    assert_int_equal(run_in_child(jump_out, CHOLESKY), 0);
    assert_int_equal(run_in_child(jump_out, CHOLESKY_IN_BLOCKS), 0);
}

static atomic_bool rivals_stop;

static void *keep_the_gpu_busy(void *p) {
    while (!rivals_stop) {
        problem_call(p);
        problem_check(p);
    }
    return NULL;
}

static void jump_out_among_rivals(long gpus) {
    use_gpus((int)gpus);
    const long whole = prepare(jump);
    background_call rivals[RIVALS];
    for (background_call *one = rivals; one < rivals + RIVALS; one++) {
        one->problem = problem_new(case_of_family(GS_GEMM, 'd', 16));
        assert_int_equal(pthread_create(&one->thread, NULL, keep_the_gpu_busy, one->problem), 0);
    }
    jump_at_every_moment(2 * whole);
    rivals_stop = true;
    for (int i = 0; i < RIVALS; i++)
        end_call(rivals[i]);
}

TEST(a_jump_out_of_a_call_that_waits_its_turn_disturbs_no_other) {
    assert_int_equal(run_in_child(jump_out_among_rivals, 1), 0);
}

static void jump_out_of_split_call(long gpus) {
    use_gpus((int)gpus);
    jump_out(SPLIT_PRODUCT);
}

TEST(a_jump_stops_every_share_of_a_split_call) {
    assert_int_equal(run_in_child(jump_out_of_split_call, 2), 0);
}

static void raise_the_signal(void) {
    raise(SIGUSR1);
}

/* A handler that was registered before the shim's runs while that holds its locks. */
static void jump_out_of_fork(long which) {
    called = (routine)which;
    pthread_atfork(raise_the_signal, NULL, NULL);
    prepare(jump);
    const pid_t parent = getpid();
    if (sigsetjmp(back, 1) == 0) {
        in_call = true;
        fork();
    }
    if (getpid() != parent)
        _exit(0);
    assert_false(in_call);
    make_later_call();
    assert_ran_on_gpu();
}

TEST(a_jump_out_of_fork_leaves_the_gpu_in_use) {
    assert_int_equal(run_in_child(jump_out_of_fork, PRODUCT), 0);
}

static volatile pid_t forked = -1;

static void fork_and_return(int signal) {
    (void)signal;
    if (in_call) {
        in_call = false;
        forked = fork();
    }
}

static void fork_at_every_moment(long which) {
    called = (routine)which;
    const long whole = prepare(fork_and_return);
    for (int moment = 0, forks = 0; moment < MOMENTS || forks == 0; moment += 2) {
        forked = -1;
        call_with_a_signal(whole, moment % MOMENTS);
        check(interrupted);
        make_later_call();
        if (forked == 0)
            _exit(0);
        int status = 0;
        assert_true(forked < 0 || waitpid(forked, &status, 0) == forked);
        assert_int_equal(status, 0);
        forks += forked > 0;
    }
    make_later_call();
    assert_ran_on_gpu();
}

TEST(after_a_fork_both_processes_get_the_result) {
    assert_int_equal(run_in_child(fork_at_every_moment, PRODUCT), 0);
    assert_int_equal(run_in_child(fork_at_every_moment, CHOLESKY), 0);
    assert_int_equal(run_in_child(fork_at_every_moment, CHOLESKY_IN_BLOCKS), 0);
}

static void free_the_operands(void) {
    seal(true);
    usleep(20000);
}

static void leave(int signal) {
    (void)signal;
    if (in_call) {
        in_call = false;
        exit(EXITED_IN_HANDLER); // NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c)
    }
}

static void exit_at(long moment) {
    called = (routine)(moment / 3 % SPLIT_PRODUCT);
    atexit(free_the_operands);
    const long whole = prepare(leave);
    for (;; moment /= 2)
        call_with_a_signal(whole, moment);
}

TEST(an_exit_keeps_its_status_and_the_operands_are_left_alone) {
    for (long moment = 0; moment < MOMENTS; moment += 3)
        assert_int_equal(run_in_child(exit_at, moment), EXITED_IN_HANDLER);
}

int main(void) {
    setenv("OPENBLAS_NUM_THREADS", "1", 1); /* its pool does not survive a fork in the middle of a call */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_a_jump_the_operands_are_left_alone_and_later_calls_work),
        cmocka_unit_test(a_jump_out_of_a_call_that_waits_its_turn_disturbs_no_other),
        cmocka_unit_test(a_jump_stops_every_share_of_a_split_call),
        cmocka_unit_test(a_jump_out_of_fork_leaves_the_gpu_in_use),
        cmocka_unit_test(after_a_fork_both_processes_get_the_result),
        cmocka_unit_test(an_exit_keeps_its_status_and_the_operands_are_left_alone),
    };
    return cmocka_run_group_tests_name("signals", tests, NULL, NULL);
}
