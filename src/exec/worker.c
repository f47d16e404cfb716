#include "src/exec/worker.h"

#include "src/device/startup.h"
#include "src/host/cores.h"
#include "src/runtime/environment.h"
#include "src/runtime/loader_lock.h"
#include "src/runtime/log.h"
#include "src/runtime/processor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How long a worker polls for the next call. That spares a wake-up, but takes a core from the program. */
static const double SPIN_SECONDS = 1e-3;
/* Before a further queue that found the GPU full goes on with its start. */
static const double BACK_OFF_SECONDS = 4;

enum { STACK_BYTES = 8 << 20, LEAST_QUEUES = 2 };

typedef enum { NOTHING, FORGET_CONTEXT, RELEASE_MEMORY, START, RUN, WARM_UP, END } duty;

static bool is_first(const gs_worker *worker) {
    return worker == worker->gpu->worker[0];
}

/* During a pause, only a ticket that has begun goes on. */
static gs_share *next_share(const gs_gpu *gpu) {
    gs_share *share = TAILQ_FIRST(&gpu->line);
    while (share && gpu->scheduler->pauses > 0 && !share->ticket->has_begun)
        share = TAILQ_NEXT(share, in_line);
    return share;
}

static uint64_t cold_samples(const gs_gpu *gpu) {
    return gs_health_serves(&gpu->device.health, GS_STAGE_BLAS) ? gpu->scheduler->warm_up.samples & ~gpu->warm
                                                                : 0;
}

/* The first worker leads the start, and the others follow to the stage that it has reached. */
static duty duty_of(const gs_worker *worker) {
    const gs_gpu *gpu = worker->gpu;
    const gs_health *health = &gpu->device.health;
    const gs_share *share = next_share(gpu);
    if (gpu->is_reserved || (gpu->scheduler->pauses > 0 && !share))
        return NOTHING;
    if (gpu->was_reset || gpu->must_release)
        return !is_first(worker) || gpu->busy > 0 ? NOTHING
               : gpu->was_reset                   ? FORGET_CONTEXT
                                                  : RELEASE_MEMORY;
    if (gs_health_is_gone(health))
        return END;
    if (is_first(worker) ? gs_health_may_start(health, gpu->scheduler->wanted)
                         : worker->queue.stage < health->running && gs_now() >= worker->next_try)
        return START;
    if (is_first(worker) && gpu->load == 0 && cold_samples(gpu))
        return WARM_UP;
    return share && worker->queue.stage >= share->ticket->call.family->needs &&
                   !(share->runs_alone && gpu->busy > 0)
               ? RUN
               : NOTHING;
}

static void begin_work(gs_worker *worker, bool is_alone) {
    gs_gpu *gpu = worker->gpu;
    gpu->busy++;
    gpu->is_reserved = is_alone;
    gs_gpu_wake(gpu);
    gs_scheduler_unlock(gpu->scheduler);
}

static void end_work(gs_worker *worker) {
    gs_gpu *gpu = worker->gpu;
    gs_scheduler_lock(gpu->scheduler);
    gpu->busy--;
    gpu->is_reserved = false;
    worker->state = GS_AWAKE;
}

static void stop_at_exit(int status, void *scheduler) {
    (void)status;
    gs_scheduler_stop(scheduler);
}

/* Exit handlers run last to first, and NVIDIA's libraries add theirs as they load and as they meet new kinds
 * of call. Ours must come before those, so it is added again after such work. The main thread has a surer way
 * (src/route/lifecycle.c); this is for exit from any other. */
static void lead_exit(gs_scheduler *scheduler) {
    on_exit(stop_at_exit, scheduler);
}

static void forget_context(gs_worker *worker) {
    gs_gpu *gpu = worker->gpu;
    gs_device_forget(&gpu->device);
    for (int i = 0; i < gpu->worker_count; i++)
        gs_queue_init(&gpu->worker[i]->queue, &gpu->device, i);
    gpu->was_reset = gpu->must_release = false;
}

