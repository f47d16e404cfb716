/* Calls that come while CUDA starts in the background, on the fake GPU. The CPU is made slow by moving the
 * clock when it first writes to a result, so no case depends on the machine's speed. */
#include "tests/fake/control.h"
#include "tests/support/child.h"
#include "tests/support/exact.h"
#include "tests/support/level3.h"
#include "tests/support/route.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

enum { SHORT = 88, LONG = 1024, OPTIONS_DRAWN = 2, FAULT_CAME_LATE = 50, WAS_HALF_WRITTEN = 51 };

static const int64_t SECOND = 1000000000;
static _Atomic int64_t skipped_nanoseconds;
static _Atomic int64_t stopped_at; /* unless this is 0, the clock moves only by skipping */

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    const int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    const int64_t stopped = stopped_at;
    const int64_t nanoseconds = (stopped ? stopped : tp->tv_sec * SECOND + tp->tv_nsec) + skipped_nanoseconds;
    *tp = (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
    return status;
}

static void stop_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    stopped_at = now.tv_sec * SECOND + now.tv_nsec - skipped_nanoseconds;
}

/* The handler below interrupts only the CPU library's arithmetic, so it may call anything. */
const char *__tsan_default_options(void) { // NOLINT(bugprone-reserved-identifier)
    return "report_signal_unsafe=0";
}

static void hold_start(bool held) {
    DRIVER(fake_gpu_hold_start)(held);
}

static void await_log(const char *text, int lines) {
    while (count_logged(text) < lines)
        usleep(1000);
}

/* The first write to `pages` takes that long, and runs `event`. */
static struct {
    void *pages;
    size_t bytes;
    double seconds;
    void (*event)(void);
} trap;

static void spring_trap(int signal) {
    (void)signal;
    mprotect(trap.pages, trap.bytes, PROT_READ | PROT_WRITE);
    if (trap.event)
        trap.event();
    skipped_nanoseconds += (int64_t)(trap.seconds * 1e9);
}

static void set_trap(const matrix *result, double seconds, void (*event)(void)) {
    const size_t offset = (uintptr_t)result->data % (uintptr_t)getpagesize();
    trap = (__typeof__(trap)){result->data - offset, offset + result->bytes, seconds, event};
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = spring_trap, .sa_flags = (int)SA_RESETHAND}, NULL);
    assert_int_equal(mprotect(trap.pages, trap.bytes, PROT_READ), 0);
}

static void begin(void) {
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("GPUSHIM_CACHE", "off", 1);
    start_tracing("auto");
}

/* Has the policy learn that such a call takes `seconds`. The rounding mode keeps it from starting CUDA. */
static void teach(family f, const product *p, double seconds) {
    product lesson = *p;
    lesson.c = matrix_copy(&p->c);
    fesetround(FE_UPWARD);
    for (int i = 0; i < 2; i++) {
        set_trap(&lesson.c, seconds, NULL);
        families[f].routine(SHIM, &lesson);
    }
    fesetround(FE_TONEAREST);
    matrix_free(&lesson.c);
}

/* Case `number` sets the family, the convention, and for gemm which size is the long one. */
static product long_call(long number, family *f) {
    random_choose_sequence((int)number + 1);
    *f = (family)(number % FAMILY_COUNT);
    const long round = number / FAMILY_COUNT;
    const char precision = nth_precision(*f, random_below(4));
    const long longest = *f == GEMM ? (round + round / CONVENTION_COUNT) % 3 : has_side(*f) ? 1 : 2;
    return random_level3(*f, precision, (convention)(round % CONVENTION_COUNT),
                         2 * random_below(100) + (int)(round / CONVENTION_COUNT), longest == 0 ? LONG : SHORT,
                         longest == 1 ? LONG : SHORT, longest == 2 ? LONG : SHORT);
}

static void let_cuda_start(void) {
    hold_start(false);
    await_log("loading the kernels of", 1);
}

static traced_call run_during_start(long number, void (*in_first_subcall)(void)) {
    begin();
    family f = GEMM;
    product p = long_call(number, &f);
    teach(f, &p, 0.7);
    hold_start(true);
    set_trap(&p.c, 2, in_first_subcall);
    check_level3(f, &p);
    const traced_call call = last_call();
    const gpushim_counters counters = counters_of(call.routine);
    assert_int_equal(counters.cpu_calls + counters.gpu_calls, 3);
    assert_true(call.bytes_up <= input_bytes(f, &p));
    hold_start(false);
    product_free(&p);
    return call;
}

static void take_over(long number) {
    assert_string_equal(run_during_start(number, let_cuda_start).route, "gpu");
    assert_int_equal(count_logged("the GPU took over at"), 1);
}

TEST(the_gpu_takes_over_a_long_call_of_every_family_and_convention) {
    for (long number = 0; number < (long)FAMILY_COUNT * CONVENTION_COUNT * OPTIONS_DRAWN; number++)
        assert_int_equal(run_in_child(take_over, number), 0);
}

