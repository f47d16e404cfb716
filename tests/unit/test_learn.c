/* The learning policy against simulated machines. It always starts from the priors of the first. */
#include "policy/learn.h"
#include "tests/support/cmocka.h"
#include "tests/support/matrix.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    int cores, fp64_ratio;
    double link;
} simulated;

static const simulated machines[] = {
    {"this GPU", 16, 2, 55e9}, {"slow FP64", 16, 64, 55e9}, {"PCIe 3", 16, 2, 12e9},
    {"4 cores", 4, 2, 55e9},   {"128 cores", 128, 2, 55e9},
};

static gs_machine machine_of(const simulated *m) {
    return gs_machine_prior(m->cores, m->cores < 16 ? m->cores : 16,
                            gs_gpu_prior(9, 0, 132, 1.98e9, m->fp64_ratio, 3e12), m->link);
}

typedef struct {
    gs_machine believed, real;
    double gpu_slowdown; /* from a neighbour */
    bool stalls;
    gs_timing_history history;
    int on_gpu; /* calls */
} world;

static world *new_world(const simulated *believed, const simulated *real) {
    static world w;
    memset(&w, 0, sizeof w);
    w.believed = machine_of(believed);
    w.real = machine_of(real);
    w.gpu_slowdown = 1;
    return &w;
}

static gs_work work_of(gs_work_kind kind, gs_precision precision, double n, double k) {
    double bytes = (precision == GS_D ? 8 : 4) * n * n;
    return kind == GS_PRODUCT
               ? (gs_work){kind, precision, 2 * n * n * k, k, 2 * bytes * k / n, bytes, .groups = 1}
               : (gs_work){kind,  precision,  (kind == GS_HERMITIAN_VALUES ? 4 : 0.67) * n * n * n, n, bytes,
                           bytes, .groups = 1};
}

static gs_times truth(const world *w, gs_work work) {
    gs_times times = gs_predict(&w->real, &work);
    times.gpu *= w->gpu_slowdown;
    return times;
}

static gs_cell *cell_of(world *w, gs_work work) {
    return gs_cell_for(&w->history, gs_class_of(4 * (int)work.kind + (int)work.precision, &work));
}

static bool goes_to_gpu(world *w, gs_cell *cell, gs_work work) {
    static const gs_rule automatic = {.mode = GS_MODE_AUTO, .may_reuse = true};
    static const gs_gpu_state running = {0};
    work = gs_correct(&w->history, cell, &w->believed, work);
    return gs_explore(cell, &running, &work, gs_decide(&automatic, &w->believed, &running, &work)).action ==
           GS_OFFLOAD;
}

/* Makes one call, and returns its time without the noise: a tenth always, and in some worlds a stall now and
 * then. */
static double call(world *w, gs_work work) {
    gs_cell *cell = cell_of(w, work);
    const bool on_gpu = goes_to_gpu(w, cell, work);
    double seconds = on_gpu ? truth(w, work).gpu : truth(w, work).cpu;
    double cold = on_gpu && cell->way[GS_ON_GPU].samples == 0 ? 0.05 : 0;
    gs_learn(&w->history, cell, &w->believed, work, on_gpu,
             cold + seconds * (1 + 0.05 * random_real()) * (w->stalls && random_below(30) == 0 ? 4 : 1));
    w->on_gpu += on_gpu;
    return seconds;
}

/* Over the time of the better route. */
static double regret(world *w, gs_work work, int calls) {
    double seconds = 0;
    for (int i = 0; i < calls; i++)
        seconds += call(w, work);
    return seconds / calls / fmin(truth(w, work).cpu, truth(w, work).gpu);
}

