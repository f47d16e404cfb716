#include "src/route/start.h"

#include "src/cpu/bind.h"
#include "src/device/hardware.h"
#include "src/host/cores.h"
#include "src/route/lifecycle.h"
#include "src/routines/sample.h"
#include "src/runtime/ranks.h"

static _Atomic double born; /* 0 until the library's constructor has run */

static struct {
    _Atomic int64_t nanoseconds;
    _Atomic uint64_t samples;
    _Atomic double last_end; /* as predicted */
    atomic_uint stages;      /* a bit for each */
} missed;

void gs_start_reset(void) {
    born = gs_now();
    missed.nanoseconds = 0;
    missed.samples = 0;
    missed.last_end = 0;
    missed.stages = 0;
}

bool gs_library_fills_cores(const gs_call *call) {
    const gs_thread_getter library = call->binding->get_threads;
    return library && gs_computing_threads(library) >= gs_hardware_known()->cores;
}

/* Only a start that finds no free core is helped by calls that wait, and only one that is not held up.
 * That of a rank is held up by the others. */
static double grace_seconds(const gs_call *call, double begun) {
    if (gs_job_ranks()->local_count > 1 || !gs_library_fills_cores(call))
        return 0;
    return gs_larger(0, GS_USUAL_START * GS_START_SECONDS - (begun > 0 ? gs_now() - begun : 0));
}

gs_gpu_state gs_gpu_state_for(const gs_call *call) {
    const gs_scheduler *scheduler = &gs_process_scheduler;
    gs_gpu_state gpu = {.start_seconds = gs_scheduler_start_seconds(scheduler, call->family->needs),
                        .queue_seconds = scheduler->queue_seconds};
    if (gpu.start_seconds == 0)
        return gpu;
    gpu.grace_seconds = grace_seconds(call, scheduler->start_begun);
    gpu.missed_seconds = 1e-9 * (double)missed.nanoseconds;
    if (!gs_scheduler_has_begun(scheduler)) {
        gpu.stake_seconds = gs_start_stake(gs_job_ranks()->local_count, gs_hardware_known()->threads);
        gpu.age_seconds = born > 0 ? gs_now() - born : 0;
    }
    return gpu;
}

void gs_note_missed_call(const gs_call *call, gs_times predicted) {
    const double now = gs_now();
    const double last_end = atomic_exchange(&missed.last_end, now + predicted.cpu);
    const double pause = last_end > 0 ? gs_larger(0, now - last_end) : 0;
    const double saving = gs_missed_saving(gs_kind_of(call->routine), predicted, pause);
    missed.nanoseconds += gs_max((int64_t)(1e9 * saving), -missed.nanoseconds);
    missed.samples |= gs_sample_bit(gs_kind_of(call->routine), gs_call_precision(call));
    missed.stages |= 1U << call->family->needs;
}

static gs_call *make_sample(int bit_index) {
    return gs_sample_call((gs_work_kind)(bit_index / GS_PRECISION_COUNT),
                          (gs_precision)(bit_index % GS_PRECISION_COUNT));
}

gs_reason gs_start_in_background(const gs_call *call, gs_signal_hold *signals) {
    gs_warm_up warm_up = {.stage = GS_STAGE_SOLVER, .samples = missed.samples, .make = make_sample};
    while (warm_up.stage > GS_STAGE_NONE && !(missed.stages & 1U << warm_up.stage))
        warm_up.stage--;
    return gs_scheduler_start(&gs_process_scheduler, call->family->needs, call->threads, &warm_up, signals);
}

static bool may_use_gpu(void) {
    for (gs_routine routine = 0; routine < GS_ROUTINE_COUNT; routine++)
        if (gs_options_rule(routine).mode != GS_MODE_CPU)
            return true;
    return false;
}

/* No call has been seen yet, so the kernels are those of double precision, which most programs use. */
void gs_start_if_eager(void) {
    if (gs_options.startup != GS_STARTUP_EAGER || !may_use_gpu())
        return;
    gs_warm_up warm_up = {.stage = GS_STAGE_SOLVER, .make = make_sample};
    for (gs_routine routine = GS_D; routine < GS_ROUTINE_COUNT; routine += GS_PRECISION_COUNT)
        if (gs_options_rule(routine).mode != GS_MODE_CPU)
            warm_up.samples |= gs_sample_bit(gs_kind_of(routine), GS_D);
    gs_signal_hold signals = {0};
    gs_scheduler_start(&gs_process_scheduler, warm_up.stage, gs_thread_limit(NULL), &warm_up, &signals);
    gs_release_signals(&signals);
}
