#include "src/exec/plan.h"

#include <stdlib.h>

/* Every block that a tile reads, in order. What a later one shares with them is already on its way. */
typedef struct {
    struct {
        const void *copy; /* operands that share a copy share its blocks */
        gs_block block;
    } read[GS_MAX_TILES * GS_MAX_OPERANDS];
    int count;
} coverage;

static const void *copy_of(const gs_piece *piece) {
    return gs_view_item(piece->operand->device, piece->portion.first_item).data;
}

static int stored_bytes(const gs_operand *operand, gs_portion portion) {
    const gs_block block = portion.block;
    int64_t step = gs_block_is_whole(operand, block) ? block.right - block.left : 1;
    int64_t elements = 0;
    for (int64_t left = block.left; left < block.right; left += step) {
        gs_block stored = gs_block_stored(operand, (gs_block){block.top, block.bottom, left, left + step});
        elements += gs_block_is_empty(stored) ? 0 : gs_block_elements(stored);
    }
    return (int)(elements * operand->element * portion.items);
}

static bool add_piece(gs_pieces *pieces, gs_piece piece) {
    if (pieces->count == pieces->capacity) {
        int64_t capacity = 2 * pieces->capacity + 64;
        gs_piece *grown = reallocarray(pieces->piece, (size_t)capacity, sizeof *grown);
        if (!grown)
            return false;
        pieces->piece = grown;
        pieces->capacity = capacity;
    }
    piece.bytes = stored_bytes(&piece.operand->host, piece.portion);
    pieces->piece[pieces->count++] = piece;
    return true;
}

/* `part` of the block of `whole`, for some of its items. */
static gs_piece piece_of(const gs_piece *whole, gs_block part, int64_t skipped, int64_t items) {
    const gs_block all = whole->portion.block;
    gs_block within = {part.top - all.top, part.bottom - all.top, part.left - all.left,
                       part.right - all.left};
    return (gs_piece){whole->operand,
                      {part, whole->portion.first_item + skipped, items},
                      gs_view_block(gs_view_item(whole->device, skipped), within),
                      .tile = whole->tile};
}

/* Cuts a block into equal pieces, of whole items or whole columns if they fit. A piece of a triangle keeps to
 * the rows that its columns store. */
static bool add_pieces(gs_pieces *pieces, gs_piece whole) {
    const gs_operand *operand = &whole.operand->host;
    const gs_block block = whole.portion.block;
    if (gs_block_is_empty(block))
        return true;
    int64_t room = GS_PIECE_BYTES / operand->element;
    int64_t height = gs_min(block.bottom - block.top, room);
    int64_t cols = block.right - block.left;
    int64_t width = gs_divide_up(cols, gs_divide_up(cols, room / height));
    int64_t items = gs_max(1, room / gs_block_elements(block));
    bool ok = true;
    for (int64_t item = 0; ok && item < whole.portion.items; item += items) {
        for (int64_t left = block.left; ok && left < block.right; left += width) {
            for (int64_t top = block.top; ok && top < block.bottom; top += height) {
                gs_block part = gs_block_stored(operand, (gs_block){top, gs_min(top + height, block.bottom),
                                                                    left, gs_min(left + width, block.right)});
                ok = gs_block_is_empty(part) ||
                     add_piece(pieces,
                               piece_of(&whole, part, item, gs_min(items, whole.portion.items - item)));
            }
        }
    }
    return ok;
}

