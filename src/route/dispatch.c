#include "src/route/dispatch.h"

#include "src/call/signature.h"
#include "src/cpu/fallback.h"
#include "src/cpu/inner_call.h"
#include "src/route/lifecycle.h"
#include "src/route/nesting.h"
#include "src/route/out_of_core.h"
#include "src/route/takeover.h"
#include "src/routines/routines.h"
#include "src/runtime/jump.h"
#include "src/runtime/log.h"
#include "src/runtime/signals.h"
#include "src/runtime/system.h"
#include "src/runtime/tally.h"

#include <inttypes.h>

/* The call that this thread is forwarding. A CPU library may pass it on to its own other spelling, as the
 * reference CBLAS does; that is still one call. */
static _Thread_local struct {
    const gs_binding *binding;
    const void *result;
    gs_routine routine;
} forwarding __attribute__((tls_model("initial-exec")));

/* The frame of the call for which we are making a workspace query. */
static _Thread_local uintptr_t querying __attribute__((tls_model("initial-exec")));

_Thread_local gs_passage gs_entered;

/* A larger call takes so long that timing it costs under 1%. */
static const uint64_t MOST_SIZE_TO_TALLY = 1 << 21;

static atomic_bool counting_all;

bool gs_count_all_calls(void) {
    return !atomic_exchange(&counting_all, true);
}

/* Every gate starts at zero, so the first call sets it. It stays there while all calls are counted or traced,
 * and for a batch, whose size no gate can read. */
static void set_gate(gs_symbol *symbol, gs_routine routine) {
    const gs_family *family = gs_family_for(routine);
    gs_rule rule = gs_options_rule(routine);
    const gs_row *row = gs_row_of(routine);
    double volume = gs_least_flops(&rule, row->kind) / (gs_flops_per_operation(routine) * row->gate_flops);
    uint64_t gate = volume >= 0x1p63 || gs_process_scheduler.refusal[family->needs] != GS_OK
                        ? UINT64_MAX
                        : (uint64_t)volume;
    const bool times_all = counting_all || (family->split == GS_ITEMS && gate != UINT64_MAX) ||
                           gs_options.record.wanted || gs_options.log == GS_LOG_TRACE;
    /* A name with a fallback may come past its gate twice in one call. */
    if (gs_options.report.wanted && !symbol->fallback)
        gs_tally_offer(&symbol->tally, routine,
                       times_all                   ? 0
                       : gate < MOST_SIZE_TO_TALLY ? gate
                                                   : MOST_SIZE_TO_TALLY);
    gs_set_gate(symbol, times_all || gs_options.report.wanted ? 0 : gate);
}

gs_binding *gs_bind_first_call(gs_symbol *symbol, const void *caller) {
    const sigset_t mask = gs_block_signals();
    gs_thread_state saved = gs_thread_save();
    gs_initialise();
    gs_binding *binding = gs_bind(symbol, caller);
    gs_thread_restore(&saved);
    gs_restore_signals(&mask);
    return binding;
}

int gs_width_of(gs_binding *binding) {
    if (!binding->is_probed) {
        const gs_thread_state saved = gs_thread_save();
        gs_probe_library(binding);
        gs_thread_restore(&saved);
    }
    return binding->width;
}

gs_call *gs_enter(gs_call_frame *frame, gs_routine routine, gs_passage passage, const void *caller) {
    gs_binding *binding = gs_binding_for(passage.symbol, caller);
    *frame = (gs_call_frame){.call = {.routine = routine,
                                      .family = gs_family_for(routine),
                                      .binding = binding,
                                      .caller = caller,
                                      .helper = binding->helper,
                                      .uses_fallback = binding->uses_fallback},
                             .thread = gs_thread_save(),
                             .is_sample = passage.is_sample};
    set_gate(passage.symbol, routine);
    frame->call.width = gs_width_of(binding);
    return frame->call.width != 0 ? &frame->call : NULL;
}

void gs_query_workspace(gs_call_frame *frame, const void *const arguments[GS_MOST_ARGUMENTS]) {
    querying = (uintptr_t)frame;
    gs_call_fortran(frame->call.binding->routine, arguments);
    querying = 0;
}

void gs_trace_call(gs_routine routine, const int64_t size[GS_AXIS_COUNT], const gs_outcome *outcome,
                   gs_times predicted) {
    gs_log(GS_LOG_TRACE,
           "%s m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " route=%s reason=%s bytes_up=%" PRIu64
           " bytes_down=%" PRIu64 " cache_hits=%d predicted_cpu_ms=%.3f predicted_gpu_ms=%.3f actual_ms=%.3f",
           gs_plain_name(routine), size[GS_M], size[GS_N], size[GS_K],
           outcome->reason == GS_OK ? "gpu" : "cpu", gs_reason_name(outcome->reason), outcome->bytes_up,
           outcome->bytes_down, outcome->cache_hits, 1e3 * predicted.cpu, 1e3 * predicted.gpu,
           1e3 * outcome->seconds);
}

