/* A product runs in two phases.
 *
 * Slabs cut K and update the whole result. Work arrives as fast as data does, so the GPU is busy at once,
 * but nothing is finished and nothing can travel down.
 *
 * Strips take the rest of K. They grow a finished corner of the result by rows and by columns in turn, each
 * for one more panel of one input. Work arrives slowly at first, but results leave from the start.
 *
 * So strips get just enough of K to hide the result's own transfers behind them, and slabs get the rest. */
#include "src/gpu/tiling.h"

/* Fixed rather than measured, so that the tiles do not change from run to run. */
static const double NOMINAL_LINK = 40e9;
/* Strips last this many times the result's transfers. Less exposes the download; more starves early kernels.
 */
static const double STRIP_COVER = 2.5;
/* Below this traffic, more launches cost more than overlap gains. */
static const double LEAST_BYTES_TO_SPLIT = 5e6;

enum {
    STRIPS_PER_SIDE = 16, /* more shorten the last download; fewer make better kernels */
    SLABS = 16,
    LEAST_RUN_BYTES = 2048, /* a panel of rows is copied in runs of its height, and short runs are slow */
    ALIGNMENT = 128,        /* the side of cuBLAS's own blocks */
};

_Static_assert(SLABS + 2 + 2 * STRIPS_PER_SIDE <= GS_MAX_TILES, "two slabs are thinner than usual");

gs_tile gs_whole_tile(const gs_call *call) {
    return (gs_tile){.to = {call->size[GS_M], call->size[GS_N], call->size[GS_K], call->size[GS_BAND]}};
}

static int64_t step_for(const gs_call *call, int64_t length, int64_t parts) {
    int64_t least = gs_max(LEAST_RUN_BYTES / (int64_t)gs_call_element(call), 2L * ALIGNMENT);
    return gs_round_up(gs_max((length + parts - 1) / parts, least), ALIGNMENT);
}

/* The end of a step from `at`. It takes in a remainder of less than half a step. */
static int64_t advance(int64_t at, int64_t step, int64_t end) {
    return end - at < step + step / 2 ? end : at + step;
}

static int64_t slab_depth(const gs_call *call, double kernel_seconds, double up, double down) {
    double result = gs_call_result(call)->access & GS_READ ? 2 * down : down;
    double busy = kernel_seconds > up / NOMINAL_LINK ? kernel_seconds : up / NOMINAL_LINK;
    double share = 1 - STRIP_COVER * result / NOMINAL_LINK / busy;
    int64_t k = call->size[GS_K];
    int64_t depth = share > 0 ? gs_min((int64_t)(share * (double)k), k - ALIGNMENT) : 0;
    return depth / ALIGNMENT * ALIGNMENT;
}

static int add_slabs(const gs_call *call, int64_t depth, gs_tile *tiles) {
    int64_t full = step_for(call, depth, SLABS);
    int count = 0;
    /* The GPU idles until the first slab is up, so they start thin and double. */
    for (int64_t at = 0, step = gs_round_up(full / 4, ALIGNMENT); at < depth; step = gs_min(2 * step, full)) {
        tiles[count] = gs_whole_tile(call);
        tiles[count].from[GS_K] = at;
        at = tiles[count++].to[GS_K] = advance(at, step, depth);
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
    for (int i = 0; gs_call_result(call)->part == GS_LOWER && i < count / 2; i++) {
        gs_tile longer = tiles[i];
        tiles[i] = tiles[count - 1 - i];
        tiles[count - 1 - i] = longer;
    }
    return count;
}

int gs_tile_product(const gs_call *call, double kernel_seconds, double up, double down, gs_tile *tiles) {
    gs_tile rest = gs_whole_tile(call);
    if (up + down < LEAST_BYTES_TO_SPLIT) {
        tiles[0] = rest;
        return 1;
    }
    rest.from[GS_K] = slab_depth(call, kernel_seconds, up, down);
    int slabs = add_slabs(call, rest.from[GS_K], tiles);
    return slabs + (gs_call_result(call)->part == GS_FULL ? add_strips : add_triangle_strips)(call, rest,
                                                                                              tiles + slabs);
}
