/* The steps of a job: its tiles, and the pieces that travel before and after each. */
#pragma once

#include "src/gpu/job.h"
#include "src/gpu/staging.h"

/* One transfer: a block that fits a staging slot. */
typedef struct {
    const gs_placed *operand;
    gs_block block;
    int tile; /* which needs it or produces it */
} gs_piece;

typedef struct {
    gs_piece *piece;
    int64_t count, capacity;
} gs_pieces;

typedef struct {
    gs_tile tile[GS_MAX_TILES];
    int tile_count;
    gs_pieces pieces[GS_DIRECTION_COUNT]; /* in order of their tiles */
} gs_plan;

/* Replaces what `plan` held, reusing its memory. No element is sent twice. False if memory runs out. */
bool gs_plan_job(gs_plan *plan, const gs_job *job, double flops);

/* The bytes of the program's own data in the first `count` pieces. */
uint64_t gs_pieces_bytes(const gs_pieces *pieces, int64_t count);