static void conclude(gs_call_frame *frame, double cpu_seconds) {
    const gs_call *call = &frame->call;
    gs_routing *routing = &frame->routing;
    const gs_outcome *outcome = &routing->outcome;
    gs_route_ended(routing, call, cpu_seconds, gs_call_ends(frame, (int64_t)(1e9 * outcome->seconds)));
    gs_trace_call(call->routine, call->size, outcome, routing->predicted);
}

static const void *result_address(const gs_call *call) {
    return call->operand_count > 0 ? gs_call_result(call)->data : NULL;
}

/* A forwarder may also send it back in the same spelling, several times over. */
static bool is_second_spelling(const gs_call_frame *frame) {
    const gs_binding *binding = frame->call.binding;
    return !binding->uses_fallback && forwarding.binding &&
           (forwarding.binding != binding || binding->is_relayed) &&
           forwarding.routine == frame->call.routine && forwarding.result == result_address(&frame->call);
}

/* Where we have a fallback for a routine that the library has too, it still gets two kinds of call: any whose
 * integers we cannot read, and an invalid gemmt, which may use an option of the library's own. Invalid
 * batches are reported by us, since OpenBLAS's crash on them. */
static bool needs_fallback(const gs_call_frame *frame, gs_reason described) {
    const bool is_unread =
        described == GS_UNKNOWN_WIDTH || (described == GS_INVALID && frame->call.family->split != GS_ITEMS);
    return frame->call.binding->uses_fallback && !(is_unread && frame->call.binding->own);
}

static void restore_thread(void *state) {
    gs_thread_restore(state);
}

static void note_forwarding(const gs_call *call) {
    forwarding.binding = call->binding;
    forwarding.result = result_address(call);
    forwarding.routine = call->routine;
}

/* The CPU library computes in the program's floating-point state, as for any forwarded call. */
static void forward_subcall(void *context, const gs_call *subcall) {
    gs_call_frame *frame = context;
    note_forwarding(subcall);
    gs_thread_restore(&frame->thread);
    gs_run_level3_on_cpu(subcall);
    frame->thread = gs_thread_save();
    forwarding.binding = NULL;
}

/* Returns the time for which the CPU library has computed, if that has done the whole call. */
static double route(gs_call_frame *frame) {
    gs_jump_guard guard;
    gs_begin_jump_guard(&guard, restore_thread, &frame->thread);
    gs_route(&frame->routing, &frame->call, gs_fp_rounds_to_nearest(frame->thread.fp));
    if (frame->routing.outcome.reason == GS_OUT_OF_MEMORY && frame->call.family->split == GS_WHOLE)
        gs_run_out_of_core(&frame->routing, &frame->call, &frame->thread);
    const double cpu_seconds = frame->routing.awaits_takeover
                                   ? gs_take_over(&frame->routing, &frame->call, forward_subcall, frame)
                                   : 0;
    gs_end_jump_guard(&guard);
    return cpu_seconds;
}

/* Reading the clock takes as long as a tiny call, so that time is taken off. */
static void begin_sample(gs_call_frame *frame) {
    const int64_t before = gs_nanoseconds();
    frame->sample_started = 2 * gs_nanoseconds() - before;
}

bool gs_offload(gs_call_frame *frame, gs_reason described) {
    gs_outcome *outcome = &frame->routing.outcome;
    const bool is_repeated = is_second_spelling(frame);
    if (is_repeated)
        gs_tally_bar(frame->call.routine);
    if (is_repeated || (described == GS_WORKSPACE_QUERY && (uintptr_t)frame < querying)) {
        if (!frame->call.binding->is_relayed)
            forwarding.binding = NULL;
        frame->is_sample = false;
        gs_thread_restore(&frame->thread);
        return false;
    }
    gs_call_begins(frame);
    frame->started = gs_now();
    outcome->reason = described;
    const double cpu_seconds = described == GS_OK ? route(frame) : 0;
    frame->routed = gs_now();
    outcome->seconds = frame->routed - frame->started;
    gs_report_count(frame->call.routine, outcome);
    const bool is_done = outcome->reason == GS_OK || outcome->is_mended || frame->routing.awaits_takeover;
    if (is_done && outcome->reason != GS_OK)
        gs_report_add_cpu_time(frame->call.routine, outcome->seconds);
    if (is_done)
        conclude(frame, cpu_seconds);
    else
        note_forwarding(&frame->call);
    gs_thread_restore(&frame->thread);
    if (frame->is_sample)
        begin_sample(frame);
    if (is_done || !needs_fallback(frame, described))
        return is_done;
    gs_fall_back(&frame->call, described != GS_INVALID);
    gs_forwarded(frame);
    return true;
}

void gs_forwarded(gs_call_frame *frame) {
    if (frame->is_sample)
        gs_tally_add_sample(frame->call.routine, frame->routing.outcome.reason,
                            gs_nanoseconds() - frame->sample_started);
    gs_thread_state saved = gs_thread_save();
    forwarding.binding = NULL;
    if (frame->started > 0) {
        double now = gs_now();
        frame->routing.outcome.seconds = now - frame->started;
        gs_report_add_cpu_time(frame->call.routine, now - frame->started);
        conclude(frame, now - frame->routed);
    }
    gs_thread_restore(&saved);
}