/* Adds what is left of `wanted` without the blocks of `sent` from `first` on. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool add_missing(gs_pieces *pieces, gs_piece wanted, const coverage *sent, int first) {
    const gs_block all = wanted.portion.block;
    if (gs_block_is_empty(all))
        return true;
    for (int i = first; i < sent->count; i++) {
        const gs_block other = sent->read[i].block;
        gs_block both = {gs_max(all.top, other.top), gs_min(all.bottom, other.bottom),
                         gs_max(all.left, other.left), gs_min(all.right, other.right)};
        if (sent->read[i].copy != copy_of(&wanted) || gs_block_is_empty(both))
            continue;
        const gs_block around[] = {{all.top, all.bottom, all.left, both.left},
                                   {all.top, both.top, both.left, both.right},
                                   {both.bottom, all.bottom, both.left, both.right},
                                   {all.top, all.bottom, both.right, all.right}};
        bool ok = true;
        for (int side = 0; ok && side < 4; side++)
            ok = add_missing(pieces, piece_of(&wanted, around[side], 0, wanted.portion.items), sent, i + 1);
        return ok;
    }
    return add_pieces(pieces, wanted);
}

static gs_portion portion_for(const gs_tile *tile, const gs_operand *operand) {
    bool many = gs_has_items(operand);
    return (gs_portion){gs_tile_block(tile, operand), many ? tile->from[GS_ITEM] : 0,
                        many ? gs_tile_size(tile, GS_ITEM) : 1};
}

static gs_piece used_by(const gs_plan *plan, const gs_job *job, int tile, int index) {
    const gs_placed *operand = &job->operand[index];
    return (gs_piece){operand, portion_for(&plan->tile[tile], &operand->host), plan->tile[tile].view[index],
                      .tile = tile};
}

static void view_whole_operands(gs_tile *tile, const gs_job *job) {
    for (int i = 0; i < job->call->operand_count; i++) {
        gs_portion portion = portion_for(tile, &job->operand[i].host);
        tile->view[i] =
            gs_view_block(gs_view_item(job->operand[i].device, portion.first_item), portion.block);
    }
}

static bool send_missing(gs_plan *plan, gs_piece used, coverage *sent) {
    if (!add_missing(&plan->pieces[GS_UP], used, sent, 0))
        return false;
    sent->read[sent->count].copy = copy_of(&used);
    sent->read[sent->count++].block = used.portion.block;
    return true;
}

/* Work on a head takes memory, which a job near its limit needs for the launch. */
static gs_block head_of(const gs_job *job) {
    const gs_call *call = job->call;
    size_t bytes = 0;
    for (int i = 0; call->family->head && i < call->operand_count; i++)
        bytes += gs_view_bytes(job->operand[i].device, 1);
    return bytes > 0 && !job->operand[0].present && gs_pool_allows(&job->queue->pool, 3 * bytes)
               ? call->family->head(call)
               : (gs_block){0};
}

static bool plan_whole_operands(gs_plan *plan, const gs_job *job) {
    coverage sent;
    sent.count = 0;
    const gs_placed *first = &job->operand[0];
    if (!gs_block_is_empty(plan->head) &&
        !send_missing(
            plan,
            (gs_piece){first, {plan->head, 0, 1}, gs_view_block(first->device, plan->head), .tile = GS_HEAD},
            &sent))
        return false;
    for (int tile = 0; tile < plan->tile_count; tile++) {
        view_whole_operands(&plan->tile[tile], job);
        for (int i = 0; i < job->call->operand_count; i++) {
            if (!(job->operand[i].host.access & GS_READ) || job->operand[i].present)
                continue;
            if (!send_missing(plan, used_by(plan, job, tile, i), &sent))
                return false;
        }
    }
    return true;
}

typedef struct {
    gs_portion holds;
    int free_after; /* this many tiles */
} buffer;

static bool lies_within(gs_portion inner, gs_portion outer) {
    return inner.block.top >= outer.block.top && inner.block.bottom <= outer.block.bottom &&
           inner.block.left >= outer.block.left && inner.block.right <= outer.block.right &&
           inner.first_item == outer.first_item && inner.items == outer.items;
}

static bool is_same(gs_portion one, gs_portion other) {
    return lies_within(one, other) && lies_within(other, one); // NOLINT(readability-suspicious-call-argument)
}

/* Finds the tile's block of an operand in its holder's buffer or one of its own, or sends it to the buffer
 * that has been idle longest. */
static bool find_buffer(gs_plan *plan, const gs_job *job, int number, int index, buffer *buffers) {
    gs_tile *tile = &plan->tile[number];
    const gs_operand *operand = &job->operand[index].host;
    const gs_portion wanted = portion_for(tile, operand);
    int holder = gs_call_holder(job->call, index);
    gs_piece held = used_by(plan, job, number, holder);
    if (holder < index && lies_within(wanted, held.portion)) {
        tile->view[index] = piece_of(&held, wanted.block, 0, wanted.items).device;
        return true;
    }
    int chosen = 0;
    for (int i = 1; i < job->blocking.buffers[index] && !is_same(wanted, buffers[chosen].holds); i++)
        if (is_same(wanted, buffers[i].holds) || buffers[i].free_after < buffers[chosen].free_after)
            chosen = i;
    buffer before = buffers[chosen];
    buffers[chosen] = (buffer){wanted, number + 1};
    tile->view[index] = gs_lay_out(
        operand, (char *)job->operand[index].device.data + (size_t)chosen * job->blocking.buffer_bytes[index],
        wanted.block.bottom - wanted.block.top, wanted.block.right - wanted.block.left);
    if (is_same(wanted, before.holds))
        return true;
    int *after = operand->access & GS_WRITE ? &tile->after_downloads : &tile->after_runs;
    *after = (int)gs_max(*after, before.free_after);
    return !(operand->access & GS_READ) ||
           add_pieces(&plan->pieces[GS_UP], used_by(plan, job, number, index));
}

