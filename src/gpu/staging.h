/* Host-side work on operands: packing them into pinned memory and back. No CUDA. */
#pragma once

#include "src/call.h"
#include "src/gpu/crew.h"

/* Rows `top` up to `bottom` and columns `left` up to `right` of a matrix. */
typedef struct {
    int64_t top, bottom, left, right;
} gs_block;

static inline bool gs_block_is_empty(gs_block block) {
    return block.top >= block.bottom || block.left >= block.right;
}

static inline int64_t gs_block_elements(gs_block block) {
    return (block.bottom - block.top) * (block.right - block.left);
}

/* The rows of `block` that columns [left, right) store, for the operand's part. */
static inline gs_block gs_block_stored(const gs_operand *operand, gs_block block) {
    gs_part part = operand->part;
    gs_band band = operand->band;
    block.top = gs_max(
        block.top, gs_min(gs_stored_top(part, band, block.left), gs_stored_top(part, band, block.right - 1)));
    block.bottom = gs_max(gs_stored_bottom(part, band, block.bottom, block.left),
                          gs_stored_bottom(part, band, block.bottom, block.right - 1));
    return block;
}

/* Whether every element of `block` is stored. Parts are convex, so its outer columns tell. */
static inline bool gs_block_is_whole(const gs_operand *operand, gs_block block) {
    gs_block first =
        gs_block_stored(operand, (gs_block){block.top, block.bottom, block.left, block.left + 1});
    gs_block last =
        gs_block_stored(operand, (gs_block){block.top, block.bottom, block.right - 1, block.right});
    return gs_max(first.top, last.top) == block.top && gs_min(first.bottom, last.bottom) == block.bottom;
}

/* A block and its packed image, where columns follow each other without gaps. Only stored elements are
 * copied; the rest of the image is left as it was. */
typedef struct {
    const gs_operand *operand;
    size_t element;
    gs_block block;
    char *packed;
} gs_packing;

/* Each fills `batch` with work for the crew. Their arguments must outlive it. */
void gs_pack(gs_batch *batch, const gs_packing *packing);
void gs_unpack(gs_batch *batch, const gs_packing *packing);

typedef struct {
    uintptr_t start, end;
} gs_pages;

/* The pages under `result` if it looks freshly allocated, else none. Mapping them in bulk writes no byte,
 * and costs less than a fault for each in the middle of the download. */
void gs_fault_in(gs_batch *batch, gs_pages *pages, const gs_operand *result, size_t element);
