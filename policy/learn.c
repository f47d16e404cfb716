#include "policy/learn.h"

#include "policy/logarithm.h"

#include <math.h>
#include <string.h>

/* A kernel's first launch loads it, and a new size allocates. A first time on the GPU may be this much too
 * long. */
static const double COLD_SECONDS = 0.15;
/* Whatever held up a first call, it moves the guess up by no more than this logarithm. */
static const float MOST_FIRST_RISE = 3;
/* A call this many times longer than its neighbour is a stall. Two within this many calls are a habit, which
 * gets this weight in a running mean. */
static const double STALL = 1.5;
enum { WARY_CALLS = 6 };
static const double EXCESS_WEIGHT = 0.25;
/* An estimate that moves by this logarithm makes other classes guess again. */
static const float NEWS = 0.25F;

/* In a guess, a class of the same routine and size counts 1, and the priors count as this. */
static const float PRIOR_WEIGHT = 0.05F;
static const float SAME_KIND = 0.3F;
static const float SAME_WIDTH = 0.1F; /* many such classes together reveal slow FP64 */
static const float ANY_OTHER = 0.01F; /* and these a slow link, or a busy neighbour */
static const float OTHER_WAY =
    0.3F; /* a GPU that is slow with one kind of operand is likely to be with the other */

/* A trial is a bet, whose expected loss is at most a share of the time since the last. The share falls with
 * each trial that changes nothing, but never to zero, so any estimate is mended in time. */
static const double TRIAL_SHARES[] = {0.35, 0.1, 0.03, 0.01};
enum { LAST_SHARE = sizeof TRIAL_SHARES / sizeof *TRIAL_SHARES - 1 };
/* A route that has not been measured gets the first share if it is expected within this factor of the other:
 * by the priors, and by similar calls. */
static const double CLOSE_BY_PRIORS = 2;
static const double CLOSE_BY_KIN = 1.3;
static const float SUPPORT_OF_KIN = 0.5F;
/* A trial of the CPU wakes its library's threads. They spin for about 0.1 s, and the GPU's calls lose about
 * this much to them. */
static const double WAKING_SECONDS = 10e-3;
enum { TRIAL_CALLS = 2 }; /* the first finds the route cold */

gs_class gs_class_of(int routine, const gs_work *work) {
    double bytes = 1 + work->bytes_up + work->bytes_resident + work->bytes_down;
    return (gs_class){(int16_t)routine,
                      (int8_t)work->kind,
                      (int8_t)work->precision,
                      (int8_t)gs_smaller(2 * gs_logarithm(1 + work->flops), INT8_MAX),
                      (int8_t)gs_logarithm(1 + work->flops / bytes),
                      (int8_t)(4 * work->bytes_down / bytes),
                      (int8_t)gs_logarithm(gs_larger(1, work->groups))};
}

bool gs_same_class(gs_class one, gs_class other) {
    return memcmp(&one, &other, sizeof one) == 0;
}

gs_cell *gs_cell_for(gs_timing_history *history, gs_class class) {
    gs_cell *cell = history->cell;
    gs_cell *end = cell + history->count;
    while (cell < end && !gs_same_class(cell->class, class))
        cell++;
    if (cell == end) {
        history->count += history->count < GS_CELLS;
        cell = &history->cell[history->count - 1];
        for (gs_cell *other = history->cell; other < end; other++)
            cell = other->last_used < cell->last_used ? other : cell;
        *cell = (gs_cell){.class = class};
    }
    cell->last_used = ++history->uses;
    return cell;
}

static float likeness(gs_class one, gs_class other) {
    bool same_width =
        gs_is_double((gs_precision)one.precision) == gs_is_double((gs_precision)other.precision);
    float kinship = one.routine == other.routine ? 1
                    : !same_width                ? ANY_OTHER
                    : one.kind == other.kind     ? SAME_KIND
                                                 : SAME_WIDTH;
    /* Four times the work is as far as three times the intensity. */
    float distance = (float)(fabs((double)(one.size - other.size)) / 4 +
                             fabs((double)(one.intensity - other.intensity)) / 1.5);
    return kinship / (1 + distance * distance);
}