static void note_reset(gs_gpu *gpu) {
    gpu->was_reset = true;
    gpu->device.health.running = GS_STAGE_NONE;
}

static void release_memory(gs_worker *worker) {
    worker->state = GS_WORKING;
    begin_work(worker, true);
    const bool was_reset = gs_queue_was_reset(&worker->queue);
    if (!was_reset)
        gs_free_idle_memory(&worker->queue);
    end_work(worker);
    worker->gpu->must_release = false;
    if (was_reset)
        note_reset(worker->gpu);
}

static void add_listed_gpus(gs_scheduler *scheduler) {
    while (scheduler->gpu_count < gs_device_count() && gs_add_gpu(scheduler)) {
    }
}

static void take_start_step(gs_worker *worker) {
    gs_gpu *gpu = worker->gpu;
    gs_scheduler *scheduler = gpu->scheduler;
    gs_health *health = &gpu->device.health;
    const int threads = scheduler->threads;
    const gs_stage before = worker->queue.stage;
    worker->state = GS_STARTING;
    worker->since = gs_now();
    begin_work(worker, false);
    const bool was_reset = gs_queue_was_reset(&worker->queue);
    const gs_reason reason = was_reset ? GS_OK : gs_queue_advance(&worker->queue);
    if (before == GS_STAGE_NONE && worker->queue.stage > before && is_first(worker))
        gs_log(GS_LOG_INFO, "copy threads: %d", gs_threads_start(threads));
    lead_exit(scheduler);
    end_work(worker);
    if (was_reset) {
        note_reset(gpu);
    } else if (!is_first(worker) && reason == GS_OUT_OF_MEMORY) {
        gs_log(GS_LOG_INFO, "the GPU is too full for a further queue");
        worker->next_try = gs_now() + BACK_OFF_SECONDS;
    } else if (!is_first(worker) && reason != GS_OK) {
        gs_log(GS_LOG_INFO, "going on without a further queue: %s", gs_reason_name(reason));
        worker->state = GS_RETIRED;
        gpu->most_workers = gpu->worker_count;
    } else if (is_first(worker) && !gpu->was_reset) {
        add_listed_gpus(scheduler);
        gs_health_note_step(health, reason, worker->queue.stage, scheduler->wanted);
    }
}

/* A share that meets others on the GPU is timed by its part of it. */
static gs_outcome run_order(gs_worker *worker, const gs_order *order, int running) {
    const double start = gs_now();
    gs_threads_limit(order->call->threads);
    gs_threads_start(order->call->threads);
    gs_outcome outcome = gs_engine_run(&worker->run, &worker->queue, order);
    outcome.seconds = (gs_now() - start) / running;
    if (outcome.reason == GS_OUT_OF_MEMORY)
        outcome.room = (double)gs_pool_room(&worker->queue.pool);
    return outcome;
}

static void end_share(gs_worker *worker, gs_share *share, gs_outcome outcome) {
    gs_gpu *gpu = worker->gpu;
    gs_device *device = &gpu->device;
    const bool was_gone = gs_health_is_gone(&device->health);
    gs_health_note_call(&device->health, outcome.reason, share->ticket->call.routine,
                        device->kernels_may_be_missing);
    if (!was_gone && gs_health_is_gone(&device->health)) {
        gpu->must_release = true;
        if (gpu->busy == 0)
            release_memory(worker);
    }
    if (outcome.reason == GS_GPU_ERROR && device->kernels_may_be_missing)
        outcome.reason = GS_OUT_OF_MEMORY;
    gs_share_end(share, outcome);
}

/* A copy that found no room beside the others may find it then. */
static void make_run_alone(gs_share *share) {
    share->runs_alone = true;
    for (int i = 0; share->ticket->shares == 1 && i < GS_MAX_OPERANDS; i++)
        share->ticket->feedback[i].lost_bet &= share->ticket->feedback[i].changed;
}

