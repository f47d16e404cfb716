/* Splits a call into tiles, in an order that lets uploads, kernels and downloads run side by side. */
#pragma once

#include "src/call.h"

enum { GS_MAX_TILES = 64 };

/* A box of a call's index space: `from` up to but not including `to`. */
typedef struct gs_tile {
    int64_t from[GS_AXIS_COUNT], to[GS_AXIS_COUNT];
} gs_tile;

static inline int64_t gs_tile_size(const gs_tile *tile, gs_axis axis) {
    return tile->to[axis] - tile->from[axis];
}

/* Whether the tile leaves its part of the result complete. */
static inline bool gs_tile_is_final(const gs_call *call, const gs_tile *tile) {
    return tile->to[GS_K] == call->size[GS_K];
}

gs_tile gs_whole_tile(const gs_call *call);

/* Fills `tiles` with the tiles of a product whose kernels take `kernel_seconds` and that moves these bytes,
 * and returns how many. Tiles that are not final come first and depend each on the one before; final tiles
 * depend only on those. The same arguments give the same tiles, and so the same rounding. */
int gs_tile_product(const gs_call *call, double kernel_seconds, double up, double down, gs_tile *tiles);
