#include "src/gpu/plan.h"

#include <stdlib.h>

/* Every block that a tile reads, in order. What a later one shares with them is already on its way. */
typedef struct {
    struct {
        const void *copy; /* operands that share a copy share its blocks */
        gs_block block;
    } read[GS_MAX_TILES * GS_MAX_OPERANDS];
    int count;
} coverage;

static bool add_piece(gs_pieces *pieces, gs_piece piece) {
    if (pieces->count == pieces->capacity) {
        int64_t capacity = 2 * pieces->capacity + 64;
        gs_piece *grown = reallocarray(pieces->piece, (size_t)capacity, sizeof *grown);
        if (!grown)
            return false;
        pieces->piece = grown;
        pieces->capacity = capacity;
    }
    pieces->piece[pieces->count++] = piece;
    return true;
}

/* Cuts a block into equal pieces, of whole columns if they fit. A piece of a triangle keeps to the rows that
 * its columns store. */
static bool add_pieces(gs_pieces *pieces, gs_piece whole) {
    const gs_block block = whole.block;
    int64_t room = GS_PIECE_BYTES / (int64_t)whole.operand->element;
    int64_t height = gs_min(block.bottom - block.top, room);
    int64_t cols = block.right - block.left;
    int64_t groups = (cols + room / height - 1) / (room / height);
    int64_t width = (cols + groups - 1) / groups;
    bool ok = true;
    for (int64_t left = block.left; ok && left < block.right; left += width) {
        for (int64_t top = block.top; ok && top < block.bottom; top += height) {
            gs_block part = {top, gs_min(top + height, block.bottom), left,
                             gs_min(left + width, block.right)};
            gs_piece piece = {whole.operand, gs_block_stored(whole.operand->host, part), whole.tile};
            ok = gs_block_is_empty(piece.block) || add_piece(pieces, piece);
        }
    }
    return ok;
}

/* Adds what is left of `wanted` without the blocks of `sent` from `first` on. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool add_missing(gs_pieces *pieces, gs_piece wanted, const coverage *sent, int first) {
    const gs_block all = wanted.block;
    if (gs_block_is_empty(all))
        return true;
    for (int i = first; i < sent->count; i++) {
        const gs_block other = sent->read[i].block;
        gs_block both = {gs_max(all.top, other.top), gs_min(all.bottom, other.bottom),
                         gs_max(all.left, other.left), gs_min(all.right, other.right)};
        if (sent->read[i].copy != wanted.operand->device || gs_block_is_empty(both))
            continue;
        const gs_block around[] = {{all.top, all.bottom, all.left, both.left},
                                   {all.top, both.top, both.left, both.right},
                                   {both.bottom, all.bottom, both.left, both.right},
                                   {all.top, all.bottom, both.right, all.right}};
        bool ok = true;
        for (int side = 0; ok && side < 4; side++)
            ok = add_missing(pieces, (gs_piece){wanted.operand, around[side], wanted.tile}, sent, i + 1);
        return ok;
    }
    return add_pieces(pieces, wanted);
}

static bool plan_operand(gs_plan *plan, const gs_call *call, const gs_placed *operand, int index,
                         coverage *sent) {
    const gs_tile *tile = &plan->tile[index];
    gs_axis rows = operand->host->row_axis;
    gs_axis cols = operand->host->col_axis;
    gs_piece used = {operand, {tile->from[rows], tile->to[rows], tile->from[cols], tile->to[cols]}, index};
    if ((operand->host->access & GS_READ) && !operand->present) {
        if (!add_missing(&plan->pieces[GS_UP], used, sent, 0))
            return false;
        sent->read[sent->count].copy = operand->device;
        sent->read[sent->count++].block = used.block;
    }
    bool finished = (operand->host->access & GS_WRITE) && gs_tile_is_final(call, tile);
    return !finished || add_pieces(&plan->pieces[GS_DOWN], used);
}

bool gs_plan_job(gs_plan *plan, const gs_job *job, double flops) {
    const gs_call *call = job->call;
    plan->tile[0] = gs_whole_tile(call);
    plan->tile_count = 1;
    if (gs_family_for(call->routine)->kind == GS_PRODUCT) {
        double kernel_seconds = flops / gs_device.rates.flops[gs_is_double(gs_call_precision(call))];
        double up = 0;
        double down = 0;
        gs_call_traffic(call, &up, &down);
        for (int i = 0; i < call->operand_count; i++)
            if (job->operand[i].present && gs_call_holder(call, i) == i)
                up -= (double)call->operand[i].rows * (double)call->operand[i].cols *
                      (double)gs_call_element(call);
        plan->tile_count = gs_tile_product(call, kernel_seconds, up, down, plan->tile);
    }
    plan->pieces[GS_UP].count = plan->pieces[GS_DOWN].count = 0;
    coverage sent;
    sent.count = 0;
    bool ok = true;
    for (int tile = 0; ok && tile < plan->tile_count; tile++)
        for (int i = 0; ok && i < call->operand_count; i++)
            ok = plan_operand(plan, call, &job->operand[i], tile, &sent);
    return ok;
}

uint64_t gs_pieces_bytes(const gs_pieces *pieces, int64_t count) {
    uint64_t bytes = 0;
    for (const gs_piece *piece = pieces->piece; count-- > 0; piece++) {
        gs_block block = piece->block;
        int64_t step = gs_block_is_whole(piece->operand->host, block) ? block.right - block.left : 1;
        for (int64_t left = block.left; left < block.right; left += step) {
            gs_block stored =
                gs_block_stored(piece->operand->host, (gs_block){block.top, block.bottom, left, left + step});
            bytes +=
                gs_block_is_empty(stored) ? 0 : (uint64_t)gs_block_elements(stored) * piece->operand->element;
        }
    }
    return bytes;
}
