/* A product that fits on the GPU runs in two phases.
 *
 * Slabs cut K and update the whole result. Work arrives as fast as data does, so the GPU is busy at once,
 * but nothing is finished and nothing can travel down.
 *
 * Strips take the rest of K. They grow a finished corner of the result by rows and by columns in turn, each
 * for one more panel of one input. Work arrives slowly at first, but results leave from the start.
 *
 * So strips get just enough of K to hide the result's own transfers behind them, and slabs get the rest.
 *
 * A call that works in place along a triangle runs in panels, which do not depend on each other. A narrow
 * panel takes nearly as long as a wide one, so there are few, and each block of them leaves when it is
 * complete. */
#include "src/exec/tiling.h"

#include "src/call/family.h"

/* Strips last this many times the result's transfers. Less exposes the download; more starves early kernels.
 */
static const double STRIP_COVER = 2.5;
/* Below this traffic, more launches cost more than overlap gains. */
static const double LEAST_BYTES_TO_SPLIT = 5e6;

enum {
    STRIPS_PER_SIDE = 16, /* more shorten the last download; fewer make better kernels */
    SLABS = 16,
    TRIANGLE_STEPS = 16,       /* in all panels together */
    LEAST_TRIANGLE_STEP = 512, /* for complex doubles, half */
    LEAST_TRMM_PANELS = 2,     /* no block of one can leave until all have arrived */
    CHUNKS = 32,               /* of a batch */
    /* A batched factorisation takes as long for one matrix as for enough to fill the GPU. */
    LEAST_FACTORISATIONS = 512,
    LEAST_RUN_BYTES = 2048, /* a panel of rows is copied in runs of its height, and short runs are slow */
    ALIGNMENT = 128,        /* the side of cuBLAS's own blocks */
};

_Static_assert(SLABS + 2 + 2 * STRIPS_PER_SIDE <= GS_MAX_TILES, "two slabs are thinner than usual");

static int64_t step_for(const gs_call *call, int64_t length, int64_t parts) {
    int64_t least = gs_max(LEAST_RUN_BYTES / (int64_t)gs_call_element(call), 2L * ALIGNMENT);
    return gs_round_up(gs_max((length + parts - 1) / parts, least), ALIGNMENT);
}

/* The end of a step from `at`. It takes in a remainder of less than half a step. */
static int64_t advance(int64_t at, int64_t step, int64_t end) {
    return end - at < step + step / 2 ? end : at + step;
}

static void reverse(gs_tile *tiles, int count) {
    for (int i = 0; i < count / 2; i++) {
        gs_tile early = tiles[i];
        tiles[i] = tiles[count - 1 - i];
        tiles[count - 1 - i] = early;
    }
}

static int64_t slab_depth(const gs_call *call, double kernel_seconds, double up, double down) {
    double result = gs_call_result(call)->access & GS_READ ? 2 * down : down;
    double busy = kernel_seconds > up / GS_NOMINAL_LINK ? kernel_seconds : up / GS_NOMINAL_LINK;
    double share = 1 - STRIP_COVER * result / GS_NOMINAL_LINK / busy;
    int64_t k = call->size[GS_K];
    int64_t depth = share > 0 ? gs_min((int64_t)(share * (double)k), k - ALIGNMENT) : 0;
    return depth / ALIGNMENT * ALIGNMENT;
}

/* The GPU idles until the first slab is up, so they start thin and double. Deep ones make better kernels, so
 * they go on doubling as far as the link gets ahead, which it does by `lead` for each step along K. */
static int add_slabs(const gs_call *call, int64_t depth, double lead, gs_tile *tiles) {
    int64_t usual = step_for(call, depth, SLABS);
    int count = 0;
    for (int64_t at = 0, step = gs_round_up(usual / 4, ALIGNMENT); at < depth;) {
        tiles[count] = gs_whole_tile(call);
        tiles[count].from[GS_K] = at;
        at = tiles[count++].to[GS_K] = advance(at, step, depth);
        step = gs_min(2 * step, gs_max(usual, (int64_t)(lead * (double)at) / ALIGNMENT * ALIGNMENT));
    }
    return count;
}

