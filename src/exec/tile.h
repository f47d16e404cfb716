/* One step of a job: a box of the call's loops, the GPU memory that it works on, and what it waits for. */
#pragma once

#include "src/call/block.h"

/* A matrix in GPU memory. In a batch it is the first of several, `stride` elements apart. */
typedef struct gs_view {
    void *data;
    int64_t rows, cols, ld, element, stride;
} gs_view;

static inline gs_view gs_view_block(gs_view view, gs_block block) {
    view.data =
        (void *)((uintptr_t)view.data + (uintptr_t)((block.top + block.left * view.ld) * view.element));
    view.rows = block.bottom - block.top;
    view.cols = block.right - block.left;
    return view;
}

static inline gs_view gs_view_rows(gs_view view, int64_t top, int64_t bottom) {
    return gs_view_block(view, (gs_block){top, bottom, 0, view.cols});
}

static inline gs_view gs_view_columns(gs_view view, int64_t left, int64_t right) {
    return gs_view_block(view, (gs_block){0, view.rows, left, right});
}

static inline gs_view gs_view_item(gs_view view, int64_t item) {
    view.data = (void *)((uintptr_t)view.data + (uintptr_t)(item * view.stride * view.element));
    return view;
}

typedef struct gs_tile {
    int64_t from[GS_AXIS_COUNT], to[GS_AXIS_COUNT]; /* `to` is the first index left out */
    bool opens;                                     /* no earlier tile has touched its part of the result */
    bool closes;                                    /* it leaves its block of each result complete */
    int follows; /* 1 if it needs the work of the tile before, 2 if of the one before that, and so on; or 0 */

    gs_view view[GS_MAX_OPERANDS]; /* each operand's block */
    /* Its memory is free once this many tiles have run, and the results of this many have left the GPU. */
    int after_runs, after_downloads;
} gs_tile;

static inline int64_t gs_tile_size(const gs_tile *tile, gs_axis axis) {
    return tile->to[axis] - tile->from[axis];
}

static inline gs_block gs_tile_block(const gs_tile *tile, const gs_operand *operand) {
    gs_axis rows = operand->row_axis;
    gs_axis cols = operand->col_axis;
    return (gs_block){
        rows == GS_UNCUT ? 0 : tile->from[rows], rows == GS_UNCUT ? operand->rows : tile->to[rows],
        cols == GS_UNCUT ? 0 : tile->from[cols], cols == GS_UNCUT ? operand->cols : tile->to[cols]};
}

static inline gs_tile gs_whole_tile(const gs_call *call) {
    return (gs_tile){.to = {call->size[GS_M], call->size[GS_N], call->size[GS_K], gs_call_items(call),
                            gs_call_size(call, GS_SPAN)},
                     .opens = true,
                     .closes = true};
}

/* The leading dimension of a block on the GPU. cuBLAS's fastest kernels want aligned columns, but short ones
 * travel much faster without gaps. */
enum { GS_COLUMN_ALIGNMENT = 128, GS_LEAST_PADDED_COLUMN = 1024 }; /* bytes */

static inline int64_t gs_device_ld(int64_t rows, int64_t element) {
    return rows * element >= GS_LEAST_PADDED_COLUMN ? gs_round_up(rows, GS_COLUMN_ALIGNMENT / element) : rows;
}

/* A block of `operand`, laid out from `data` on. */
static inline gs_view gs_lay_out(const gs_operand *operand, void *data, int64_t rows, int64_t cols) {
    int64_t ld = gs_device_ld(rows, operand->element);
    return (gs_view){data, rows, cols, ld, operand->element, gs_has_items(operand) ? ld * cols : 0};
}

static inline size_t gs_view_bytes(gs_view view, int64_t items) {
    return (size_t)(view.ld * view.cols * view.element * (view.stride != 0 ? items : 1));
}
