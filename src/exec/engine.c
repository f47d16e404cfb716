#include "src/exec/engine.h"

#include "src/runtime/log.h"
#include "src/runtime/system.h"

#include <unistd.h>

enum { ENDED_WITH_DAMAGE_STATUS = 70 };

/* How long a half-written call waits for room on a full GPU. It is less than fork and exit wait for the call.
 */
static const double LONGEST_WAIT_FOR_ROOM = 30;
enum { FIRST_NAP_MICROSECONDS = 200, LONGEST_NAP_MICROSECONDS = 100000 };

static CUevent done(const gs_run *run, int tile) {
    return run->job.queue->tile_done[tile % GS_TILE_EVENTS];
}

/* Whether the next tile has an event, and its buffers are free. */
static bool may_begin(const gs_run *run) {
    const gs_tile *tile = &run->plan.tile[run->launched];
    return run->launched < run->limit && run->launched - run->finished < GS_TILE_EVENTS &&
           run->finished >= gs_max(tile->after_runs, tile->after_downloads) &&
           gs_download_covers(&run->down, tile->after_downloads);
}

static gs_progress head_step(gs_run *run) {
    gs_job *job = &run->job;
    if (gs_block_is_empty(run->plan.head) || !gs_upload_covers(&run->up, GS_HEAD))
        return GS_WAITING;
    if (!gs_upload_precede(&run->up, job->queue->compute[0]))
        return GS_FAILED;
    gs_log(GS_LOG_INFO, "%s begins while the rest of its matrix travels",
           gs_routine_name(job->call->routine));
    job->call->family->begin(job, gs_view_block(job->operand[0].device, run->plan.head));
    run->plan.head = (gs_block){0};
    return job->status == GS_OK ? GS_MOVED : GS_FAILED;
}

/* Tiles take turns on the streams, but one that continues the tile before stays on its stream. */
static gs_progress launch_step(gs_run *run) {
    gs_job *job = &run->job;
    if (!may_begin(run) || !gs_upload_covers(&run->up, run->launched))
        return GS_WAITING;
    const gs_tile *tile = &run->plan.tile[run->launched];
    job->stream = run->launched == 0 ? 0 : (job->stream + (tile->follows != 1)) % GS_STREAMS;
    CUstream stream = run->job.queue->compute[job->stream];
    int needed = run->launched - tile->follows;
    if (!gs_upload_precede(&run->up, stream) || (tile->follows > 1 && needed >= run->finished &&
                                                 !GS_CUDA(cuStreamWaitEvent, stream, done(run, needed), 0)))
        return GS_FAILED;
    if (run->launched >= run->delivered || !tile->closes)
        job->call->family->launch(job, tile);
    if (!gs_require(job, job->status != GS_OK || !job->reshaped || gs_plan_deliveries(&run->plan, job),
                    GS_OUT_OF_MEMORY))
        return GS_FAILED;
    return GS_CUDA(cuEventRecord, done(run, run->launched++), stream) ? GS_MOVED : GS_FAILED;
}

static gs_progress finish_step(gs_run *run) {
    gs_progress progress =
        run->finished < run->launched ? gs_poll_cuda_event(done(run, run->finished)) : GS_WAITING;
    run->finished += progress == GS_MOVED;
    return progress;
}

static bool step(gs_run *run, gs_progress progress, bool *moved) {
    *moved |= progress == GS_MOVED;
    gs_require(&run->job, progress != GS_NO_HOST_MEMORY, GS_OUT_OF_MEMORY);
    return progress >= GS_WAITING;
}

/* Keeps the link, the GPU and the thread pool busy until the results of `limit` tiles are back or something
 * fails.
 */
static bool pump(gs_run *run, int limit) {
    bool ok = true;
    run->limit = limit;
    while (ok && (run->finished < limit || !gs_download_covers(&run->down, limit) ||
                  run->down.ended < run->down.midway)) {
        bool moved = false;
        ok = step(run,
                  run->launched < limit ? gs_upload_step(&run->up, run->launched - !may_begin(run))
                                        : GS_WAITING,
                  &moved) &&
             step(run, head_step(run), &moved) && step(run, launch_step(run), &moved) &&
             step(run, finish_step(run), &moved) &&
             step(run,
                  gs_download_step(&run->down, run->holds_back && run->launched < limit ? 0 : run->finished),
                  &moved);
        if (ok && !moved)
            gs_threads_help();
    }
    gs_transfer_stop(&run->up);
    gs_transfer_stop(&run->down);
    for (int i = 0; i < GS_MAX_OPERANDS; i++)
        gs_threads_finish(&run->faulting[i]);
    return ok;
}

static bool run_from_start(gs_run *run, int delivered) {
    run->delivered = delivered;
    run->launched = run->finished = 0;
    gs_transfer_begin(&run->up, 0);
    return pump(run, run->plan.tile_count);
}

/* Part of an input has been overwritten, so the CPU can no longer take over. First the results of the tiles
 * that were launched come down. The rest either does not depend on them or, in a solve, needs just what is
 * now on the host. So the job runs again without those tiles, and only the missing pieces follow. */
static bool resume(gs_run *run) {
    run->job.status = GS_OK;
    run->finished = run->launched;
    gs_transfer_begin(&run->down, run->down.midway);
    const int delivered = (int)gs_max(run->delivered, run->launched);
    return pump(run, run->launched) && (delivered == run->plan.tile_count || run_from_start(run, delivered));
}