static void let_cuda_fail(void) {
    DRIVER(fake_gpu_fail)(1, true);
    hold_start(false);
    await_log("all calls stay on the CPU", 1);
}

static void finish_on_cpu(long number) {
    assert_string_equal(run_during_start(number, let_cuda_fail).reason, "no_gpu");
}

TEST(the_cpu_finishes_the_call_if_the_start_fails) {
    for (long number = 0; number < FAMILY_COUNT; number++)
        assert_int_equal(run_in_child(finish_on_cpu, number + (long)FAMILY_COUNT * random_below(6)), 0);
}

static long fault_at;

static void let_gpu_fail_later(void) {
    let_cuda_start();
    assert_int_equal(gpushim_release_memory(), 0); /* which waits for the warm-up */
    DRIVER(fake_gpu_fail)(fault_at, true);
}

/* The result comes down in several pieces, so a late fault leaves a part of it written. */
static void lose_gpu(long fault) {
    begin();
    fault_at = fault;
    product p = plain_gemm('s', 1000, 1000, 1024, 0);
    teach(GEMM, &p, 0.7);
    hold_start(true);
    set_trap(&p.c, 2, let_gpu_fail_later);
    check_level3(GEMM, &p);
    const traced_call call = last_call();
    product_free(&p);
    exit(strcmp(call.route, "gpu") == 0 ? FAULT_CAME_LATE : call.bytes_down > 0 ? WAS_HALF_WRITTEN : 0);
}

TEST(the_cpu_redoes_a_product_that_the_gpu_took_over_and_left_half_written) {
    int status = 0;
    long late = 512;
    for (long early = 0; status != WAS_HALF_WRITTEN;) {
        assert_true(late - early > 1);
        const long fault = (early + late) / 2;
        status = run_in_child(lose_gpu, fault);
        assert_true(status == 0 || status == FAULT_CAME_LATE || status == WAS_HALF_WRITTEN);
        *(status == 0 ? &early : &late) = fault;
    }
}

/* The start is then overdue by more than the rest of the call would take. */
static void let_time_pass(void) {
    skipped_nanoseconds += 6 * SECOND;
    trap.seconds = 0;
}

static void outlast_the_start(long unused) {
    (void)unused;
    begin();
    product p = plain_gemm('d', 128, 128, 512, 0);
    teach(GEMM, &p, 0.7);
    hold_start(true);
    set_trap(&p.c, 0, let_time_pass);
    check_level3(GEMM, &p);
    assert_ran_on_cpu("not_started");
    assert_int_equal(counters_of("dgemm").cpu_calls, 3);
    hold_start(false);
    product_free(&p);
}

TEST(the_cpu_finishes_the_call_if_the_start_is_slow) {
    assert_int_equal(run_in_child(outlast_the_start, 0), 0);
}

static void factorise(const matrix *a, double seconds) {
    int pivots[LONG];
    matrix factors = matrix_copy(a);
    set_trap(&factors, seconds, NULL);
    assert_int_equal(getrf(SHIM, &factors, pivots), 0);
    matrix_free(&factors);
}

static int allowed_cores(void) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    return CPU_COUNT(&allowed);
}

static void miss_calls(long unused) {
    (void)unused;
    begin();
    matrix a = matrix_random('c', 100, 100, 0);
    product p = plain_gemm('d', 128, 128, 128, 0);
    teach(GEMM, &p, 0.7);
    for (int i = 0; i < 3; i++)
        factorise(&a, 0.03);
    assert_ran_on_cpu("not_started");
    assert_int_equal(count_logged("using Fake GPU"), 0);
    check_level3(GEMM, &p);
    assert_ran_on_cpu("not_started");
    await_log("loading the kernels of dgemm", 1);
    await_log("loading the kernels of cgesv", 1);
    assert_int_equal(counters_of("dgemm").gpu_calls + counters_of("cgesv").gpu_calls, 0);
    matrix_free(&a);
    product_free(&p);
}

TEST(a_start_loads_the_kernels_of_all_calls_that_it_came_too_late_for) {
    if (allowed_cores() == 1) /* the product would give way to the start */
        skip();
    assert_int_equal(run_in_child(miss_calls, 0), 0);
}

static nlink_t thread_links(void) {
    struct stat tasks;
    assert_int_equal(stat("/proc/self/task", &tasks), 0);
    return tasks.st_nlink;
}

static struct {
    double seconds, pause;
    int burst; /* of calls between two pauses */
    bool starts_cuda;
    bool stalls; /* two calls in a hundred take eight times as long */
} const LOOPS[] = {
    {0.6e-3, 0, 1, true, false},     {0.6e-3, 3e-3, 1, false, false}, /* as in a small neural network */
    {0.6e-3, 10e-3, 1, false, true},                                  /* and on a busy host */
    {0.6e-3, 0.1, 1, false, false},  {5e-3, 3e-3, 1, true, false},     {5e-3, 0.1, 1, true, false},
    {0.8e-3, 20e-3, 8, true, false}, {0.8e-3, 20e-3, 1, false, false},
};

