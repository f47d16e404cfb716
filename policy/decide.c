#include "policy/decide.h"

#include <math.h>

/* One core finishes this much before any GPU could answer. The further a kind runs from the CPU's peak, the
 * less it is. */
static const double LEAST_PRODUCT_FLOPS = 4e6;
static const double LEAST_LEVEL2_FLOPS = 2e6;
static const double LEAST_LAPACK_FLOPS = 2e6;
static const double LEAST_BATCH_FLOPS = 1e5;

/* The share of its time so far that a program may lose to a start. Even so the GPU must have had something to
 * save, or one small product would start CUDA in every program that runs for long, and so keep the children
 * that it forks off the GPU. */
static const double AFFORDABLE_SHARE = 0.02;
static const double LEAST_SAVINGS = 0.05;
/* The driver starts one process after another. With its exit, each of 16 ranks costs a job up to 0.35 s. */
static const double SECONDS_IN_LINE = 0.2;
/* A call can take twice the usual latency. After a pause it finds threads and GPU asleep, and can be late by
 * as much as this. Of a saving that would be used up, only a share counts towards a start. */
static const double WAKING_SECONDS = 0.6e-3;
static const double DOUBTFUL_SHARE = 0.125;
/* A longer pause counts as this, so that calls of milliseconds add up however seldom they come. */
static const double LONGEST_PAUSE = 20e-3;
/* Beside a CPU library that computes on every core, the start takes this many times as long, and the
 * library's calls nearly so. */
static const double CROWDING = 3;

static double least_flops(gs_work_kind kind) {
    if (kind == GS_SMALL_PRODUCTS || kind == GS_SMALL_FACTORISATIONS)
        return LEAST_BATCH_FLOPS;
    if (gs_is_level2(kind))
        return LEAST_LEVEL2_FLOPS;
    return kind == GS_PRODUCT || kind == GS_TRIANGULAR ? LEAST_PRODUCT_FLOPS : LEAST_LAPACK_FLOPS;
}

double gs_least_flops(const gs_rule *rule, gs_work_kind kind) {
    if (rule->mode != GS_MODE_AUTO)
        return rule->mode == GS_MODE_GPU ? 0 : INFINITY;
    if (rule->fixed)
        return rule->min_flops;
    /* Level 2 wins only on a matrix that is there already. */
    return gs_is_level2(kind) && !rule->may_reuse ? INFINITY : least_flops(kind);
}

static gs_verdict stay(gs_times times, gs_reason reason) {
    return (gs_verdict){.action = GS_STAY, .reason = reason, .times = times};
}

static gs_verdict go(gs_times times, gs_action action, double patience) {
    return (gs_verdict){.action = action, .times = times, .patience = patience};
}

static gs_reason why_slower(const gs_work *work, gs_times times) {
    double latency = times.gpu - times.kernel - times.copies;
    if (gs_is_level2(work->kind))
        return work->flops < LEAST_LEVEL2_FLOPS ? GS_TOO_SMALL : GS_COPY_BOUND;
    if (work->flops < least_flops(work->kind) || (latency > times.copies && latency > times.kernel))
        return GS_TOO_SMALL;
    return times.copies > times.kernel ? GS_COPY_BOUND : GS_GPU_SLOWER;
}

/* Ranks start and end CUDA at the same moment, and the job waits for the last. The start takes a core from
 * the CPU library, which matters if that has few. */
double gs_start_stake(int ranks, int threads) {
    return ranks * GS_EXIT_SECONDS + (ranks - 1) * SECONDS_IN_LINE + GS_START_SECONDS / threads;
}

/* The savings must outrun what the program can afford to lose meanwhile. Otherwise any that runs long enough
 * would start CUDA for its short calls, if only for those that something held up. */
double gs_missed_saving(gs_work_kind kind, gs_times times, double pause_seconds) {
    const double saving = times.cpu - times.gpu;
    const double delay = gs_larger(2 * gs_least_gpu_seconds(kind), gs_smaller(pause_seconds, WAKING_SECONDS));
    return gs_larger(saving - delay, DOUBTFUL_SHARE * saving) -
           AFFORDABLE_SHARE * gs_smaller(pause_seconds, LONGEST_PAUSE);
}

double gs_savings_to_start(double stake_seconds, double age_seconds) {
    return gs_smaller(stake_seconds,
                      gs_larger(LEAST_SAVINGS, stake_seconds - AFFORDABLE_SHARE * age_seconds));
}

/* Starting CUDA in the background is a bet on later calls. It is placed once it would already have paid, or
 * the program can afford to lose it. */
static bool is_time_to_start(const gs_gpu_state *gpu, double saving) {
    return gpu->missed_seconds + saving >= gs_savings_to_start(gpu->stake_seconds, gpu->age_seconds);
}

/* A call waits if it wins by itself. It also gives way if the calls that were missed show that more are to
 * come. From a cold disk the start takes seconds, so no wait outlasts both the saving and the grace. */
double gs_patience_for_start(const gs_gpu_state *gpu, double saving) {
    if (saving > GS_MARGIN * (gpu->start_seconds + gpu->stake_seconds))
        return gs_larger(saving, gpu->grace_seconds);
    const bool gives_way = is_time_to_start(gpu, saving) && gpu->grace_seconds > gpu->start_seconds &&
                           CROWDING * (gpu->missed_seconds + saving) > gpu->start_seconds;
    return gives_way ? gpu->grace_seconds : 0;
}

static gs_verdict before_start(const gs_rule *rule, const gs_gpu_state *gpu, gs_times times) {
    const double saving = times.cpu - times.gpu;
    const double patience = rule->wait_for_start ? INFINITY : gs_patience_for_start(gpu, saving);
    if (patience > 0)
        return go(times, GS_START_AND_RETRY, patience);
    gs_verdict verdict = stay(times, GS_NOT_STARTED);
    if (is_time_to_start(gpu, saving))
        verdict.action = GS_STAY_AND_START;
    return verdict;
}

gs_verdict gs_decide(const gs_rule *rule, const gs_machine *machine, const gs_gpu_state *gpu,
                     const gs_work *work) {
    gs_times times = gs_predict(machine, work);
    if (rule->mode != GS_MODE_AUTO)
        return rule->mode == GS_MODE_GPU ? go(times, GS_OFFLOAD, INFINITY) : stay(times, GS_MODE_IS_CPU);
    if (rule->fixed) {
        bool enough = work->flops >= rule->min_flops &&
                      work->flops >= rule->min_intensity * (work->bytes_up + work->bytes_down);
        return enough ? go(times, GS_OFFLOAD, INFINITY) : stay(times, GS_BELOW_THRESHOLD);
    }
    if (work->flops < gs_least_flops(rule, work->kind) || times.cpu < gs_margin(work) * times.gpu)
        return stay(times, why_slower(work, times));
    if (gpu->start_seconds > 0)
        return before_start(rule, gpu, times);
    double saving = times.cpu - times.gpu;
    return gpu->queue_seconds < saving ? go(times, GS_OFFLOAD, saving) : stay(times, GS_GPU_BUSY);
}
