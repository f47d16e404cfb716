#include "src/exec/placement.h"

#include "src/device/pinned.h"
#include "src/exec/scratch.h"
#include "src/runtime/log.h"

enum { LEAST_BYTES_TO_ASK = 1 << 16 }; /* asking whether memory is pinned costs more than copying this much */

_Static_assert((int)GS_MAX_OPERANDS <= (int)GS_POOL_BLOCKS, "the pool has a block for every operand");

static bool can_skip_staging(const gs_call *call, int index) {
    const gs_operand *operand = &call->operand[index];
    if (operand->part != GS_FULL || gs_has_items(operand) || gs_call_bytes(call, index) < LEAST_BYTES_TO_ASK)
        return false;
    gs_region region = gs_region_of(call, index);
    gs_range span = gs_region_span(&region);
    return (operand->rows * operand->element >= GS_LEAST_PADDED_COLUMN || operand->ld == operand->rows) &&
           operand->ld * operand->element <= INT32_MAX && gs_is_pinned(span.start, span.end);
}

static void lease(gs_placed *placed, gs_lease terms) {
    if (!terms.device)
        return;
    placed->device.data = terms.device;
    placed->device.ld = terms.ld;
    placed->present = terms.present;
    placed->watch = terms.watch;
    placed->wants_hash = terms.wants_hash;
    /* An input is seen only in staging. A result that is kept comes down through it anyway. */
    if (placed->host.access == GS_READ && (terms.watch || terms.wants_hash))
        placed->memory = GS_PAGEABLE;
}

static gs_range written_span(const gs_call *call, int index) {
    const gs_operand *operand = &call->operand[index];
    gs_region region = gs_region_of(call, index);
    return (operand->access & GS_WRITE) && operand->cols > 0 ? gs_region_span(&region) : (gs_range){0, 0};
}

static bool result_lies_between_columns(const gs_call *call, const gs_region *region) {
    for (int i = 0; i < call->operand_count; i++)
        if (gs_ranges_meet(gs_watch_pages(region), written_span(call, i)))
            return true;
    return false;
}

/* A kernel completes a mirrored triangle in place, and cuSOLVER may borrow the diagonal of reflectors. */
static gs_copy_use use_of(const gs_call *call, int index) {
    const gs_operand *operand = &call->operand[index];
    if (operand->access != GS_READ)
        return GS_CONSUMES;
    return operand->mirror || call->family->needs == GS_STAGE_SOLVER ? GS_ALTERS : GS_READS;
}

/* Another thread may have made the copy while this call waited for its turn. If the call made it anew, so
 * would those that were planned during its upload, without end. */
static bool is_kept_already(const gs_region *region, gs_proof wanted) {
    return wanted != GS_NO_PROOF && gs_store_predict(region, false) >= wanted;
}

/* All copies are found before any is admitted: a new one is not filled yet, and must not serve another
 * operand. */
static gs_reason lease_inputs(gs_job *job, const gs_order *order) {
    const gs_call *call = job->call;
    const gs_store_user *user = &job->queue->store;
    const gs_reuse *reuse = order->request->reuse;
    gs_copy_feedback *feedback = order->feedback;
    gs_region region[GS_MAX_OPERANDS] = {0};
    gs_proof keep[GS_MAX_OPERANDS] = {0};
    for (int i = 0; i < call->operand_count; i++) {
        const gs_copy_use use = use_of(call, i);
        region[i] = gs_region_of(call, i);
        keep[i] = use == GS_CONSUMES ? GS_NO_PROOF : reuse[i].keep;
        if (keep[i] == GS_WATCHED && result_lies_between_columns(call, &region[i])) {
            keep[i] = GS_HASHED;
            feedback[i].unwatchable = true;
        }
        const bool counts_on_copy = reuse[i].now != GS_NO_PROOF;
        if (!counts_on_copy && !is_kept_already(&region[i], keep[i]))
            continue;
        const gs_lease found = gs_store_find(user, &region[i], keep[i], use, &feedback[i]);
        if (found.is_taken)
            return GS_GPU_BUSY;
        lease(&job->operand[i], found);
        if (!found.present && counts_on_copy && order->request->needs_its_copies)
            return GS_MATRIX_CHANGED;
    }
    for (int i = 0; i < call->operand_count; i++)
        if (keep[i] != GS_NO_PROOF && !job->operand[i].present && !feedback[i].lost_bet)
            lease(&job->operand[i],
                  gs_store_admit(user, &region[i], job->operand[i].device.ld, keep[i], &feedback[i]));
    return GS_OK;
}

/* A slice has only a part of each matrix, so it neither uses copies nor leaves any. */
static gs_reason use_store(gs_job *job, const gs_order *order) {
    const gs_call *call = job->call;
    const gs_reason reason = gs_is_whole(job->slice) ? lease_inputs(job, order) : GS_OK;
    if (reason != GS_OK)
        return reason;
    for (int i = 0; i < call->operand_count; i++)
        gs_store_clear_for(written_span(call, i));
    const gs_region result = gs_region_of(call, 0);
    if (call->family->keeps_result && !order->request->is_on_copies && !call->is_block &&
        gs_options.cache != GS_CACHE_OFF && gs_hash_available() &&
        gs_region_bytes(&result) >= GS_LEAST_BYTES_TO_KEEP)
        lease(&job->operand[0],
              gs_store_admit_result(&job->queue->store, &result, job->operand[0].device.ld));
    return GS_OK;
}