static void check_all_shapes(world *w, const char *name, int warm_up, double most_mean, double most) {
    static const gs_work_kind kinds[] = {GS_PRODUCT, GS_FACTORISATION, GS_CHOLESKY, GS_HERMITIAN_VALUES};
    w->stalls = true;
    double logs = 0;
    int shapes = 0;
    int poor = 0;
    for (int step = 0; step < 12; step++) {
        double n = 192 * pow(1.41, step);
        for (int i = 0; i < 10; i++) {
            gs_work work = work_of(kinds[i / 2 % 4], i % 2 ? GS_D : GS_S, n, i < 8 ? n : 48);
            regret(w, work, warm_up);
            double ratio = regret(w, work, 9);
            logs += log(ratio);
            poor += ratio > most;
            shapes++;
        }
    }
    if (exp(logs / shapes) > most_mean || poor > shapes / 10)
        fail_msg("%s: %.3f in the mean, and %d of %d shapes above %g", name, exp(logs / shapes), poor, shapes,
                 most);
}

/* What is lost here is the cost of trials. */
TEST(a_machine_that_is_as_it_seems_gets_the_better_route_at_once) {
    for (size_t i = 0; i < COUNT(machines); i++)
        check_all_shapes(new_world(&machines[i], &machines[i]), machines[i].name, 0, 1.07, 1.35);
}

TEST(a_machine_that_is_not_is_learnt_in_a_few_calls) {
    for (size_t i = 0; i < COUNT(machines); i++) {
        check_all_shapes(new_world(&machines[0], &machines[i]), machines[i].name, 6, 1.05, 1.3);
        check_all_shapes(new_world(&machines[i], &machines[0]), machines[i].name, 6, 1.10, 1.6);
    }
}

/* Microseconds on an H200 beside 16 cores, from bench/automatic.py. */
static const struct {
    gs_work_kind kind;
    gs_precision precision;
    double n, cpu, gpu;
} measured[] = {
    {GS_PRODUCT, GS_D, 128, 69, 129},
    {GS_PRODUCT, GS_D, 192, 124, 132},
    {GS_PRODUCT, GS_D, 256, 293, 178},
    {GS_PRODUCT, GS_D, 384, 527, 237},
    {GS_PRODUCT, GS_D, 512, 943, 363},
    {GS_PRODUCT, GS_D, 1024, 6698, 922},
    {GS_PRODUCT, GS_S, 256, 156, 150},
    {GS_PRODUCT, GS_S, 512, 617, 218},
    {GS_PRODUCT, GS_S, 1024, 4250, 641},
    {GS_FACTORISATION, GS_D, 192, 1319, 568},
    {GS_FACTORISATION, GS_D, 512, 4157, 1393},
    {GS_FACTORISATION, GS_D, 1024, 29780, 3233},
    {GS_FACTORISATION, GS_S, 768, 4932, 1877},
    {GS_HERMITIAN_VALUES, GS_D, 128, 1846, 1831},
    {GS_HERMITIAN_VALUES, GS_D, 256, 10271, 2349},
    {GS_HERMITIAN_VALUES, GS_S, 160, 2098, 1263},
};

/* Over as many calls of the better route. The CPU library's threads spin for longer than all of them take. */
static double first_calls(world *w, gs_work work, double cpu, double gpu) {
    enum { CALLS = 20 };
    double total = 0;
    bool spinning = false;
    for (int i = 0; i < CALLS; i++) {
        gs_cell *cell = cell_of(w, work);
        const bool on_gpu = goes_to_gpu(w, cell, work);
        const double seconds = (!on_gpu ? cpu : spinning ? 1.3 * gpu : gpu) * (1 + 0.1 * random_real());
        gs_learn(&w->history, cell, &w->believed, work, on_gpu, seconds);
        spinning |= !on_gpu;
        total += seconds;
    }
    return total / CALLS / fmin(cpu, gpu);
}

/* Most of these shapes lie where the routes cross, so they lose more than the benchmark's do in the mean. */
TEST(the_first_twenty_calls_lose_little_even_if_the_cpu_is_twice_as_fast_or_slow) {
    for (int doublings = -1; doublings <= 1; doublings++) {
        world *w = new_world(&machines[0], &machines[0]);
        const size_t shapes = COUNT(measured);
        double mean = 0;
        for (size_t i = 0; i < shapes; i++) {
            const gs_work work =
                work_of(measured[i].kind, measured[i].precision, measured[i].n, measured[i].n);
            const double ratio =
                first_calls(w, work, ldexp(1e-6 * measured[i].cpu, doublings), 1e-6 * measured[i].gpu);
            if (ratio > 1.5)
                fail_msg("shape %zu, CPU times 2^%d: %.2f", i, doublings, ratio);
            mean += ratio / (double)shapes;
        }
        if (mean > 1.12)
            fail_msg("CPU times 2^%d: %.3f in the mean", doublings, mean);
    }
}