/* The product is predicted to take about 0.25 ms on the GPU. A start shows by its thread. */
static void repeat_short_call(long loop) {
    enum { MOST_CALLS = 4000 };
    begin();
    hold_start(true);
    product p = plain_gemm('d', 128, 128, 128, 0);
    const nlink_t before = thread_links();
    stop_clock();
    for (int i = 0; i < MOST_CALLS && thread_links() == before; i++) {
        set_trap(&p.c, LOOPS[loop].seconds * (LOOPS[loop].stalls && i % 100 >= 98 ? 8 : 1), NULL);
        families[GEMM].routine(SHIM, &p);
        if (i % LOOPS[loop].burst == 0)
            skipped_nanoseconds += (int64_t)(LOOPS[loop].pause * 1e9);
    }
    stopped_at = 0;
    assert_ran_on_cpu("not_started");
    assert_int_equal(thread_links() > before, LOOPS[loop].starts_cuda);
    hold_start(false);
    product_free(&p);
}

TEST(short_calls_start_cuda_only_if_they_follow_each_other_closely) {
    if (allowed_cores() == 1) /* a call would give way to the start, by a clock that stands still */
        skip();
    for (size_t loop = 0; loop < sizeof LOOPS / sizeof *LOOPS; loop++)
        assert_int_equal(run_in_child(repeat_short_call, (long)loop), 0);
}

/* Calls of a tenth of a second, none of which would wait by itself, while the start is held up. */
static void keep_calling(long unused) {
    (void)unused;
    begin();
    hold_start(true);
    matrix a = matrix_random('d', 200, 200, 0);
    for (int i = 0; i < 30; i++)
        factorise(&a, 0.1);
    assert_ran_on_cpu("not_started");
    assert_int_equal(count_logged("dgetrf waits for the start, for at most 0.") > 0, allowed_cores() == 1);
    assert_true(count_logged("dgetrf waits for the start") <= 2);
    hold_start(false);
    matrix_free(&a);
}

TEST(calls_give_way_to_a_start_only_if_it_has_no_core_and_only_for_its_usual_time) {
    cpu_set_t all;
    cpu_set_t one;
    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one,
                      &one); /* before the fork, so that it holds for a sanitizer's thread too */
    const int status = run_in_child(keep_calling, 0);
    sched_setaffinity(0, sizeof all, &all);
    assert_int_equal(status, 0);
    assert_int_equal(run_in_child(keep_calling, 0), 0);
}

/* Fault 0 is none. Any other comes in the start or in a warm-up call, and must harm no real call. */
static void start_eagerly(long fault) {
    begin();
    DRIVER(fake_gpu_fail)(fault, fault % 2);
    assert_int_equal(gpushim_set_option("startup", "eager"), 0);
    for (int naps = 0; count_logged("loading the kernels of dgesdd") == 0 && (fault == 0 || naps < 50);
         naps++)
        usleep(1000);
    assert_int_equal(gpushim_set_option("mode", "gpu"), 0);
    product p = plain_gemm('d', 40, 30, 20, 1);
    check_level3(GEMM, &p);
    product_free(&p);
    if (fault > 0)
        return;
    assert_ran_on_gpu();
    for (const char *const *name =
             (const char *const[]){"dgemm", "dtrsm", "dgesv", "dposv", "dgels", "dsyevd", NULL};
         *name; name++) {
        char line[64];
        snprintf(line, sizeof line, "loading the kernels of %s\n", *name);
        assert_int_equal(count_logged(line), 1);
    }
    assert_int_equal(count_logged("kernels stay unloaded"), 0);
}

TEST(an_eager_start_warms_up_every_kind_of_work) {
    assert_int_equal(run_in_child(start_eagerly, 0), 0);
}

TEST(a_fault_in_the_warm_up_harms_no_real_call) {
    for (long fault = 200; fault < 800; fault += 37)
        assert_int_equal(run_in_child(start_eagerly, fault), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_takes_over_a_long_call_of_every_family_and_convention),
        cmocka_unit_test(the_cpu_finishes_the_call_if_the_start_fails),
        cmocka_unit_test(the_cpu_redoes_a_product_that_the_gpu_took_over_and_left_half_written),
        cmocka_unit_test(the_cpu_finishes_the_call_if_the_start_is_slow),
        cmocka_unit_test(a_start_loads_the_kernels_of_all_calls_that_it_came_too_late_for),
        cmocka_unit_test(short_calls_start_cuda_only_if_they_follow_each_other_closely),
        cmocka_unit_test(calls_give_way_to_a_start_only_if_it_has_no_core_and_only_for_its_usual_time),
        cmocka_unit_test(an_eager_start_warms_up_every_kind_of_work),
        cmocka_unit_test(a_fault_in_the_warm_up_harms_no_real_call),
    };
    return cmocka_run_group_tests_name("start", tests, NULL, NULL);
}