static void run_share(gs_worker *worker) {
    gs_gpu *gpu = worker->gpu;
    gs_scheduler *scheduler = gpu->scheduler;
    gs_share *share = next_share(gpu);
    gs_ticket *ticket = share->ticket;
    const gs_order order = {.call = &ticket->call,
                            .request = &ticket->request,
                            .slice = share->slice,
                            .has_company = gpu->worker_count > 1 && !share->runs_alone,
                            .feedback = ticket->feedback,
                            .undo = scheduler->gpu_count > 1 ? &share->undo : NULL};
    const uint64_t earlier_calls = scheduler->calls[ticket->call.routine]++;
    const int running = gpu->busy + 1;
    gpu->warm |= gs_sample_bit(gs_kind_of(ticket->call.routine), gs_call_precision(&ticket->call));
    gs_share_begin(share);
    worker->state = GS_WORKING;
    worker->polls = ticket->call.threads > 1;
    begin_work(worker, share->runs_alone);
    const bool was_reset = gs_queue_was_reset(&worker->queue);
    const gs_outcome outcome = was_reset ? (gs_outcome){0} : run_order(worker, &order, running);
    if ((earlier_calls & (earlier_calls - 1)) == 0)
        lead_exit(scheduler);
    end_work(worker);
    /* A call that began as the only one may have got company since. */
    const bool is_crowded_out =
        !share->runs_alone &&
        (outcome.reason == GS_GPU_BUSY ||
         (outcome.reason == GS_OUT_OF_MEMORY && !order.has_company && gpu->worker_count > 1));
    if (was_reset)
        note_reset(gpu);
    if (is_crowded_out)
        make_run_alone(share);
    if (was_reset || is_crowded_out)
        gs_share_put_back(share);
    else
        end_share(worker, share, outcome);
}

/* With an undo log, no failure of a made-up call can end the process. */
static gs_reason run_sample(gs_worker *worker, gs_call *call, int threads) {
    if (!call || call->family->needs > worker->queue.stage)
        return GS_OK;
    gs_log(GS_LOG_INFO, "loading the kernels of %s", gs_routine_name(call->routine));
    call->threads = threads;
    gs_copy_feedback feedback[GS_MAX_OPERANDS] = {0};
    gs_undo_log undo = {0};
    const gs_order order = {
        .call = call, .request = &(gs_request){0}, .has_company = true, .feedback = feedback, .undo = &undo};
    const gs_reason reason = run_order(worker, &order, 1).reason;
    gs_undo_discard(&undo);
    if (reason != GS_OK)
        gs_log(GS_LOG_INFO, "some kernels stay unloaded: %s", gs_reason_name(reason));
    return reason;
}

/* A failure is left for a real call to meet, unless it has cost us the GPU. */
static void warm_up(gs_worker *worker) {
    gs_gpu *gpu = worker->gpu;
    gs_scheduler *scheduler = gpu->scheduler;
    const gs_warm_up wanted = scheduler->warm_up;
    const int threads = scheduler->threads;
    const int index = __builtin_ctzll(cold_samples(gpu));
    gpu->warm |= UINT64_C(1) << index;
    worker->state = GS_STARTING;
    worker->since = gs_now();
    begin_work(worker, false);
    const bool was_reset = gs_queue_was_reset(&worker->queue);
    gs_call *call = was_reset ? NULL : wanted.make(index);
    const gs_reason reason = run_sample(worker, call, threads);
    lead_exit(scheduler);
    end_work(worker);
    if (was_reset) {
        note_reset(gpu);
    } else if (reason == GS_GPU_LOST) {
        gs_health_note_call(&gpu->device.health, reason, call->routine, false);
        gpu->must_release = true;
    }
    free(call);
}

static void unlock_and_sleep(gs_worker *worker) {
    gs_scheduler *scheduler = worker->gpu->scheduler;
    const uint32_t seen = gs_event_count(&worker->wake);
    worker->state = GS_ASLEEP;
    gs_gpu_wake(worker->gpu);
    gs_scheduler_unlock(scheduler);
    gs_event_wait(&worker->wake, seen, worker->polls ? SPIN_SECONDS : 0, INFINITY);
    worker->polls = false;
}