TEST(a_short_call_that_the_cpu_would_win_gets_there_in_time) {
    const gs_work work = work_of(GS_PRODUCT, GS_D, 512, 512);
    world *w = new_world(&machines[0], &machines[0]);
    w->real.cpu_flops[1] *= 100;
    w->real.cpu_bandwidth *= 100;
    regret(w, work, 5000);
    assert_true(w->on_gpu > 0);
    assert_true(regret(w, work, 1000) < 1.05);
}

TEST(one_slow_gemv_sends_no_other_to_the_gpu) {
    world *w = new_world(&machines[0], &machines[0]);
    const gs_work slow = {GS_STREAMING, GS_D, 4e6, 1e3, 16e6, 8e3, .groups = 1};
    const gs_work other = {GS_STREAMING, GS_D, 8e6, 2e3, 32e6, 16e3, .groups = 1};
    for (int i = 0; i < 2; i++)
        gs_learn(&w->history, cell_of(w, slow), &w->believed, slow, false, 0.01);
    regret(w, other, 20);
    assert_int_equal(w->on_gpu, 0);
}

TEST(slow_fp64_loses_its_calls_and_single_precision_keeps_them) {
    world *w = new_world(&machines[0], &(simulated){"", 32, 64, 55e9});
    for (int round = 0; round < 2; round++) {
        w->on_gpu = 0;
        regret(w, work_of(GS_PRODUCT, GS_D, 4096, 4096), 20);
    }
    assert_in_range(w->on_gpu, 0, 2); /* a trial */
    w->on_gpu = 0;
    regret(w, work_of(GS_PRODUCT, GS_S, 4096, 4096), 20);
    assert_in_range(w->on_gpu, 18, 20);
}

TEST(calls_that_never_repeat_a_size_learn_from_each_other) {
    world *w = new_world(&machines[0], &machines[0]);
    w->gpu_slowdown = 100;
    for (int n = 1000; n < 3000; n += 10)
        call(w, work_of(GS_PRODUCT, GS_D, n, n));
    assert_in_range(w->on_gpu, 1, 12);
}

TEST(a_busy_gpu_loses_its_calls_at_once_and_wins_them_back) {
    const gs_work work = work_of(GS_PRODUCT, GS_D, 2048, 2048);
    world *w = new_world(&machines[0], &machines[0]);
    assert_true(regret(w, work, 20) < 1.01);
    w->gpu_slowdown = 20;
    w->on_gpu = 0;
    regret(w, work, 50);
    assert_in_range(w->on_gpu, 2, 6);
    assert_true(regret(w, work, 2000) < 1.04);
    w->gpu_slowdown = 1;
    regret(w, work, 500);
    assert_true(regret(w, work, 100) < 1.2);
}

TEST(a_gpu_that_is_busy_for_every_second_or_third_call_loses_its_calls) {
    const gs_work work = work_of(GS_PRODUCT, GS_D, 2048, 2048);
    for (int period = 2; period <= 3; period++) {
        world *w = new_world(&machines[0], &machines[0]);
        const gs_times idle = truth(w, work);
        double seconds = 0;
        for (int i = 0; i < 2000; i++) {
            w->gpu_slowdown = i % period == 0 ? 10 * idle.cpu / idle.gpu : 1;
            seconds += call(w, work);
        }
        assert_true(seconds < 1.25 * 2000 * idle.cpu);
    }
}