static void guess(const gs_timing_history *history, gs_cell *cell) {
    float sum[GS_WAY_COUNT] = {0};
    float weight[GS_WAY_COUNT] = {0};
    for (const gs_cell *other = history->cell; other < history->cell + history->count; other++) {
        float like = likeness(cell->class, other->class);
        for (gs_way way = 0; way < GS_WAY_COUNT; way++) {
            const gs_evidence *seen = &other->way[way];
            bool lends = way == GS_ON_GPU_RESIDENT && seen->samples == 0;
            seen = lends ? &other->way[GS_ON_GPU] : seen;
            float share = like * (float)seen->samples / 2 * (lends ? OTHER_WAY : 1);
            sum[way] += share * seen->estimate;
            weight[way] += share;
        }
    }
    for (gs_way way = 0; way < GS_WAY_COUNT; way++)
        if (cell->way[way].samples == 0)
            cell->way[way] =
                (gs_evidence){.estimate = sum[way] / (weight[way] + PRIOR_WEIGHT), .support = weight[way]};
    cell->guessed_at = history->news;
}

static gs_times by_priors(const gs_machine *machine, gs_work work) {
    work.cpu_seconds = work.gpu_factor[0] = work.gpu_factor[1] = 0;
    return gs_predict(machine, &work);
}

static bool is_known(const gs_evidence *evidence) {
    return evidence->samples > 0 || evidence->support > PRIOR_WEIGHT / 10;
}

gs_work gs_correct(gs_timing_history *history, gs_cell *cell, const gs_machine *machine, gs_work work) {
    if (cell->guessed_at != history->news)
        guess(history, cell);
    const gs_evidence *cpu = &cell->way[GS_ON_CPU];
    work.cpu_seconds = is_known(cpu) ? by_priors(machine, work).cpu * gs_power(cpu->estimate) : 0;
    for (int resident = 0; resident < 2; resident++) {
        const gs_evidence *gpu = &cell->way[GS_ON_GPU + resident];
        work.gpu_factor[resident] = is_known(gpu) ? gs_power(gpu->estimate) : 0;
        work.measured[resident] = cpu->samples > 0 && gpu->samples > 1;
    }
    return work;
}

static gs_way way_of(const gs_work *work, bool on_gpu) {
    return !on_gpu ? GS_ON_CPU : gs_is_resident(work) ? GS_ON_GPU_RESIDENT : GS_ON_GPU;
}

static double trial_share(const gs_cell *cell, const gs_evidence *other, double slowness) {
    if (other->samples == TRIAL_CALLS)
        return TRIAL_SHARES[cell->trials < LAST_SHARE ? cell->trials + 1 : LAST_SHARE];
    const double close = other->support > SUPPORT_OF_KIN ? CLOSE_BY_KIN : CLOSE_BY_PRIORS;
    return TRIAL_SHARES[other->samples > 0 || slowness < close ? 0 : LAST_SHARE];
}

static bool trial_is_due(const gs_cell *cell, const gs_work *work, gs_times times, bool on_gpu) {
    const double usual = on_gpu ? times.cpu : times.gpu;
    const double tried = on_gpu ? times.gpu : times.cpu;
    if (cell->way[way_of(work, !on_gpu)].samples < TRIAL_CALLS) /* there is nothing to compare with yet */
        return false;
    /* Even between equals, changing route costs something. */
    const double loss = TRIAL_CALLS * gs_larger(tried - usual, usual / 4) + (on_gpu ? 0 : WAKING_SECONDS);
    return cell->spent * trial_share(cell, &cell->way[way_of(work, on_gpu)], tried / usual) >= loss;
}