/* After a failure: tells whether the GPU is full, and then frees all that no job uses. */
static bool make_room(gs_queue *queue) {
    if (!gs_device_is_full(queue->device))
        return false;
    queue->device->kernels_may_be_missing = true;
    gs_free_idle_memory(queue);
    return true;
}

/* A neighbour's use of memory may pass, so that is worth more than one further try. */
static void complete_or_stop(gs_run *run) {
    gs_queue *queue = run->job.queue;
    const double deadline = gs_now() + LONGEST_WAIT_FOR_ROOM;
    int64_t nap = FIRST_NAP_MICROSECONDS;
    for (bool was_full = make_room(queue); gs_queue_settle(queue);
         nap = gs_min(2 * nap, LONGEST_NAP_MICROSECONDS)) {
        if (resume(run))
            return;
        was_full = make_room(queue) || was_full;
        if (!was_full || gs_now() > deadline)
            break;
        usleep((useconds_t)nap);
    }
    gs_fatal(ENDED_WITH_DAMAGE_STATUS,
             "%s: the GPU failed twice after part of the result had replaced the input; stopping rather than "
             "returning wrong numbers",
             gs_routine_name(run->job.call->routine));
}

static bool works_in_place(const gs_call *call) {
    bool in_place = false;
    for (int i = 0; i < call->operand_count; i++)
        in_place = in_place || call->operand[i].access == (GS_READ | GS_WRITE);
    return in_place;
}

/* A job in blocks cannot hold its results back, since it needs their buffers again. */
static bool is_safe_to_launch(const gs_job *job) {
    gs_queue *queue = job->queue;
    if (queue->device->kernels_may_be_missing && job->blocking.tiles > 0 && works_in_place(job->call))
        return false;
    if (gs_pool_leaves_room(&queue->pool))
        return true;
    gs_free_idle_memory(queue);
    return gs_pool_leaves_room(&queue->pool);
}

static void execute(gs_run *run, const gs_request *request) {
    gs_job *job = &run->job;
    const bool in_place = works_in_place(job->call);
    run->holds_back = in_place && job->blocking.tiles == 0 && job->queue->device->kernels_may_be_missing;
    for (int i = 0; i < job->call->operand_count && job->slice.from == 0; i++) {
        gs_fault_in(&run->faulting[i], &run->fresh_pages[i], job->call, i);
        gs_threads_post(GS_FAULTING, &run->faulting[i]);
    }
    gs_transfer_begin(&run->down, 0);
    if (run_from_start(run, 0))
        return;
    if (run->down.undo)
        gs_undo_restore(run->down.undo);
    if (in_place && run->down.midway > 0 && !run->down.undo && !request->is_on_copies)
        complete_or_stop(run);
    else if (!gs_queue_settle(job->queue))
        job->status = GS_GPU_LOST;
    else
        gs_require(job, false, GS_GPU_ERROR);
}

static void keep_copies(gs_run *run, gs_outcome *outcome) {
    const gs_job *job = &run->job;
    for (int i = 0; i < job->call->operand_count; i++) {
        const gs_placed *operand = &job->operand[i];
        if (gs_call_holder(job->call, i) != i)
            continue;
        if (operand->wants_hash)
            gs_store_set_hash(&job->queue->store, operand->device.data,
                              gs_plan_fingerprint(&run->plan, operand));
        outcome->cache_hits += operand->present;
    }
}

/* Tells whether another attempt may do better. */
static bool attempt(gs_run *run, gs_queue *queue, const gs_order *order, gs_outcome *outcome) {
    gs_job *job = &run->job;
    gs_reason placed = gs_place(job, queue, order);
    job->status = placed;
    job->is_retry = outcome->reason == GS_CHECK_FAILED;
    if (job->status == GS_OK &&
        gs_require(job, is_safe_to_launch(job) && gs_plan_job(&run->plan, job), GS_OUT_OF_MEMORY)) {
        execute(run, order->request);
        outcome->bytes_up += gs_pieces_bytes(run->up.pieces, run->up.midway);
        outcome->bytes_down += gs_pieces_bytes(run->down.pieces, run->down.midway);
    }
    if (job->status == GS_OK)
        keep_copies(run, outcome);
    if (job->status == GS_OK && order->call->family->finish)
        order->call->family->finish(job);
    if (job->status == GS_GPU_ERROR && make_room(queue))
        job->status = GS_OUT_OF_MEMORY;
    outcome->reason = job->status;
    return gs_unplace(job) || (job->status == GS_CHECK_FAILED && job->has_remedy);
}

gs_outcome gs_engine_run(gs_run *run, gs_queue *queue, const gs_order *order) {
    gs_outcome outcome = {0};
    if (!gs_queue_begin_call(queue, order->call))
        return (gs_outcome){.reason = GS_GPU_ERROR};
    run->up.link = &queue->link[GS_UP];
    run->up.pieces = &run->plan.pieces[GS_UP];
    run->down.link = &queue->link[GS_DOWN];
    run->down.pieces = &run->plan.pieces[GS_DOWN];
    run->down.undo = order->undo;
    gs_pool_borrow(&queue->pool, order->request->share_of_node);
    if (attempt(run, queue, order, &outcome))
        attempt(run, queue, order, &outcome);
    if (outcome.reason == GS_OUT_OF_MEMORY && order->has_company && gs_may_fit_alone(&run->job))
        outcome.reason = GS_GPU_BUSY;
    if (!gs_pool_repay(&queue->pool))
        gs_free_idle_memory(queue);
    gs_queue_end_call(queue);
    return outcome;
}
