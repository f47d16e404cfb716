#include "src/gpu/placement.h"

#include "src/cache/hash.h"
#include "src/cache/watch.h"
#include "src/gpu/pinned.h"
#include "src/gpu/pool.h"
#include "src/runtime/options.h"

#include <stdlib.h>

enum {
    COLUMN_ALIGNMENT = 128,       /* bytes; cuBLAS's fastest kernels want aligned columns */
    LEAST_PADDED_COLUMN = 1024,   /* bytes; shorter columns travel much faster without gaps */
    LEAST_BYTES_TO_ASK = 1 << 16, /* asking whether memory is pinned costs more than copying this much */
    LEAST_RESULT_BYTES = 1 << 15, /* as for inputs: less is not worth keeping */
    NEEDS = GS_MAX_OPERANDS + GS_SCRATCH_COUNT,
};
_Static_assert((int)NEEDS <= (int)GS_POOL_BLOCKS, "the pool has a block for every need of a call");

static gs_placed lay_out(const gs_call *call, int index) {
    const gs_operand *operand = &call->operand[index];
    gs_region region = gs_region_of(call, index);
    gs_range span = gs_region_span(&region);
    bool long_columns = operand->rows * region.element >= LEAST_PADDED_COLUMN;
    return (gs_placed){
        .host = operand,
        .element = (size_t)region.element,
        .ld = long_columns ? gs_round_up(operand->rows, COLUMN_ALIGNMENT / region.element) : operand->rows,
        .pinned = operand->part == GS_FULL && (long_columns || operand->ld == operand->rows) &&
                  span.end - span.start >= LEAST_BYTES_TO_ASK && operand->ld * region.element <= INT32_MAX &&
                  gs_is_pinned(span.start, span.end),
    };
}

static void lease(gs_placed *placed, gs_lease terms) {
    if (!terms.device)
        return;
    placed->device = terms.device;
    placed->ld = terms.ld;
    placed->present = terms.present;
}

/* All copies are found before any is admitted: a new one is not filled yet, and must not serve another
 * operand. */
static gs_reason use_store(gs_job *job, const gs_request *request) {
    const gs_call *call = job->call;
    const int result = call->operand_count - 1;
    bool keeps_result =
        gs_family_for(call->routine)->keeps_result && gs_options.cache != GS_CACHE_OFF && gs_hash_available();
    gs_region region[GS_MAX_OPERANDS];
    gs_proof keep[GS_MAX_OPERANDS];
    region[result] = gs_region_of(call, result);
    gs_range written = gs_region_span(&region[result]);
    for (int i = 0; i <= result; i++) {
        region[i] = gs_region_of(call, i);
        keep[i] = request->reuse[i].keep;
        if (keep[i] == GS_WATCHED && i < result && gs_ranges_meet(gs_watch_pages(&region[i]), written)) {
            keep[i] = GS_HASHED; /* the result lies between its columns, and would trip a watch */
            request->lessons[i].unwatchable = true;
        }
        if (request->reuse[i].now == GS_NO_PROOF || (i == result && keeps_result))
            continue;
        lease(&job->operand[i], gs_store_find(&region[i], keep[i], i == result, &request->lessons[i]));
        if (!job->operand[i].present && request->needs_its_copies)
            return GS_MATRIX_CHANGED;
    }
    for (int i = 0; i < result; i++)
        if (keep[i] != GS_NO_PROOF && !job->operand[i].present && !request->lessons[i].lost_bet)
            lease(&job->operand[i],
                  gs_store_admit(&region[i], job->operand[i].ld, keep[i], &request->lessons[i]));
    gs_store_clear_for(written);
    if (keeps_result && gs_region_bytes(&region[result]) >= LEAST_RESULT_BYTES)
        lease(&job->operand[result], gs_store_admit_result(&region[result], job->operand[result].ld));
    return GS_OK;
}

static gs_reason use_pool(gs_job *job) {
    const gs_call *call = job->call;
    const gs_family *family = gs_family_for(call->routine);
    size_t sizes[NEEDS] = {0};
    void *blocks[NEEDS];
    for (int i = 0; i < call->operand_count; i++)
        if (gs_call_holder(call, i) == i && !job->operand[i].device)
            sizes[i] = (size_t)job->operand[i].ld * (size_t)call->operand[i].cols * gs_call_element(call);
    if (family->size_scratch && !family->size_scratch(job))
        return GS_GPU_ERROR;
    size_t total = 0;
    for (int i = 0; i < NEEDS; i++)
        total += sizes[i] = i < GS_MAX_OPERANDS ? sizes[i] : job->scratch[i - GS_MAX_OPERANDS].device_bytes;
    while (!gs_pool_acquire(sizes, blocks, NEEDS))
        if (!gs_pool_allows(total) || !gs_store_evict())
            return GS_OUT_OF_MEMORY;
    for (int i = 0; i < call->operand_count; i++)
        if (sizes[i] > 0)
            job->operand[i].device = blocks[i];
    for (int i = 0; i < call->operand_count; i++) {
        const gs_placed *holder = &job->operand[gs_call_holder(call, i)];
        lease(&job->operand[i], (gs_lease){holder->device, holder->ld, holder->present});
    }
    for (int i = 0; i < GS_SCRATCH_COUNT; i++) {
        gs_scratch *scratch = &job->scratch[i];
        scratch->device = blocks[GS_MAX_OPERANDS + i];
        if (scratch->host_bytes > 0 && !(scratch->host = malloc(scratch->host_bytes)))
            return GS_OUT_OF_MEMORY;
    }
    return GS_OK;
}

static void begin(gs_job *job, const gs_call *call) {
    *job = (gs_job){.call = call};
    for (int i = 0; i < call->operand_count; i++)
        job->operand[i] = lay_out(call, i);
    gs_store_open();
}

gs_reason gs_place(gs_job *job, const gs_request *request) {
    begin(job, request->call);
    gs_reason reason = use_store(job, request);
    bool leased = false;
    for (int i = 0; i < request->call->operand_count; i++)
        leased = leased || job->operand[i].device;
    if (reason == GS_OK)
        reason = use_pool(job);
    if (reason != GS_OUT_OF_MEMORY || !leased || request->needs_its_copies)
        return reason;
    /* A copy may be much larger than the block that the call wants of it. */
    gs_unplace(job, false);
    begin(job, request->call);
    return use_pool(job);
}

void gs_unplace(gs_job *job, bool succeeded) {
    gs_store_close(succeeded);
    for (int i = 0; i < GS_SCRATCH_COUNT; i++)
        free(job->scratch[i].host);
}

void gs_release_memory(void) {
    gs_store_clear(true);
    gs_pool_release();
}