static void do_duty(gs_worker *worker, duty due) {
    gs_gpu *gpu = worker->gpu;
    if (due == FORGET_CONTEXT)
        forget_context(worker);
    else if (due == RELEASE_MEMORY)
        release_memory(worker);
    else if (due == START)
        take_start_step(worker);
    else if (due == RUN)
        run_share(worker);
    else if (due == WARM_UP)
        warm_up(worker);
    else if (due == END)
        worker->state = GS_RETIRED;
    if (due != RUN || gs_health_is_gone(&gpu->device.health) || gpu->scheduler->pauses > 0) {
        gs_gpu_clear_obstructed(gpu);
        gs_event_signal(&gpu->scheduler->news);
    }
}

/* At exit the thread stays: ending it would run CUDA's thread destructors beside its exit handlers. */
static void *work(void *argument) {
    gs_worker *worker = argument;
    gs_scheduler *scheduler = worker->gpu->scheduler;
    gs_fp_reset();
    gs_use_copied_environment();
    gs_scheduler_lock(scheduler);
    worker->thread = pthread_self();
    while (worker->state != GS_RETIRED) {
        if (duty_of(worker) == NOTHING)
            unlock_and_sleep(worker);
        else
            gs_scheduler_unlock(scheduler);
        gs_pass_loader_lock(); /* so that a caller that holds it can still take its ticket back */
        gs_scheduler_lock(scheduler);
        worker->state = GS_AWAKE;
        const duty due = duty_of(worker);
        if (due != NOTHING)
            do_duty(worker, due);
    }
    gs_gpu_wake(worker->gpu);
    gs_scheduler_unlock(scheduler);
    return NULL;
}

static bool add_worker(gs_gpu *gpu) {
    gs_worker *worker = aligned_alloc(_Alignof(gs_worker), sizeof *worker);
    if (!worker)
        return false;
    memset(worker, 0, sizeof *worker);
    worker->gpu = gpu;
    worker->state = GS_AWAKE;
    gs_queue_init(&worker->queue, &gpu->device, gpu->worker_count);
    if (!gs_spawn("gpushim", work, worker, STACK_BYTES)) {
        free(worker);
        return false;
    }
    gpu->worker[gpu->worker_count++] = worker;
    return true;
}

/* A worker polls while its call runs, so half of the cores are left for copying. */
bool gs_add_gpu(gs_scheduler *scheduler) {
    gs_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return false;
    gpu->scheduler = scheduler;
    gpu->device.index = scheduler->gpu_count;
    gpu->most_workers = (int)gs_min(GS_MOST_QUEUES, gs_max(LEAST_QUEUES, gs_usable_cores() / 2));
    TAILQ_INIT(&gpu->line);
    lead_exit(scheduler);
    gs_copy_environment();
    if (!add_worker(gpu)) {
        free(gpu);
        return false;
    }
    scheduler->gpu[scheduler->gpu_count++] = gpu;
    return true;
}

void gs_gpu_wake(gs_gpu *gpu) {
    int working = 0;
    for (int i = 0; i < gpu->worker_count; i++) {
        gs_worker *worker = gpu->worker[i];
        working += worker->state == GS_WORKING;
        if (worker->state > GS_AWAKE || duty_of(worker) == NOTHING)
            continue;
        if (worker->state == GS_ASLEEP)
            gs_event_signal(&worker->wake);
        worker->state = GS_AWAKE;
        return;
    }
    const gs_share *share = next_share(gpu);
    if (working == gpu->worker_count && working < gpu->most_workers && share && !share->runs_alone &&
        !gpu->is_reserved && gpu->scheduler->pauses == 0 && !add_worker(gpu))
        gpu->most_workers = gpu->worker_count;
}
