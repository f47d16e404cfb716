#include "src/exec/tickets.h"

#include "src/exec/worker.h"
#include "src/runtime/log.h"
#include "src/runtime/processor.h"

#include <math.h>

/* A step of the start that takes this long is taken to hang, and nothing waits for it any more. The longest,
 * loading cuBLAS from a cold disk, takes a few seconds. */
static const double STALL_SECONDS = 8;

/* What a call should expect to wait behind a late step of the start, or behind a warm-up call. */
static const double STEP_SECONDS = 0.03;

double gs_seconds_to_stall(const gs_worker *worker) {
    return worker->state == GS_STARTING ? worker->since + STALL_SECONDS - gs_now() : INFINITY;
}

bool gs_gpu_is_stalled(const gs_gpu *gpu) {
    if (gs_seconds_to_stall(gpu->worker[0]) > 0)
        return false;
    if (!gpu->scheduler->has_warned_of_stall)
        gs_log(GS_LOG_WARN, "CUDA has not started in %g s; nothing waits for it any longer", STALL_SECONDS);
    gpu->scheduler->has_warned_of_stall = true;
    return true;
}

gs_reason gs_gpu_obstacle(const gs_gpu *gpu, gs_stage stage) {
    const gs_reason closed = gpu->scheduler->closed;
    const gs_reason reason = closed != GS_OK ? closed : gs_health_obstacle(&gpu->device.health, stage);
    return reason == GS_OK && gs_gpu_is_stalled(gpu) ? GS_NOT_STARTED : reason;
}

static unsigned bit_of(const gs_gpu *gpu) {
    return 1U << gpu->device.index;
}

/* Matrices that the call counts on finding. */
static unsigned holders_of_copies(const gs_ticket *ticket) {
    unsigned holders = ~0U;
    for (int i = 0; i < ticket->call.operand_count; i++) {
        const gs_region region = gs_region_of(&ticket->call, i);
        if (ticket->request.reuse[i].now != GS_NO_PROOF)
            holders &= gs_store_holders(&region, ticket->call.operand[i].access != GS_READ);
    }
    return holders;
}

/* The least loaded of `candidates`; among equals, one of `holders`, and then the first. */
static gs_gpu *choose_gpu(const gs_scheduler *scheduler, unsigned candidates, unsigned holders) {
    gs_gpu *best = NULL;
    for (int i = 0; i < scheduler->gpu_count; i++) {
        gs_gpu *gpu = scheduler->gpu[i];
        if ((candidates & bit_of(gpu)) &&
            (!best || gpu->seconds < best->seconds ||
             (gpu->seconds == best->seconds && (holders & bit_of(gpu)) && !(holders & bit_of(best)))))
            best = gpu;
    }
    return best;
}

static void add_share(gs_ticket *ticket, int index, gs_gpu *gpu) {
    gs_share *share = &ticket->share[index];
    *share = (gs_share){.ticket = ticket,
                        .gpu = gpu,
                        .slice = gs_slice_of(&ticket->call, index, ticket->shares),
                        .seconds = ticket->request.predicted_seconds / ticket->shares};
    if (ticket->has_begun)
        TAILQ_INSERT_HEAD(&gpu->line, share, in_line);
    else
        TAILQ_INSERT_TAIL(&gpu->line, share, in_line);
    gpu->load++;
    gpu->seconds += share->seconds;
    gs_gpu_wake(gpu);
}

bool gs_ticket_post(gs_scheduler *scheduler, gs_ticket *ticket) {
    const gs_stage stage = ticket->call.family->needs;
    unsigned usable = 0;
    unsigned idle = 0;
    for (int i = 0; i < scheduler->gpu_count; i++) {
        const gs_gpu *gpu = scheduler->gpu[i];
        if (gs_health_serves(&gpu->device.health, stage) && gs_gpu_obstacle(gpu, stage) == GS_OK &&
            !(ticket->failed_gpus & bit_of(gpu))) {
            usable |= bit_of(gpu);
            idle |= gpu->load == 0 ? bit_of(gpu) : 0;
        }
    }
    if (usable == 0)
        return false;
    const unsigned holders = scheduler->gpu_count > 1 ? holders_of_copies(ticket) : 0;
    if (ticket->request.needs_its_copies && (usable & holders))
        usable &= holders;
    const int most = (int)gs_min(ticket->request.most_gpus, __builtin_popcount(usable & idle));
    ticket->shares = ticket->shares_left = most > 1 ? (int)gs_min(most, gs_most_slices(&ticket->call)) : 1;
    ticket->outcome.reason = GS_OK;
    for (int i = 0; i < ticket->shares; i++) {
        gs_gpu *gpu = choose_gpu(scheduler, usable, holders);
        usable &= ~bit_of(gpu);
        add_share(ticket, i, gpu);
    }
    return true;
}

static void unload(const gs_share *share) {
    gs_gpu *gpu = share->gpu;
    gpu->load--;
    gpu->seconds = gpu->load > 0 ? gpu->seconds - share->seconds : 0;
}

static void end(gs_ticket *ticket) {
    ticket->has_ended = true;
    gs_event_signal(&ticket->ended);
}

void gs_ticket_withdraw(gs_ticket *ticket, gs_reason reason) {
    for (gs_share *share = ticket->share; share < ticket->share + ticket->shares; share++) {
        TAILQ_REMOVE(&share->gpu->line, share, in_line);
        unload(share);
        gs_gpu_wake(share->gpu);
    }
    ticket->outcome.reason = reason;
    end(ticket);
}

