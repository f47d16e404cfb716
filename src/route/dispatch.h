/* The way of a call from an exported function to one of the two routes. */
#pragma once

#include "src/call/call.h"
#include "src/cpu/bind.h"
#include "src/route/route.h"
#include "src/runtime/thread_state.h"

typedef struct {
    gs_symbol *symbol;
    bool is_sample; /* of the calls that are counted at the gate */
} gs_passage;

/* How this thread last passed a gate. shim/jumps.S sets it. */
extern _Thread_local gs_passage gs_entered __attribute__((tls_model("initial-exec")));

/* gs_bind(), with the library initialised first and the thread's state kept. shim/jumps.S calls it. */
gs_binding *gs_bind_first_call(gs_symbol *symbol, const void *caller);

static inline gs_binding *gs_binding_for(gs_symbol *symbol, const void *caller) {
    gs_binding *binding = gs_bound(symbol, caller);
    return binding ? binding : gs_bind_first_call(symbol, caller);
}

/* The bytes in the library's integers, or 0 if it will not tell. Keeps the thread's state. */
int gs_width_of(gs_binding *binding);

/* A store for every call would take the line from all other threads. */
static inline void gs_set_gate(gs_symbol *symbol, uint64_t gate) {
    if (symbol->gate != gate)
        symbol->gate = gate;
}

/* Keeps gates open from their next setting on, so that small calls are counted too. False if that was so. */
bool gs_count_all_calls(void);

/* A call past the gate. */
typedef struct {
    gs_call call;
    gs_thread_state thread;
    gs_routing routing;
    double started, routed; /* 0 for a call that is passed on uncounted */
    bool is_sample;
    int64_t sample_started; /* nanoseconds */
} gs_call_frame;

/* Begins a call frame. Returns the call to describe, or NULL if the caller's integers cannot be read. */
gs_call *gs_enter(gs_call_frame *frame, gs_routine routine, gs_passage passage, const void *caller);

/* Asks the CPU library for the call's workspace. The queries that it then makes of us are not the program's,
 * and are not counted. */
void gs_query_workspace(gs_call_frame *frame, const void *const arguments[GS_MOST_ARGUMENTS]);

/* Takes the result of describing, decides, and runs the call on the GPU if that is chosen. If it returns
 * false, the caller forwards the call and then calls gs_forwarded(). */
bool gs_offload(gs_call_frame *frame, gs_reason described);

/* Where it forwards to. */
static inline void *gs_library_routine(const gs_call_frame *frame) {
    const gs_binding *binding = frame->call.binding;
    return binding->uses_fallback ? binding->own : binding->routine;
}

void gs_forwarded(gs_call_frame *frame);

/* Logs the trace's line for a call of a routine or a ScaLAPACK driver that has ended. */
void gs_trace_call(gs_routine routine, const int64_t size[GS_AXIS_COUNT], const gs_outcome *outcome,
                   gs_times predicted);