static gs_reason acquire(gs_job *job, const size_t *sizes) {
    gs_pool *pool = &job->queue->pool;
    void *blocks[GS_MAX_OPERANDS];
    size_t total = 0;
    for (int i = 0; i < GS_MAX_OPERANDS; i++)
        total += sizes[i];
    while (!gs_pool_allows(pool, total) || !gs_pool_acquire(pool, sizes, blocks, GS_MAX_OPERANDS))
        if (!gs_pool_allows(pool, total) || !gs_store_evict(&job->queue->store))
            return GS_OUT_OF_MEMORY;
    for (int i = 0; i < GS_MAX_OPERANDS; i++)
        if (sizes[i] > 0)
            job->operand[i].device.data = blocks[i];
    return GS_OK;
}

static size_t whole_bytes(const gs_job *job, int index) {
    return gs_call_holder(job->call, index) == index
               ? gs_view_bytes(job->operand[index].device, gs_call_items(job->call))
               : 0;
}

static bool is_within_limit(const gs_job *job, size_t scratch) {
    size_t whole = scratch;
    for (int i = 0; i < job->call->operand_count; i++)
        whole += whole_bytes(job, i);
    return gs_pool_allows(&job->queue->pool, whole);
}

bool gs_may_fit_alone(const gs_job *job) {
    return job->call->family->split != GS_WHOLE || is_within_limit(job, 0);
}

static gs_reason use_pool(gs_job *job) {
    const gs_call *call = job->call;
    size_t sizes[GS_MAX_OPERANDS] = {0};
    for (int i = 0; i < call->operand_count; i++)
        sizes[i] = job->operand[i].device.data ? 0 : whole_bytes(job, i);
    gs_reason reason = acquire(job, sizes);
    for (int i = 0; i < call->operand_count; i++) {
        const gs_placed *holder = &job->operand[gs_call_holder(call, i)];
        lease(&job->operand[i], (gs_lease){holder->device.data, holder->device.ld, holder->present,
                                           holder->watch, .wants_hash = holder->wants_hash});
        job->operand[i].device.stride = holder->device.stride;
    }
    return reason;
}

static gs_reason use_buffers(gs_job *job, const gs_request *request) {
    const gs_call *call = job->call;
    gs_blocking *blocking = &job->blocking;
    if (!gs_choose_blocking(call, !gs_is_whole(job->slice), gs_kernel_seconds(job->queue->device, call),
                            gs_pool_room(&job->queue->pool), blocking) ||
        blocking->extra_bytes > request->spare_bytes)
        return GS_OUT_OF_MEMORY;
    gs_log(GS_LOG_INFO, "%s does not fit in GPU memory, and runs in blocks of m=%ld n=%ld k=%ld",
           gs_routine_name(call->routine), blocking->step[GS_M], blocking->step[GS_N], blocking->step[GS_K]);
    size_t sizes[GS_MAX_OPERANDS] = {0};
    for (int i = 0; i < call->operand_count; i++)
        sizes[i] = (size_t)blocking->buffers[i] * blocking->buffer_bytes[i];
    return acquire(job, sizes);
}

static void begin(gs_job *job, gs_queue *queue, const gs_order *order) {
    const gs_call *call = order->call;
    *job = (gs_job){.call = call, .queue = queue, .slice = order->slice};
    for (int i = 0; i < call->operand_count; i++) {
        const gs_operand *operand = &call->operand[i];
        job->operand[i] = (gs_placed){*operand, gs_lay_out(operand, NULL, operand->rows, operand->cols),
                                      .memory = can_skip_staging(call, i) ? GS_PINNED : GS_PAGEABLE};
    }
    gs_store_open(&queue->store);
}

static void begin_again(gs_job *job, const gs_order *order) {
    job->status = GS_OUT_OF_MEMORY;
    gs_unplace(job);
    begin(job, job->queue, order);
}

/* Blocks take all the room there is, so a job that has company does not try them. */
gs_reason gs_place(gs_job *job, gs_queue *queue, const gs_order *order) {
    const gs_call *call = order->call;
    const size_t scratch = (size_t)order->request->scratch_bytes;
    begin(job, queue, order);
    if (!order->has_company)
        gs_pool_release_others(&queue->pool);
    /* The block before may have left working blocks so large that the scratch would find no room. */
    if (call->is_block && !gs_pool_allows(&queue->pool, queue->pool.budget->held + scratch))
        gs_pool_release(&queue->pool);
    gs_reason reason = is_within_limit(job, scratch) ? use_store(job, order) : GS_OUT_OF_MEMORY;
    bool leased = false;
    for (int i = 0; i < call->operand_count; i++)
        leased = leased || job->operand[i].device.data;
    if (reason == GS_OK)
        reason = use_pool(job);
    if (reason != GS_OUT_OF_MEMORY || order->request->needs_its_copies || order->has_company)
        return reason;
    if (leased) { /* a copy may be much larger than the block that the call wants of it */
        begin_again(job, order);
        reason = use_pool(job);
    }
    return reason == GS_OK ? reason : use_buffers(job, order->request);
}

bool gs_unplace(gs_job *job) {
    gs_scratch_end(job);
    bool oversized = gs_pool_end_call(&job->queue->pool);
    gs_store_close(&job->queue->store, job->status == GS_OK);
    return job->status == GS_OUT_OF_MEMORY && oversized && gs_pool_release(&job->queue->pool);
}

void gs_free_idle_memory(gs_queue *queue) {
    while (gs_store_evict(&queue->store)) {
    }
    gs_pool_release(&queue->pool);
    gs_pool_release_others(&queue->pool);
}
