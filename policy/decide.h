/* The choice of route. Pure functions. */
#pragma once

#include "policy/model.h"
#include "policy/reason.h"

/* The GPU must be predicted this many times faster. Trades small gains for safety from a wrong estimate. */
#define GS_MARGIN 1.15
#define GS_MEASURED_MARGIN 1.03

static inline double gs_margin(const gs_work *work) {
    return work->measured[gs_is_resident(work)] ? GS_MEASURED_MARGIN : GS_MARGIN;
}

typedef enum { GS_MODE_AUTO, GS_MODE_CPU, GS_MODE_GPU } gs_mode;

/* What the user asked for, for one routine. */
typedef struct {
    gs_mode mode;
    bool fixed; /* the two thresholds replace the cost model */
    double min_flops, min_intensity;
    bool wait_for_start;
    bool may_reuse;
} gs_rule;

typedef struct {
    double start_seconds;  /* until what this call needs is loaded; 0 once that is done */
    double missed_seconds; /* what a running GPU would have saved so far */
    double queue_seconds;  /* predicted time of other threads' calls that come first */
    double stake_seconds;  /* lost by a start that is of no use; 0 once it has begun */
    double age_seconds;    /* of the process */
    double grace_seconds;  /* for which the CPU library may still give way to the start */
} gs_gpu_state;

typedef enum {
    GS_STAY,            /* run on the CPU */
    GS_STAY_AND_START,  /* run on the CPU while the GPU starts */
    GS_START_AND_RETRY, /* wait for the start, then decide again with the GPU's own rates */
    GS_OFFLOAD,
} gs_action;

typedef struct {
    gs_action action;
    gs_reason reason; /* for staying */
    gs_times times;
    double patience; /* seconds worth waiting for the GPU to start, or to take the call */
} gs_verdict;

/* The work of CUDA's start on one core, and what CUDA adds to a program's exit. */
#define GS_START_SECONDS 0.45
#define GS_EXIT_SECONDS 0.15
/* A start that takes this many times as long as expected is reading its files from a disk. */
#define GS_USUAL_START 2

/* The stake of a start, for each of the `ranks` on a node, if the CPU library computes on `threads`. */
double gs_start_stake(int ranks, int threads);

/* What a call adds to the missed savings, while the GPU does not run. It may be negative. `pause_seconds`
 * have passed since the last such call ended. */
double gs_missed_saving(gs_work_kind kind, gs_times times, double pause_seconds);

/* The savings that a process of this age lets pass before it starts CUDA. */
double gs_savings_to_start(double stake_seconds, double age_seconds);

/* Seconds for which a call that would save `saving` is to wait for the start; 0 if it is not to. */
double gs_patience_for_start(const gs_gpu_state *gpu, double saving);

/* No call of this kind with fewer FLOP is ever offloaded under `rule`. May be infinite. */
double gs_least_flops(const gs_rule *rule, gs_work_kind kind);

gs_verdict gs_decide(const gs_rule *rule, const gs_machine *machine, const gs_gpu_state *gpu,
                     const gs_work *work);
