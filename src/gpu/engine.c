#include "src/gpu/engine.h"

#include "src/gpu/placement.h"
#include "src/gpu/transfer.h"
#include "src/runtime/log.h"

enum { ENDED_WITH_DAMAGE_STATUS = 70 };

/* One job runs at a time. The plan keeps its memory for the next. */
static struct {
    gs_job job;
    gs_plan plan;
    gs_transfer up, down;
    gs_batch faulting;
    gs_pages fresh_pages;
    int launched, finished; /* tiles */
    gs_reason refusal;      /* from the family's launch */
} run;

/* Tiles that are not final share stream 0, which orders them. Final ones take turns, after those. */
static gs_progress launch_step(const gs_family *family) {
    if (run.launched == run.plan.tile_count || !gs_upload_covers(&run.up, run.launched))
        return GS_WAITING;
    const gs_tile *tile = &run.plan.tile[run.launched];
    int chained = 0;
    while (chained < run.launched && !gs_tile_is_final(run.job.call, &run.plan.tile[chained]))
        chained++;
    run.job.stream = (run.launched - chained) % GS_STREAMS;
    CUstream stream = gs_device.compute[run.job.stream];
    if (!gs_upload_precede(&run.up, stream) ||
        (chained > 0 && run.job.stream != 0 &&
         !GS_CUDA(cuStreamWaitEvent, stream, gs_device.tile_done[chained - 1], 0)))
        return GS_FAILED;
    run.refusal = family->launch(&run.job, tile);
    if (run.refusal != GS_OK)
        return GS_FAILED;
    return GS_CUDA(cuEventRecord, gs_device.tile_done[run.launched++], stream) ? GS_MOVED : GS_FAILED;
}

static gs_progress finish_step(void) {
    gs_progress progress =
        run.finished < run.launched ? gs_event_poll(gs_device.tile_done[run.finished]) : GS_WAITING;
    run.finished += progress == GS_MOVED;
    return progress;
}

static bool step(gs_progress progress, bool *moved) {
    *moved |= progress == GS_MOVED;
    return progress != GS_FAILED;
}

/* Keeps the link, the GPU and the crew busy until the result is back or something fails. */
static bool pump(const gs_family *family) {
    bool ok = true;
    while (ok && run.down.ended < run.down.pieces->count) {
        bool moved = false;
        ok = step(gs_upload_step(&run.up, run.launched), &moved) && step(launch_step(family), &moved) &&
             step(finish_step(), &moved) && step(gs_download_step(&run.down, run.finished), &moved);
        if (ok && !moved)
            gs_crew_help();
    }
    gs_transfer_stop(&run.up);
    gs_transfer_stop(&run.down);
    gs_crew_finish(&run.faulting);
    return ok;
}

static void rewind_tiles(void) {
    run.launched = run.finished = 0;
    gs_transfer_begin(&run.up, &run.plan.pieces[GS_UP], 0);
}

/* Part of an input has been overwritten, so the CPU can no longer take over. If every tile was launched,
 * the GPU holds the whole result. If not, this is a product, where what is still to come does not depend on
 * what has come back, and it runs again. Either way only the missing pieces come down. */
static void complete_or_stop(const gs_family *family, bool settled) {
    if (run.launched == run.plan.tile_count)
        run.finished = run.launched;
    else
        rewind_tiles();
    gs_transfer_begin(&run.down, run.down.pieces, run.down.midway);
    if (!settled || !pump(family))
        gs_fatal(
            ENDED_WITH_DAMAGE_STATUS,
            "%s: the GPU failed twice after part of the result had replaced the input; stopping rather than "
            "returning wrong numbers",
            gs_routine_name(run.job.call->routine));
}

static gs_reason execute(const gs_family *family) {
    const gs_operand *result = gs_call_result(run.job.call);
    rewind_tiles();
    gs_transfer_begin(&run.down, &run.plan.pieces[GS_DOWN], 0);
    run.refusal = GS_OK;
    gs_fault_in(&run.faulting, &run.fresh_pages, result, gs_call_element(run.job.call));
    gs_crew_post(GS_FAULTING, &run.faulting);
    if (pump(family))
        return GS_OK;
    bool settled = gs_device_settle();
    if ((result->access & GS_READ) && run.down.midway > 0) {
        complete_or_stop(family, settled);
        return GS_OK;
    }
    return !settled ? GS_GPU_LOST : run.refusal != GS_OK ? run.refusal : GS_GPU_ERROR;
}

gs_outcome gs_engine_run(const gs_request *request) {
    const gs_call *call = request->call;
    const gs_family *family = gs_family_for(call->routine);
    gs_outcome outcome = {.reason = gs_place(&run.job, request)};
    if (outcome.reason == GS_OK && !gs_plan_job(&run.plan, &run.job, request->flops))
        outcome.reason = GS_OUT_OF_MEMORY;
    if (outcome.reason == GS_OK) {
        outcome.reason = execute(family);
        outcome.bytes_up = gs_pieces_bytes(run.up.pieces, run.up.midway);
        outcome.bytes_down = gs_pieces_bytes(run.down.pieces, run.down.midway);
    }
    for (int i = 0; outcome.reason == GS_OK && i < call->operand_count; i++)
        outcome.cache_hits += run.job.operand[i].present && gs_call_holder(call, i) == i;
    if (outcome.reason == GS_OK && family->finish)
        family->finish(&run.job);
    gs_unplace(&run.job, outcome.reason == GS_OK);
    return outcome;
}