static bool plan_buffers(gs_plan *plan, const gs_job *job) {
    buffer buffers[GS_MAX_OPERANDS][GS_MAX_BUFFERS] = {0};
    bool ok = true;
    for (int tile = 0; tile < plan->tile_count; tile++)
        for (int i = 0; ok && i < job->call->operand_count; i++)
            ok = find_buffer(plan, job, tile, i, buffers[i]);
    return ok;
}

static bool plan_downloads(gs_plan *plan, const gs_job *job) {
    plan->pieces[GS_DOWN].count = 0;
    bool ok = true;
    for (int tile = 0; tile < plan->tile_count; tile++)
        for (int i = 0; ok && plan->tile[tile].closes && i < job->call->operand_count; i++)
            ok = !(job->operand[i].host.access & GS_WRITE) ||
                 add_pieces(&plan->pieces[GS_DOWN], used_by(plan, job, tile, i));
    return ok;
}

static bool plan_tiles(gs_plan *plan, const gs_job *job) {
    const gs_call *call = job->call;
    int most = (int)gs_max(GS_MAX_TILES, job->blocking.tiles);
    if (plan->tile_capacity < most) {
        free(plan->tile);
        plan->tile = calloc((size_t)most, sizeof *plan->tile);
        plan->tile_capacity = plan->tile ? most : 0;
    }
    if (!plan->tile)
        return false;
    double up = 0;
    double down = 0;
    gs_call_traffic(call, &up, &down);
    for (int i = 0; i < call->operand_count; i++)
        if (job->operand[i].present && gs_call_holder(call, i) == i)
            up -= gs_call_bytes(call, i);
    plan->tile_count =
        job->blocking.tiles > 0
            ? gs_tile_blocks(call, &job->blocking, plan->tile)
            : gs_tile_call(call, gs_kernel_seconds(job->queue->device, call), up, down, plan->tile);
    plan->tile_count = gs_keep_slice(call, job->slice, plan->tile, plan->tile_count);
    return true;
}

bool gs_plan_job(gs_plan *plan, const gs_job *job) {
    plan->pieces[GS_UP].count = 0;
    plan->head = head_of(job);
    return plan_tiles(plan, job) &&
           (job->blocking.tiles > 0 ? plan_buffers : plan_whole_operands)(plan, job) &&
           plan_downloads(plan, job);
}

bool gs_plan_deliveries(gs_plan *plan, const gs_job *job) {
    view_whole_operands(&plan->tile[0], job);
    return plan_downloads(plan, job);
}

/* Operands that share a copy each bring some of its pieces. */
gs_fingerprint *gs_plan_fingerprint(const gs_plan *plan, const gs_placed *operand) {
    const gs_pieces *pieces = &plan->pieces[gs_is_hashed(operand, GS_UP) ? GS_UP : GS_DOWN];
    gs_fingerprint *print = calloc(1, sizeof *print + (size_t)pieces->count * sizeof *print->block);
    for (const gs_piece *piece = pieces->piece; print && piece < pieces->piece + pieces->count; piece++) {
        if (copy_of(piece) != operand->device.data)
            continue;
        print->hash = (gs_hash){print->hash.low + piece->hash.low, print->hash.high + piece->hash.high};
        print->block[print->count++] = piece->portion.block;
    }
    return print;
}

uint64_t gs_pieces_bytes(const gs_pieces *pieces, int64_t count) {
    uint64_t bytes = 0;
    for (int64_t i = 0; i < count; i++)
        bytes += (uint64_t)pieces->piece[i].bytes;
    return bytes;
}
