#include "src/route/route.h"

#include "policy/split.h"
#include "src/call/groups.h"
#include "src/call/subcall.h"
#include "src/cpu/bind.h"
#include "src/cpu/fallback.h"
#include "src/device/hardware.h"
#include "src/exec/slice.h"
#include "src/route/lifecycle.h"
#include "src/route/record.h"
#include "src/route/start.h"
#include "src/route/submit.h"
#include "src/route/timings.h"
#include "src/routines/footprint.h"
#include "src/runtime/log.h"
#include "src/runtime/options.h"
#include "src/runtime/system.h"

#include <math.h>
#include <stdatomic.h>

/* A shorter call is over before any start. */
static const double LEAST_SECONDS_FOR_TAKEOVER = 0.15;
static const double SECONDS_TO_FIND_NO_GPU = 5e-3;

/* The routines that have met a function that cuSOLVER lacks. Their matrices are not sent again. */
static atomic_bool lacks_function[GS_ROUTINE_COUNT];

static void add_work(gs_work *work, const gs_call *call) {
    double up = 0;
    double down = 0;
    gs_call_traffic(call, &up, &down);
    work->flops += gs_call_flops(call);
    work->columns += (double)call->size[GS_K];
    work->items += call->uses_fallback && gs_items_take_lock(call) ? (double)call->size[GS_ITEM] : 0;
    work->bytes_up += up;
    work->bytes_down += down;
    work->groups++;
}

gs_work gs_work_of(const gs_call *call) {
    gs_work work = {.kind = gs_kind_of(call->routine), .precision = gs_call_precision(call)};
    if (!call->groups)
        add_work(&work, call);
    else
        for (gs_group_walk walk = {.whole = call}; gs_next_group(&walk);)
            if (walk.described == GS_OK)
                add_work(&work, &walk.group);
    return work;
}

/* Plans the reuse of each operand, and returns the work to decide on. A bet is judged by the calls that it is
 * for, and so is starting the GPU. */
static gs_work plan_reuse(gs_routing *routing, gs_request *request, const gs_rule *rule, gs_work work,
                          bool running) {
    for (int i = 0; i < GS_MAX_OPERANDS; i++) {
        const gs_reuse_history *past = &routing->hints.operand[i];
        if (past->bytes == 0)
            continue;
        gs_reuse reuse = request->reuse[i] = gs_plan_reuse(rule, gs_machine_known(), &work, past);
        bool looks_ahead = reuse.bet || (!running && reuse.missed_seconds > 0);
        work = gs_work_reusing(work, past->bytes, looks_ahead ? past->best : reuse.now);
        routing->feedback.missed_seconds[i] = reuse.missed_seconds;
    }
    return work;
}

/* The groups of a batch go one after another, so an average one has to be worth splitting. */
static int gpus_for(const gs_routing *routing, const gs_call *call, const gs_rule *rule) {
    if (gs_options.gpus == 1 || call->family->split == GS_WHOLE)
        return 1;
    gs_work each = routing->work;
    each.flops /= each.groups;
    each.bytes_up /= each.groups;
    each.bytes_down /= each.groups;
    each.groups = 1;
    return gs_split_count(rule, gs_machine_known(), call->groups ? &each : &routing->planned, each,
                          gs_common_bytes(call),
                          routing->waits ? gs_options.gpus : gs_process_scheduler.idle_gpus);
}

/* Asks the policy, and fills in the request that goes with its verdict. */
static gs_verdict decide(gs_routing *routing, gs_request *request, const gs_call *call, const gs_rule *rule) {
    const gs_machine *machine = gs_machine_known();
    const gs_gpu_state gpu = gs_gpu_state_for(call);
    gs_work work = routing->planned =
        plan_reuse(routing, request, rule, routing->work, gpu.start_seconds == 0);
    gs_verdict verdict = gs_decide(rule, machine, &gpu, &work);
    if (routing->learns)
        verdict = gs_timings_explore(call->routine, &gpu, &work, verdict);
    routing->predicted = verdict.times;
    routing->waits = gpu.start_seconds > 0 || gpu.queue_seconds > 0;
    if (routing->learns && !routing->waits && gs_hardware_known()->cores > 1 && gs_library_fills_cores(call))
        verdict = gs_timings_avoid_spinning(verdict);
    request->needs_its_copies = verdict.action == GS_OFFLOAD && gs_is_resident(&work) &&
                                gs_decide(rule, machine, &gpu, &routing->work).action != GS_OFFLOAD;
    request->patience = verdict.patience;
    request->spare_bytes = routing->learns
                               ? (verdict.times.cpu - GS_MARGIN * verdict.times.gpu) * machine->link_bandwidth
                               : INFINITY;
    request->predicted_seconds = verdict.times.gpu;
    return verdict;
}

