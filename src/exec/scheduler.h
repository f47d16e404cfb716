/* Hands calls to the GPUs' queues, as the program's threads see it.
 *
 * All CUDA runs on threads of our own, one for each queue. So the caller's current device, context and error
 * state are never touched, its stack may be small, and start-up can go on in the background.
 *
 * A caller's signal handlers run only while it sleeps, and may then jump, fork or exit. */
#pragma once

#include "src/exec/request.h"
#include "src/runtime/report.h"
#include "src/runtime/signals.h"
#include "src/runtime/system.h"

/* CUDA loads a kernel at its first launch, which takes longer than most calls do. So a GPU that was started
 * in the background runs small made-up calls while no real one waits. */
typedef struct {
    gs_stage stage;                  /* that they need */
    uint64_t samples;                /* a gs_sample_bit() for each */
    gs_call *(*make)(int bit_index); /* the call and its operands in one block, to be freed; or NULL */
} gs_warm_up;

/* Calls of one kind and precision use much the same kernels, and some kinds use those of another. */
static inline uint64_t gs_sample_bit(gs_work_kind kind, gs_precision precision) {
    if (kind == GS_SYLVESTER)
        kind = GS_PRODUCT;
    if (kind == GS_SOLVE || kind == GS_INVERSION || kind == GS_INDEFINITE)
        kind = GS_TRIANGULAR;
    if (kind == GS_REFLECTION || kind == GS_PIVOTED_QR || kind == GS_UNBLOCKED)
        kind = GS_QR;
    return UINT64_C(1) << (kind * GS_PRECISION_COUNT + precision);
}
_Static_assert((GS_GENERAL_VALUES + 1) * GS_PRECISION_COUNT <= 64, "each sample has a bit");

typedef struct gs_scheduler {
    /* A summary, which any thread may read without the lock. */
    _Atomic gs_reason refusal[GS_STAGE_COUNT]; /* why no GPU will ever reach the stage, or GS_OK */
    _Atomic gs_stage running;                  /* on the GPU that is furthest */
    _Atomic double queue_seconds; /* predicted for the unfinished calls of the GPU that has least to do */
    atomic_int idle_gpus;
    _Atomic double stage_begun; /* when the start went on from `running`; 0 if no more is wanted */
    _Atomic double start_begun; /* the same for the first of the stages that have followed one another */

    pthread_mutex_t lock; /* over the rest, and over all in tickets.h */
    struct gs_gpu *gpu[GS_MOST_GPUS];
    int gpu_count;
    gs_stage wanted;
    gs_warm_up warm_up;
    int threads;      /* that the latest caller allows */
    gs_reason closed; /* why every call is refused, or GS_OK */
    int pauses;
    int tickets_begun; /* and not ended */
    unsigned forks;    /* between the first process and this one */
    double exit_deadline;
    bool has_warned_of_stall;
    uint64_t calls[GS_ROUTINE_COUNT];
    gs_event news; /* for those who wait for a start, a pause or a release of memory */
} gs_scheduler;

#define GS_SCHEDULER_INITIALIZER \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* The expected time until `stage` runs; 0 if it does. */
double gs_scheduler_start_seconds(const gs_scheduler *scheduler, gs_stage stage);

static inline bool gs_scheduler_has_begun(const gs_scheduler *scheduler) {
    return scheduler->stage_begun > 0 || scheduler->running > GS_STAGE_NONE;
}

/* The next three leave the caller's `signals` held. */

/* Starts `stage` in the background, and then warms up. Tells why a call cannot use it yet. */
gs_reason gs_scheduler_start(gs_scheduler *scheduler, gs_stage stage, int threads, const gs_warm_up *warm_up,
                             gs_signal_hold *signals);

/* Starts what `call` needs, and waits until it runs on every GPU that can run it, or for `patience` seconds.
 * GS_OK if it then runs on one. */
gs_reason gs_scheduler_await_start(gs_scheduler *scheduler, const gs_call *call, double patience,
                                   gs_signal_hold *signals);

/* Returns when the call is done, or is known not to have changed any input. `feedback` gets an entry for each
 * operand. */
gs_outcome gs_scheduler_run(gs_scheduler *scheduler, const gs_call *call, const gs_request *request,
                            gs_copy_feedback *feedback, gs_signal_hold *signals);

/* Frees the GPU memory that holds matrices. False if that could not be done. */
bool gs_scheduler_release_memory(gs_scheduler *scheduler);

/* For fork: lets the calls that have begun finish, and keeps the GPUs idle until resumed. */
void gs_scheduler_pause(gs_scheduler *scheduler);
void gs_scheduler_resume(gs_scheduler *scheduler);
void gs_scheduler_after_fork_in_child(gs_scheduler *scheduler);

/* For exit: pauses for good, and refuses all later calls. However often it is called, it waits once. */
void gs_scheduler_stop(gs_scheduler *scheduler);
