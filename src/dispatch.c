#include "src/dispatch.h"

#include "policy/decide.h"
#include "src/gpu/service.h"
#include "src/runtime/lifecycle.h"
#include "src/runtime/log.h"
#include "src/runtime/report.h"
#include "src/runtime/system.h"

#include <inttypes.h>

/* What a running GPU would have saved so far. */
static _Atomic int64_t missed_nanoseconds;

/* The call that this thread is forwarding. A CPU library may pass it on to its own other spelling, as the
 * reference CBLAS does; that is still one call. */
static _Thread_local struct {
    const gs_binding *binding;
    const void *result;
    gs_routine routine;
} forwarding __attribute__((tls_model("initial-exec")));

static bool calls_are_observed(void) {
    return gs_options.report.wanted || gs_options.log == GS_LOG_TRACE;
}

static double flops_per_real_flop(gs_routine routine) {
    return gs_is_complex(gs_precision_of(routine)) ? 4 : 1;
}

/* Every gate starts at zero, so the first call sets it. It stays there while calls are counted or traced. */
static void set_gate(gs_symbol *symbol, gs_routine routine) {
    if (calls_are_observed())
        return;
    const gs_family *family = gs_family_for(routine);
    gs_rule rule = gs_options_rule(routine);
    double volume = gs_least_flops(&rule, family->kind) / (2 * flops_per_real_flop(routine));
    uint64_t gate =
        volume >= 0x1p63 || gs_service_refusal(family->needs) != GS_OK ? UINT64_MAX : (uint64_t)volume;
    if (symbol->gate != gate)
        symbol->gate = gate;
}

gs_binding *gs_bind_first_call(gs_symbol *symbol, const void *caller) {
    gs_thread_state saved = gs_thread_save();
    gs_initialise();
    gs_binding *binding = gs_bind(symbol, caller);
    gs_thread_restore(&saved);
    return binding;
}

gs_call *gs_enter(gs_passage *passage, gs_routine routine, gs_symbol *symbol, const void *caller) {
    gs_binding *binding = gs_bound(symbol, caller);
    if (!binding)
        binding = gs_bind_first_call(symbol, caller);
    *passage = (gs_passage){.call = {.routine = routine}, .binding = binding, .thread = gs_thread_save()};
    set_gate(symbol, routine);
    passage->call.width = gs_binding_width(binding);
    return passage->call.width != 0 ? &passage->call : NULL;
}

static gs_work work_of(const gs_call *call) {
    const gs_family *family = gs_family_for(call->routine);
    gs_work work = {
        .kind = family->kind,
        .precision = gs_call_precision(call),
        .flops = family->flops(call) * flops_per_real_flop(call->routine),
        .columns = (double)call->size[GS_K],
    };
    gs_call_traffic(call, &work.bytes_up, &work.bytes_down);
    return work;
}

static gs_verdict decide(const gs_call *call, const gs_work *work) {
    gs_rule rule = gs_options_rule(call->routine);
    gs_gpu_state gpu = {
        .start_seconds = gs_service_start_seconds(gs_family_for(call->routine)->needs),
        .missed_seconds = 1e-9 * (double)missed_nanoseconds,
        .queue_seconds = gs_service_queue_seconds(),
    };
    return gs_decide(&rule, gs_service_machine(), &gpu, work);
}

/* What speaks against the GPU for a call that the policy would give it, now or once it runs. */
static gs_reason objection(const gs_passage *passage, gs_stage stage) {
    gs_reason refusal = gs_service_refusal(stage);
    if (refusal != GS_OK)
        return refusal;
    if (!gs_fp_rounds_to_nearest(passage->thread.fp))
        return GS_ROUNDING_MODE;
    return gs_call_overlaps(&passage->call) ? GS_OVERLAP : GS_OK;
}

static gs_outcome route(gs_passage *passage) {
    const gs_call *call = &passage->call;
    gs_work work = work_of(call);
    gs_request request = {.stage = gs_family_for(call->routine)->needs, .flops = work.flops};
    for (;;) {
        gs_verdict verdict = decide(call, &work);
        passage->predicted = verdict.times;
        if (verdict.action == GS_STAY && verdict.reason != GS_NOT_STARTED)
            return (gs_outcome){.reason = verdict.reason};
        gs_outcome outcome = {.reason = objection(passage, request.stage)};
        if (outcome.reason != GS_OK)
            return outcome;
        if (verdict.reason == GS_NOT_STARTED) {
            missed_nanoseconds += (int64_t)(1e9 * (verdict.times.cpu - verdict.times.gpu));
            if (verdict.action == GS_STAY_AND_START)
                gs_service_start(request.stage);
            return (gs_outcome){.reason = GS_NOT_STARTED};
        }
        request.patience = verdict.patience;
        request.predicted_seconds = verdict.times.gpu;
        request.call = verdict.action == GS_OFFLOAD ? call : NULL;
        outcome = gs_service_run(&request);
        if (request.call || outcome.reason != GS_OK)
            return outcome;
    }
}

static void trace(const gs_passage *passage) {
    const gs_outcome *outcome = &passage->outcome;
    const gs_call *call = &passage->call;
    gs_log(GS_LOG_TRACE,
           "%s m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " route=%s reason=%s bytes_up=%" PRIu64
           " bytes_down=%" PRIu64 " predicted_cpu_ms=%.3f predicted_gpu_ms=%.3f actual_ms=%.3f",
           gs_routine_name(call->routine), call->size[GS_M], call->size[GS_N], call->size[GS_K],
           outcome->reason == GS_OK ? "gpu" : "cpu", gs_reason_name(outcome->reason), outcome->bytes_up,
           outcome->bytes_down, 1e3 * passage->predicted.cpu, 1e3 * passage->predicted.gpu,
           1e3 * outcome->seconds);
}

static const void *result_address(const gs_call *call) {
    return call->operand_count > 0 ? gs_call_result(call)->data : NULL;
}

static bool is_second_spelling(const gs_passage *passage) {
    return forwarding.binding && forwarding.binding != passage->binding &&
           forwarding.routine == passage->call.routine && forwarding.result == result_address(&passage->call);
}

bool gs_offload(gs_passage *passage, gs_reason described) {
    gs_outcome *outcome = &passage->outcome;
    if (is_second_spelling(passage)) {
        forwarding.binding = NULL;
        gs_thread_restore(&passage->thread);
        return false;
    }
    passage->observed = calls_are_observed();
    passage->started = passage->observed ? gs_now() : 0;
    *outcome = described == GS_OK ? route(passage) : (gs_outcome){.reason = described};
    if (outcome->reason != GS_OK) {
        forwarding.binding = passage->binding;
        forwarding.result = result_address(&passage->call);
        forwarding.routine = passage->call.routine;
    } else if (passage->observed) {
        outcome->seconds = gs_now() - passage->started;
        trace(passage);
    }
    if (passage->observed)
        gs_report_count(passage->call.routine, outcome);
    gs_thread_restore(&passage->thread);
    return outcome->reason == GS_OK;
}

void gs_forwarded(gs_passage *passage) {
    forwarding.binding = NULL;
    if (!passage->observed)
        return;
    gs_thread_state saved = gs_thread_save();
    passage->outcome.seconds = gs_now() - passage->started;
    gs_report_add_cpu_time(passage->call.routine, passage->outcome.seconds);
    trace(passage);
    gs_thread_restore(&saved);
}