void gs_share_begin(gs_share *share) {
    TAILQ_REMOVE(&share->gpu->line, share, in_line);
    share->gpu->scheduler->tickets_begun += !share->ticket->has_begun;
    share->ticket->has_begun = true;
}

void gs_share_put_back(gs_share *share) {
    TAILQ_INSERT_HEAD(&share->gpu->line, share, in_line);
}

/* Otherwise it lies in the call, and every GPU would find the same. */
static bool lies_with_gpu(gs_reason reason) {
    return reason == GS_GPU_ERROR || reason == GS_GPU_LOST || reason == GS_OUT_OF_MEMORY ||
           reason == GS_NOT_STARTED;
}

/* If one share has failed, the others' results are taken back, and the call begins again without its GPU. */
static void conclude(gs_scheduler *scheduler, gs_ticket *ticket) {
    for (gs_share *share = ticket->share; share < ticket->share + ticket->shares; share++) {
        if (ticket->outcome.reason == GS_OK)
            gs_report_count_gpu_call(share->gpu->device.index);
        else
            gs_undo_restore(&share->undo);
    }
    if (lies_with_gpu(ticket->outcome.reason) && gs_ticket_post(scheduler, ticket))
        return;
    scheduler->tickets_begun--;
    end(ticket);
}

void gs_share_end(gs_share *share, gs_outcome outcome) {
    gs_ticket *ticket = share->ticket;
    gs_outcome *total = &ticket->outcome;
    unload(share);
    ticket->failed_gpus |= outcome.reason != GS_OK ? bit_of(share->gpu) : 0;
    total->reason = total->reason != GS_OK ? total->reason : outcome.reason;
    total->seconds = gs_larger(total->seconds, outcome.seconds);
    total->bytes_up += outcome.bytes_up;
    total->bytes_down += outcome.bytes_down;
    total->cache_hits += outcome.cache_hits;
    total->room = gs_larger(total->room, outcome.room);
    if (--ticket->shares_left == 0)
        conclude(share->gpu->scheduler, ticket);
}

/* A ticket that goes elsewhere is never added to this line, so the walk stays valid. Its other shares count
 * as begun, and run to no purpose, but a GPU is lost only once. */
void gs_gpu_clear_obstructed(gs_gpu *gpu) {
    for (gs_share *share = TAILQ_FIRST(&gpu->line), *next = NULL; share; share = next) {
        next = TAILQ_NEXT(share, in_line);
        const gs_reason reason = gs_gpu_obstacle(gpu, share->ticket->call.family->needs);
        if (reason == GS_OK)
            continue;
        gs_share_begin(share);
        gs_share_end(share, (gs_outcome){.reason = reason});
    }
}

/* A thread that has just been signalled finds the lock still taken. Sleeping on it would cost a second
 * wake-up, which takes longer than a small call's kernel. */
void gs_scheduler_lock(gs_scheduler *scheduler) {
    enum { TRIES = 200 };
    for (int tries = 0; tries < TRIES; tries++) {
        if (pthread_mutex_trylock(&scheduler->lock) == 0)
            return;
        gs_relax();
    }
    pthread_mutex_lock(&scheduler->lock);
}

static gs_reason common_refusal(const gs_scheduler *scheduler, gs_stage stage) {
    gs_reason reason = GS_OK;
    for (int i = scheduler->gpu_count - 1; i >= 0; i--)
        if ((reason = scheduler->gpu[i]->device.health.refusal[stage]) == GS_OK)
            break;
    return reason != GS_OK ? reason : scheduler->closed;
}

void gs_scheduler_unlock(gs_scheduler *scheduler) {
    gs_stage running = GS_STAGE_NONE;
    double seconds = INFINITY;
    int idle = 0;
    for (int i = 0; i < scheduler->gpu_count; i++) {
        const gs_gpu *gpu = scheduler->gpu[i];
        const gs_health *health = &gpu->device.health;
        running = health->running > running && !gs_health_is_gone(health) ? health->running : running;
        if (!gs_health_serves(health, GS_STAGE_BLAS))
            continue;
        const bool is_starting = gpu->worker_count == 1 && gpu->worker[0]->state == GS_STARTING;
        seconds = gs_smaller(seconds, gpu->seconds + (is_starting ? STEP_SECONDS : 0));
        idle += gpu->load == 0;
    }
    for (gs_stage stage = GS_STAGE_DRIVER; stage < GS_STAGE_COUNT; stage++)
        if (scheduler->refusal[stage] == GS_OK && common_refusal(scheduler, stage) != GS_OK)
            scheduler->refusal[stage] = common_refusal(scheduler, stage);
    const bool wants_more = running < scheduler->wanted;
    if (wants_more != (scheduler->start_begun > 0))
        scheduler->start_begun = wants_more ? gs_now() : 0;
    if (running != scheduler->running || wants_more != (scheduler->stage_begun > 0))
        scheduler->stage_begun = wants_more ? gs_now() : 0;
    atomic_store_explicit(&scheduler->running, running, memory_order_release);
    atomic_store_explicit(&scheduler->queue_seconds, isfinite(seconds) ? seconds : 0, memory_order_relaxed);
    atomic_store_explicit(&scheduler->idle_gpus, idle, memory_order_relaxed);
    pthread_mutex_unlock(&scheduler->lock);
}