/* What speaks against the GPU for a call that the policy would give it, now or once it runs. */
static gs_reason objection(const gs_call *call, bool rounds_to_nearest) {
    const gs_reason refusal = gs_process_scheduler.refusal[call->family->needs];
    if (refusal != GS_OK)
        return refusal;
    if (lacks_function[call->routine])
        return GS_NO_CUSOLVER;
    if (!rounds_to_nearest)
        return GS_ROUNDING_MODE;
    return gs_call_overlaps(call) ? GS_OVERLAP : GS_OK;
}

static bool is_candidate(const gs_call *call, const gs_rule *rule, double flops) {
    return flops >= gs_least_flops(rule, gs_kind_of(call->routine)) &&
           gs_process_scheduler.refusal[call->family->needs] == GS_OK;
}

bool gs_may_offload(const gs_call *call) {
    gs_rule rule = gs_options_rule(call->routine);
    return is_candidate(call, &rule, gs_call_flops(call));
}

/* Looks at the timing history and at the call's matrices. False for a call too short for the GPU, however it
 * is placed. */
static bool study(gs_routing *routing, const gs_call *call) {
    gs_work *work = &routing->work;
    if (routing->learns)
        *work = gs_timings_correct(call->routine, *work);
    if (work->cpu_seconds > 0 && work->cpu_seconds < gs_least_gpu_seconds(work->kind) &&
        !gs_options.record.wanted)
        return false;
    routing->hints = gs_history_observe(call);
    return true;
}

static gs_verdict study_and_decide(gs_routing *routing, gs_request *request, const gs_call *call,
                                   const gs_rule *rule) {
    const bool candidate = is_candidate(call, rule, routing->work.flops);
    routing->learns = candidate && rule->mode == GS_MODE_AUTO && !rule->fixed;
    routing->is_studied = candidate || gs_options.record.wanted;
    if (!routing->is_studied)
        return decide(routing, request, call, rule);
    gs_hold_signals(&routing->signals);
    if (study(routing, call))
        return decide(routing, request, call, rule);
    routing->predicted = gs_predict(gs_machine_known(), &routing->work);
    return (gs_verdict){.action = GS_STAY, .reason = GS_TOO_SMALL};
}

/* Waits for the start, and asks the policy again with the GPU's own rates. */
static gs_verdict decide_once_started(gs_routing *routing, gs_request *request, const gs_call *call,
                                      const gs_rule *rule) {
    if (!rule->wait_for_start)
        gs_log(GS_LOG_INFO, "%s waits for the start, for at most %.3g s", gs_routine_name(call->routine),
               request->patience);
    const gs_reason reason =
        gs_scheduler_await_start(&gs_process_scheduler, call, request->patience, &routing->signals);
    if (reason != GS_OK)
        return (gs_verdict){.action = reason == GS_NOT_STARTED ? GS_STAY_AND_START : GS_STAY,
                            .reason = reason};
    const gs_verdict verdict = decide(routing, request, call, rule);
    if (rule->wait_for_start || request->patience > GS_START_SECONDS)
        request->patience = INFINITY; /* having waited so long, it will not leave over a slow hand-over */
    return verdict;
}

static void offload(gs_routing *routing, gs_request *request, gs_call *call, const gs_rule *rule) {
    double start = gs_now();
    request->most_gpus = gpus_for(routing, call, rule);
    request->scratch_bytes = gs_least_scratch(call);
    routing->was_submitted = true;
    routing->outcome = gs_submit(call, request, routing);
    if (routing->outcome.reason == GS_NO_CUSOLVER)
        lacks_function[call->routine] = true;
    routing->gpu_seconds =
        routing->waits || routing->outcome.seconds == 0 ? routing->outcome.seconds : gs_now() - start;
    for (int i = 0; i < GS_MAX_OPERANDS; i++)
        routing->feedback.staked[i] = request->reuse[i].bet && rule->mode != GS_MODE_GPU;
}

/* A call that can begin on the CPU loses nothing by a slow start, so it waits just once, and only for a usual
 * one. If it is not to wait, it still stays a moment to see whether there is a GPU at all: without one, the
 * CPU library gets the call as it was made. */
static gs_verdict with_takeover(gs_routing *routing, gs_request *request, const gs_call *call,
                                gs_verdict verdict) {
    const bool waits = verdict.action == GS_START_AND_RETRY && !routing->has_waited;
    const double expected = gs_scheduler_start_seconds(&gs_process_scheduler, call->family->needs);
    request->patience =
        waits ? gs_smaller(request->patience, GS_USUAL_START * expected) : SECONDS_TO_FIND_NO_GPU;
    verdict.action =
        waits || !gs_scheduler_has_begun(&gs_process_scheduler) ? GS_START_AND_RETRY : GS_STAY_AND_START;
    routing->has_waited |= waits;
    routing->awaits_takeover = true;
    return verdict;
}

static bool suits_takeover(const gs_call *call, const gs_rule *rule, gs_verdict verdict) {
    return (verdict.action == GS_STAY_AND_START || verdict.action == GS_START_AND_RETRY) &&
           !rule->wait_for_start && verdict.times.cpu >= LEAST_SECONDS_FOR_TAKEOVER && gs_is_divisible(call);
}

