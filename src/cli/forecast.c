#include "src/cli/forecast.h"

#include "policy/reuse.h"
#include "src/host/cores.h"
#include "src/runtime/options.h"

#include <math.h>
#include <string.h>

/* What the start of CUDA takes beside a busy program. */
static const double BUSY_START_SECONDS = 0.6;

typedef struct {
    double calls, seconds; /* on the GPU */
} offloaded;

/* The time of one call on the GPU; 0 if the policy keeps it on the CPU. */
static double gpu_time(const gs_rule *rule, const gs_machine *machine, const gs_work *work) {
    const gs_verdict verdict = gs_decide(rule, machine, &(gs_gpu_state){0}, work);
    return verdict.action == GS_OFFLOAD ? verdict.times.gpu : 0;
}

static offloaded route_class(const gs_target *target, const gs_machine *machine, const gs_sample *sample,
                             const gs_work *work) {
    const gs_rule rule = gs_options_rule(sample->routine);
    const double calls = sample->calls[0];
    const double sent = gpu_time(&rule, machine, work);
    const offloaded plain = {sent > 0 ? calls : 0, calls * sent};
    if (sample->repeated_bytes == 0 || !rule.may_reuse)
        return plain;
    const bool watched = target->write_tracking && gs_options.cache == GS_CACHE_AUTO;
    const gs_reuse_history matrix = {.bytes = sample->repeated_bytes,
                                     .best = watched ? GS_WATCHED : GS_HASHED,
                                     .can_hash = true,
                                     .repeats = 1};
    const gs_work reusing = gs_work_reusing(*work, matrix.bytes, matrix.best);
    const double resident = gpu_time(&rule, machine, &reusing);
    gs_reuse_history waiting = matrix;
    for (int64_t before = 0; resident > 0 && (double)before + 1 < calls; before++) {
        const gs_reuse reuse = gs_plan_reuse(&rule, machine, work, &waiting);
        const double after = calls - (double)before - 1;
        if (reuse.bet)
            return (offloaded){sent > 0 ? calls : after + 1,
                               (double)before * sent + gs_predict(machine, work).gpu + after * resident};
        if (reuse.missed_seconds <= 0)
            break;
        waiting.missed_seconds += reuse.missed_seconds;
    }
    return plain;
}

typedef struct {
    gs_work_kind kind;
    double calls;
    gs_times times; /* of one call */
} class_gain;

/* The offloaded calls of one process. The order of calls is not recorded, so a typical one stands for all. */
typedef struct {
    double cpu_seconds, gpu_seconds;
    double calls;
    double weight, call_seconds, call_saving; /* sums, weighted by what each class saves */
    int classes;
    class_gain class[GS_MOST_SAMPLES];
} gains;

/* The part of the saving that counts towards a start. A call of any class ends a pause. */
static double counted_seconds(const gains *gain, double wall) {
    const double pause = gs_larger(0, wall - gain->cpu_seconds) / gain->calls;
    double counted = 0;
    for (int i = 0; i < gain->classes; i++)
        counted += gain->class[i].calls * gs_missed_saving(gain->class[i].kind, gain->class[i].times, pause);
    return gs_larger(0, counted);
}

static void add_start(gs_forecast *forecast, const gains *gain, double wall, int threads) {
    const double saving = gain->cpu_seconds - gain->gpu_seconds;
    if (gain->weight <= 0) {
        forecast->start_seconds += saving;
        return;
    }
    const double call_saving = gain->call_saving / gain->weight;
    const gs_gpu_state cold = {.start_seconds = GS_START_SECONDS,
                               .stake_seconds = gs_start_stake(1, threads),
                               .grace_seconds =
                                   threads >= gs_usable_cores() ? GS_USUAL_START * GS_START_SECONDS : 0};
    const bool waits = gs_options.startup == GS_STARTUP_WAIT || gs_options_rule(0).fixed ||
                       gs_patience_for_start(&cold, call_saving) > 0;
    /* The calls are taken to be spread evenly, so the process is half as old as it will get. */
    const double stake =
        gs_options.startup == GS_STARTUP_EAGER
            ? 0
            : gs_savings_to_start(cold.stake_seconds, wall / 2) * gain->weight / counted_seconds(gain, wall);
    if (!waits && saving < stake) {
        forecast->start_seconds += saving;
        return;
    }
    /* The start also overlaps whatever the program does between these calls. */
    const double calls_meanwhile =
        ceil(BUSY_START_SECONDS * fmin(1, gain->cpu_seconds / wall) / (gain->call_seconds / gain->weight));
    const double missed =
        waits ? 0 : fmin(saving, (floor(stake / call_saving) + calls_meanwhile) * call_saving);
    forecast->starts++;
    forecast->start_seconds += (waits ? GS_START_SECONDS : missed) + GS_EXIT_SECONDS;
    forecast->gpu_seconds += gain->gpu_seconds * (missed > 0 ? 1 - missed / saving : 1);
}

void gs_add_process(gs_forecast *forecast, const gs_target *target, const gs_profile *record, double wall) {
    static gs_timing_history history;
    const gs_machine machine =
        gs_machine_prior(record->threads, target->copy_threads, target->card.rates, target->card.link);
    memset(&history, 0, sizeof history);
    if (target->profile)
        gs_teach(target->profile, false, &machine, &history);
    gains gain = {0};
    for (const gs_sample *sample = record->sample; sample < record->sample + record->count; sample++) {
        if (sample->calls[0] == 0)
            continue;
        gs_work work =
            gs_correct(&history, gs_cell_for(&history, gs_class_of(sample->routine, &sample->work)), &machine,
                       sample->work);
        work.cpu_seconds = fmax(1e-9, sample->total_seconds[0] / sample->calls[0]);
        const offloaded moved = route_class(target, &machine, sample, &work);
        const double saving = moved.calls * work.cpu_seconds - moved.seconds;
        gs_prospect *prospect = &forecast->routine[sample->routine];
        *prospect = (gs_prospect){sample->routine, prospect->calls + sample->calls[0],
                                  prospect->seconds + sample->total_seconds[0],
                                  prospect->offloaded_calls + moved.calls,
                                  prospect->predicted_seconds + sample->total_seconds[0] - saving};
        forecast->seconds += sample->total_seconds[0];
        forecast->saved_seconds += saving;
        gain.cpu_seconds += moved.calls * work.cpu_seconds;
        gain.gpu_seconds += moved.seconds;
        if (saving > 0) {
            gain.class[gain.classes++] = (class_gain){
                work.kind, moved.calls, {.cpu = work.cpu_seconds, .gpu = moved.seconds / moved.calls}};
            gain.calls += moved.calls;
            gain.weight += saving;
            gain.call_seconds += saving * work.cpu_seconds;
            gain.call_saving += saving * saving / moved.calls;
        }
    }
    add_start(forecast, &gain, wall, record->threads);
    forecast->processes++;
    forecast->threads = record->threads > forecast->threads ? record->threads : forecast->threads;
}

double gs_predicted_wall(const gs_forecast *forecast, double wall, double processor_seconds) {
    /* At least this many callers ran side by side. They share the saving, and the one GPU. */
    const double callers =
        fmax(1, fmax(forecast->seconds, processor_seconds / fmax(1, forecast->threads)) / wall);
    const double predicted = wall - (forecast->saved_seconds - forecast->start_seconds) / callers;
    return fmax(predicted, fmin(wall, forecast->gpu_seconds));
}