static int add_strips(const gs_call *call, gs_tile rest, gs_tile *tiles) {
    const int64_t *size = call->size;
    int64_t step[] = {step_for(call, size[GS_M], STRIPS_PER_SIDE),
                      step_for(call, size[GS_N], STRIPS_PER_SIDE)};
    int64_t done[] = {advance(0, step[GS_M], size[GS_M]), 0};
    int count = 0;
    while (done[GS_M] < size[GS_M] || done[GS_N] < size[GS_N]) {
        /* A panel on the shorter side gives the most work for its bytes. */
        gs_axis grown =
            done[GS_N] == size[GS_N] || (done[GS_M] < size[GS_M] && done[GS_M] < done[GS_N]) ? GS_M : GS_N;
        gs_tile *tile = &tiles[count++];
        *tile = rest;
        tile->from[grown] = done[grown];
        done[grown] = advance(done[grown], step[grown], size[grown]);
        tile->to[GS_M] = done[GS_M];
        tile->to[GS_N] = done[GS_N];
    }
    return count;
}

/* A triangle grows by columns, from the corner where they are shortest. */
static int add_triangle_strips(const gs_call *call, gs_tile rest, gs_tile *tiles) {
    int64_t n = call->size[GS_N];
    int64_t step = step_for(call, n, STRIPS_PER_SIDE);
    int count = 0;
    for (int64_t at = 0; at < n; at = tiles[count++].to[GS_N]) {
        gs_tile *tile = &tiles[count];
        *tile = rest;
        tile->from[GS_N] = at;
        tile->to[GS_N] = advance(at, step, n);
        if (gs_call_result(call)->part == GS_UPPER)
            tile->to[GS_M] = tile->to[GS_N];
        else
            tile->from[GS_M] = at;
    }
    if (gs_call_result(call)->part == GS_LOWER)
        reverse(tiles, count);
    return count;
}

static int tile_product(const gs_call *call, int64_t depth, double lead, gs_tile *tiles) {
    gs_tile rest = gs_whole_tile(call);
    rest.from[GS_K] = depth;
    int slabs = add_slabs(call, depth, lead, tiles);
    int count = slabs + (gs_call_result(call)->part == GS_FULL ? add_strips : add_triangle_strips)(
                            call, rest, tiles + slabs);
    for (int i = 0; i < count; i++) {
        tiles[i].opens = tiles[i].from[GS_K] == 0;
        tiles[i].closes = i >= slabs;
        tiles[i].follows = tiles[i].opens ? 0 : i < slabs ? 1 : i - slabs + 1;
    }
    return count;
}

/* Block `index` along `axis`, counted from either end. */
static void cut(gs_tile *tile, const gs_call *call, gs_axis axis, int64_t step, int64_t index,
                bool ascending) {
    int64_t end = gs_call_size(call, axis);
    tile->from[axis] = step * (ascending ? index : gs_divide_up(end, step) - 1 - index);
    tile->to[axis] = gs_min(tile->from[axis] + step, end);
}

/* A solve finishes one block of the panel after another, from the corner of the triangle where sums are
 * shortest. A product takes the same steps backwards, so that it too reads only what it has not overwritten.
 * Without `square`, a block takes its whole sum in one tile. */
static int add_panel(const gs_call *call, gs_tile panel, int64_t step, bool square, gs_tile *tiles) {
    const gs_operand *triangle = &call->operand[0];
    const gs_axis along = gs_triangle_axis(call);
    const bool ascending = (triangle->part == GS_LOWER) == (triangle->row_axis == along);
    int count = 0;
    for (int64_t block = 0; block < gs_divide_up(call->size[along], step); block++) {
        for (int64_t term = square ? 0 : block; term <= block; term++) {
            gs_tile *tile = &tiles[count++];
            *tile = panel;
            cut(tile, call, along, step, block, ascending);
            cut(tile, call, GS_K, step, term, ascending);
            if (!square && ascending)
                tile->from[GS_K] = 0;
            else if (!square)
                tile->to[GS_K] = call->size[GS_K];
        }
    }
    if (call->family->split == GS_BACKWARD_PANELS)
        reverse(tiles, count);
    for (int i = 0; i < count; i++) {
        tiles[i].opens = i == 0 || tiles[i].from[along] != tiles[i - 1].from[along];
        tiles[i].closes = i == count - 1;
        tiles[i].follows = i > 0;
    }
    return count;
}

static int tile_panels(const gs_call *call, int64_t width, int64_t step, bool square, gs_tile *tiles) {
    const gs_axis across = gs_panel_axis(call);
    gs_tile panel = gs_whole_tile(call);
    int count = 0;
    for (int64_t index = 0; index < gs_divide_up(call->size[across], width); index++) {
        cut(&panel, call, across, width, index, true);
        count += add_panel(call, panel, step, square, tiles + count);
    }
    return count;
}