static void follow(gs_routing *routing, gs_request *request, gs_call *call, const gs_rule *rule,
                   gs_verdict verdict) {
    gs_reason *reason = &routing->outcome.reason;
    if (suits_takeover(call, rule, verdict))
        verdict = with_takeover(routing, request, call, verdict);
    if (verdict.action == GS_START_AND_RETRY)
        verdict = decide_once_started(routing, request, call, rule);
    if (verdict.action == GS_OFFLOAD)
        offload(routing, request, call, rule);
    else if (verdict.action == GS_STAY)
        *reason = verdict.reason;
    else
        *reason = gs_start_in_background(call, &routing->signals);
    routing->awaits_takeover &= *reason == GS_NOT_STARTED;
}

static void choose_and_run(gs_routing *routing, gs_call *call, bool rounds_to_nearest) {
    const gs_rule rule = gs_options_rule(call->routine);
    gs_request request = {0};
    routing->work = gs_work_of(call);
    const gs_verdict verdict = study_and_decide(routing, &request, call, &rule);
    const bool wants_gpu = verdict.action != GS_STAY || verdict.reason == GS_NOT_STARTED;
    routing->outcome.reason = wants_gpu ? objection(call, rounds_to_nearest) : verdict.reason;
    if (routing->outcome.reason != GS_OK)
        return;
    call->threads = gs_thread_limit(call->binding->get_threads);
    if (verdict.action != GS_OFFLOAD)
        gs_note_missed_call(call, verdict.times);
    follow(routing, &request, call, &rule, verdict);
}

void gs_route(gs_routing *routing, gs_call *call, bool rounds_to_nearest) {
    choose_and_run(routing, call, rounds_to_nearest);
    if (routing->outcome.reason != GS_OK)
        gs_release_signals(&routing->signals);
}

/* Its operands are parts of matrices, so it is neither studied nor learnt from. */
gs_outcome gs_route_rest(gs_routing *routing, gs_call *rest, double cpu_seconds) {
    const gs_rule rule = gs_options_rule(rest->routine);
    gs_request request = {0};
    gs_routing own = {.work = gs_work_of(rest), .has_waited = routing->has_waited};
    own.work.cpu_seconds = cpu_seconds;
    own.work.gpu_factor[false] = routing->work.gpu_factor[false];
    own.outcome.reason = objection(rest, true);
    if (own.outcome.reason == GS_OK)
        follow(&own, &request, rest, &rule, decide(&own, &request, rest, &rule));
    gs_release_signals(&own.signals);
    routing->has_waited = own.has_waited;
    routing->was_submitted = own.was_submitted;
    return own.outcome;
}

/* A call that set up a copy for later ones, or found one stale, says nothing of a usual one. */
static bool ran_as_planned(const gs_routing *routing) {
    for (int i = 0; i < GS_MAX_OPERANDS; i++)
        if (routing->feedback.staked[i] || routing->feedback.copy[i].changed)
            return false;
    return routing->gpu_seconds > 0 && routing->outcome.reason != GS_MATRIX_CHANGED &&
           (routing->outcome.cache_hits > 0) == gs_is_resident(&routing->planned);
}

/* SciPy tries potrf on any symmetric matrix. One that fails in its first columns says nothing of the next. */
static bool ended_early(const gs_call *call) {
    return gs_kind_of(call->routine) == GS_CHOLESKY && gs_get_integer(call, call->lapack.info, 0) != 0;
}

static void learn(const gs_routing *routing, const gs_call *call, double cpu_seconds, bool inner) {
    gs_history_learn(call, &routing->hints, &routing->feedback);
    if (routing->learns && cpu_seconds > 0 && !ended_early(call))
        gs_timings_learn(call->routine, &routing->work, false, cpu_seconds);
    /* A call that the GPU hands back costs both times, and one like it is likely to again. */
    if (routing->learns && ran_as_planned(routing))
        gs_timings_learn(call->routine, &routing->planned, true, routing->gpu_seconds + cpu_seconds);
    const bool took_both_routes = routing->awaits_takeover && routing->outcome.reason == GS_OK;
    if (!gs_options.record.wanted || inner || routing->work.flops == 0 || took_both_routes)
        return;
    double repeated = 0;
    for (int i = 0; i < GS_MAX_OPERANDS; i++)
        repeated += routing->hints.operand[i].repeats > 0 ? routing->hints.operand[i].bytes : 0;
    bool on_gpu = routing->outcome.reason == GS_OK || routing->outcome.is_mended;
    gs_record_call(call->routine, &routing->work, repeated, on_gpu,
                   on_gpu ? routing->gpu_seconds : cpu_seconds);
}

void gs_route_ended(gs_routing *routing, const gs_call *call, double cpu_seconds, bool inner) {
    if (routing->is_studied) {
        gs_hold_signals(&routing->signals);
        learn(routing, call, cpu_seconds, inner);
    }
    gs_release_signals(&routing->signals);
}
