/* Takes a described call through the policy, and to the GPU if that is the verdict. */
#pragma once

#include "src/cache/history.h"
#include "src/runtime/report.h"
#include "src/runtime/signals.h"

typedef struct {
    gs_outcome outcome;
    gs_times predicted;
    gs_reuse_hints hints;
    gs_feedback feedback;
    gs_work work, planned;  /* with every operand sent; and as the GPU was to get it */
    gs_signal_hold signals; /* while the histories and the scheduler are used, which have locks */
    bool is_studied, learns;
    bool waits;           /* for the start, or for other threads' calls */
    bool has_waited;      /* for a start that then did not come in time */
    bool awaits_takeover; /* it is to begin on the CPU, through gs_take_over() */
    bool was_submitted;   /* to the scheduler */
    double gpu_seconds;   /* without any wait for the start or for other threads; 0 if the GPU did not try */
} gs_routing;

/* The work of a described call, with every operand sent. */
gs_work gs_work_of(const gs_call *call);

/* False if a described call is sure to stay on the CPU. */
bool gs_may_offload(const gs_call *call);

/* On return the call is done, or the outcome says why the CPU library must do it. If the GPU has done
 * it, signals stay held until gs_route_ended(). */
void gs_route(gs_routing *routing, gs_call *call, bool rounds_to_nearest);

/* The same for a call that has begun on the CPU, which would take `cpu_seconds` more. The GPU would get
 * `rest`. It leaves no signals held. */
gs_outcome gs_route_rest(gs_routing *routing, gs_call *rest, double cpu_seconds);

/* Learns from the call, once it is done. `cpu_seconds` is 0 if the GPU did it. An `inner` call is part of
 * another's time. */
void gs_route_ended(gs_routing *routing, const gs_call *call, double cpu_seconds, bool inner);