/* A product's first block reads the whole panel, so that is its span. It leaves with the second. */
static int tile_triangle(const gs_call *call, gs_tile *tiles) {
    const bool is_product = call->family->split == GS_BACKWARD_PANELS;
    const gs_axis along = gs_triangle_axis(call);
    const int64_t order = call->size[GS_K];
    const int64_t across = call->size[gs_panel_axis(call)];
    const int64_t panels = gs_max(is_product ? LEAST_TRMM_PANELS : 1, gs_min(TRIANGLE_STEPS, across / order));
    const int64_t step = gs_max(LEAST_TRIANGLE_STEP / (gs_call_precision(call) == GS_Z ? 2 : 1),
                                step_for(call, order, TRIANGLE_STEPS / panels));
    const int count = tile_panels(call, step_for(call, across, panels), step, false, tiles);
    for (int i = 0; i < count; i++) {
        if (is_product && tiles[i].follows == 0)
            continue;
        const gs_tile *other = &tiles[is_product && tiles[i - 1].follows == 0 ? i - 1 : i];
        tiles[i].from[GS_SPAN] = gs_min(tiles[i].from[along], other->from[along]);
        tiles[i].to[GS_SPAN] = gs_max(tiles[i].to[along], other->to[along]);
        tiles[i].closes = true;
    }
    return count;
}

static int tile_items(const gs_call *call, int64_t step, gs_tile *tiles) {
    int count = (int)gs_divide_up(gs_call_items(call), step);
    for (int i = 0; i < count; i++) {
        tiles[i] = gs_whole_tile(call);
        cut(&tiles[i], call, GS_ITEM, step, i, true);
    }
    return count;
}

int gs_tile_call(const gs_call *call, double kernel_seconds, double up, double down, gs_tile *tiles) {
    const gs_family *family = call->family;
    if (family->split == GS_WHOLE || up + down < LEAST_BYTES_TO_SPLIT)
        return tile_items(call, gs_call_items(call), tiles);
    if (family->split == GS_BLOCKS)
        return tile_product(call, slab_depth(call, kernel_seconds, up, down),
                            kernel_seconds * GS_NOMINAL_LINK / gs_larger(up, 1) - 1, tiles);
    if (family->split != GS_ITEMS)
        return tile_triangle(call, tiles);
    int64_t chunks = gs_min(CHUNKS, (int64_t)(2 * (up + down) / LEAST_BYTES_TO_SPLIT));
    return tile_items(call,
                      gs_max(gs_divide_up(gs_call_items(call), chunks),
                             gs_kind_of(call->routine) == GS_SMALL_FACTORISATIONS ? LEAST_FACTORISATIONS : 1),
                      tiles);
}

static int add_sum(const gs_call *call, gs_tile block, int64_t step, gs_tile *tiles) {
    const gs_operand *result = gs_call_result(call);
    if (gs_block_is_empty(gs_block_stored(result, gs_tile_block(&block, result))))
        return 0;
    int count = (int)gs_divide_up(call->size[GS_K], step);
    for (int i = 0; i < count; i++) {
        tiles[i] = block;
        cut(&tiles[i], call, GS_K, step, i, true);
        tiles[i].opens = i == 0;
        tiles[i].closes = i == count - 1;
        tiles[i].follows = i > 0;
    }
    return count;
}

/* The inner loop turns round at each end, where its last panels are still on the GPU. */
int gs_tile_blocks(const gs_call *call, const gs_blocking *blocking, gs_tile *tiles) {
    const int64_t *step = blocking->step;
    gs_split split = call->family->split;
    if (split == GS_ITEMS)
        return tile_items(call, step[GS_ITEM], tiles);
    if (split != GS_BLOCKS)
        return tile_panels(call, step[blocking->outer], step[GS_K], true, tiles);
    gs_axis inner = blocking->outer == GS_M ? GS_N : GS_M;
    gs_tile block = gs_whole_tile(call);
    int count = 0;
    for (int64_t i = 0; i < gs_divide_up(call->size[blocking->outer], step[blocking->outer]); i++) {
        cut(&block, call, blocking->outer, step[blocking->outer], i, true);
        for (int64_t j = 0; j < gs_divide_up(call->size[inner], step[inner]); j++) {
            cut(&block, call, inner, step[inner], j, i % 2 == 0);
            count += add_sum(call, block, step[GS_K], tiles + count);
        }
    }
    return count;
}