gs_verdict gs_explore(gs_cell *cell, const gs_gpu_state *gpu, const gs_work *work, gs_verdict verdict) {
    bool on_gpu = verdict.action == GS_OFFLOAD;
    /* Sending a matrix for one pass over it wins only where the CPU library is at fault, which must be seen.
     */
    const bool is_one_pass = gs_is_level2(work->kind) && !gs_is_resident(work);
    if (is_one_pass && on_gpu && cell->way[GS_ON_CPU].samples < TRIAL_CALLS)
        return (gs_verdict){.action = GS_STAY, .reason = GS_COPY_BOUND, .times = verdict.times};
    if (gpu->start_seconds > 0 || gpu->queue_seconds > 0 || (is_one_pass && !on_gpu))
        return verdict;
    if (on_gpu != cell->was_on_gpu) {
        cell->was_on_gpu = on_gpu;
        cell->trials = 0;
        cell->spent = 0;
    }
    if (cell->trials_left == 0 && trial_is_due(cell, work, verdict.times, !on_gpu)) {
        cell->trials_left = TRIAL_CALLS;
        cell->trials += cell->trials < LAST_SHARE;
        cell->trial_on_gpu = !on_gpu;
        cell->spent = 0;
    }
    if (cell->trials_left == 0)
        return verdict;
    cell->trials_left--;
    if (cell->trial_on_gpu == on_gpu)
        return verdict;
    return cell->trial_on_gpu
               ? (gs_verdict){.action = GS_OFFLOAD, .times = verdict.times, .patience = verdict.times.cpu}
               : (gs_verdict){.action = GS_STAY, .reason = GS_TRIAL, .times = verdict.times};
}

static float first_estimate(float guessed, double seconds, double prior, bool on_gpu) {
    const float sample = gs_logarithm(seconds / prior);
    const double forgiven =
        on_gpu ? gs_larger(guessed, gs_logarithm((seconds - COLD_SECONDS) / prior)) : sample;
    return (float)gs_smaller(sample, gs_smaller(forgiven, guessed + MOST_FIRST_RISE));
}

/* The better of the last two times, so that good news counts at once and one stall never does; and on top of
 * it the stalls that keep coming. */
static float later_estimate(gs_evidence *seen, float sample) {
    const float better = (float)gs_smaller(sample, seen->latest);
    const double slowness = gs_power(sample) / gs_power(better);
    const bool is_habit = slowness > STALL && seen->wary_calls > 0;
    seen->excess += (float)(EXCESS_WEIGHT * ((is_habit ? slowness - 1 : 0) - seen->excess));
    seen->wary_calls = slowness > STALL ? WARY_CALLS : seen->wary_calls - (seen->wary_calls > 0);
    return gs_logarithm(gs_power(better) * (1 + seen->excess));
}

void gs_learn(gs_timing_history *history, gs_cell *cell, const gs_machine *machine, gs_work work, bool on_gpu,
              double seconds) {
    gs_evidence *seen = &cell->way[way_of(&work, on_gpu)];
    const gs_times priors = by_priors(machine, work);
    const double prior = on_gpu ? priors.gpu : priors.cpu;
    const float sample = gs_logarithm(seconds / prior);
    const float before = seen->estimate;
    seen->estimate =
        seen->samples > 0 ? later_estimate(seen, sample) : first_estimate(before, seconds, prior, on_gpu);
    history->news += seen->samples < 2 || fabsf(seen->estimate - before) > NEWS;
    seen->latest = sample;
    seen->samples = seen->samples > 0 ? 2 : 1;
    cell->spent += gs_smaller(seconds, 2 * prior * gs_power(seen->estimate));
}

void gs_forget_gpu(gs_timing_history *history) {
    for (gs_cell *cell = history->cell; cell < history->cell + history->count; cell++)
        cell->way[GS_ON_GPU] = cell->way[GS_ON_GPU_RESIDENT] = (gs_evidence){0};
    history->news++;
}