TEST(a_stall_in_the_first_call_is_soon_forgotten) {
    const gs_work work = work_of(GS_PRODUCT, GS_D, 2048, 2048);
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        world *w = new_world(&machines[0], &machines[0]);
        w->gpu_slowdown = on_gpu ? 1 : 20;
        gs_cell *cell = gs_cell_for(&w->history, gs_class_of(4 * GS_PRODUCT + GS_D, &work));
        gs_learn(&w->history, cell, &w->believed, work, on_gpu, 5);
        regret(w, work, 40);
        assert_true(regret(w, work, 200) < 1.15);
    }
}

TEST(a_cold_first_call_is_not_held_against_the_gpu) {
    world *w = new_world(&machines[0], &machines[0]);
    regret(w, work_of(GS_PRODUCT, GS_D, 1200, 1200), 3);
    assert_int_equal(w->on_gpu, 3);
}

TEST(trials_cost_little_however_far_apart_the_routes_are) {
    for (int n = 200; n < 9000; n += n / 3) {
        world *w = new_world(&machines[0], &machines[0]);
        assert_true(regret(w, work_of(GS_PRODUCT, GS_D, n, n), 1) < 1.16);
        assert_true(regret(w, work_of(GS_PRODUCT, GS_D, n, n), 3000) < 1.04);
    }
}

TEST(measured_cpu_times_bring_the_start_forward) {
    static const gs_rule automatic = {.mode = GS_MODE_AUTO};
    const gs_work work = work_of(GS_PRODUCT, GS_D, 4096, 4096);
    const gs_gpu_state stopped = {.start_seconds = 1, .missed_seconds = 0.2, .stake_seconds = 1};
    world *w = new_world(&machines[0], &machines[0]);
    gs_cell *cell = gs_cell_for(&w->history, gs_class_of(0, &work));
    assert_int_equal(gs_decide(&automatic, &w->believed, &stopped, &work).action, GS_STAY);
    gs_learn(&w->history, cell, &w->believed, work, false, 0.95);
    gs_work corrected = gs_correct(&w->history, cell, &w->believed, work);
    gs_verdict verdict = gs_decide(&automatic, &w->believed, &stopped, &corrected);
    assert_int_equal(gs_explore(cell, &stopped, &corrected, verdict).action, GS_STAY_AND_START);
}

TEST(a_full_table_gives_up_the_class_idle_longest) {
    world *w = new_world(&machines[0], &machines[0]);
    const gs_work work = work_of(GS_PRODUCT, GS_D, 1000, 1000);
    for (int routine = 0; routine < 3 * GS_CELLS; routine++) {
        gs_cell_for(&w->history, gs_class_of(routine, &work))->spent = 1;
        assert_true(gs_cell_for(&w->history, gs_class_of(0, &work))->spent == 1);
    }
    assert_int_equal(w->history.count, GS_CELLS);
    assert_true(gs_cell_for(&w->history, gs_class_of(1, &work))->spent == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_machine_that_is_as_it_seems_gets_the_better_route_at_once),
        cmocka_unit_test(a_machine_that_is_not_is_learnt_in_a_few_calls),
        cmocka_unit_test(the_first_twenty_calls_lose_little_even_if_the_cpu_is_twice_as_fast_or_slow),
        cmocka_unit_test(a_short_call_that_the_cpu_would_win_gets_there_in_time),
        cmocka_unit_test(one_slow_gemv_sends_no_other_to_the_gpu),
        cmocka_unit_test(slow_fp64_loses_its_calls_and_single_precision_keeps_them),
        cmocka_unit_test(calls_that_never_repeat_a_size_learn_from_each_other),
        cmocka_unit_test(a_busy_gpu_loses_its_calls_at_once_and_wins_them_back),
        cmocka_unit_test(a_gpu_that_is_busy_for_every_second_or_third_call_loses_its_calls),
        cmocka_unit_test(a_stall_in_the_first_call_is_soon_forgotten),
        cmocka_unit_test(a_cold_first_call_is_not_held_against_the_gpu),
        cmocka_unit_test(trials_cost_little_however_far_apart_the_routes_are),
        cmocka_unit_test(measured_cpu_times_bring_the_start_forward),
        cmocka_unit_test(a_full_table_gives_up_the_class_idle_longest),
    };
    return cmocka_run_group_tests_name("learn", tests, NULL, NULL);
}
