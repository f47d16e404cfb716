/* The steps of a job: its tiles, and the pieces that travel before and after each. */
#pragma once

#include "src/exec/job.h"
#include "src/exec/staging.h"

enum { GS_HEAD = -1 }; /* comes before the first tile */

/* One transfer, which fits a staging slot. */
typedef struct {
    const gs_placed *operand;
    gs_portion portion;
    gs_view device;   /* where its block is. The items of one piece follow each other as further columns */
    int tile;         /* which needs it or produces it; or GS_HEAD */
    int bytes;        /* of the program's own data */
    gs_hash_sum hash; /* of what travelled last, if it is hashed */
} gs_piece;

static inline bool gs_is_hashed(const gs_placed *operand, gs_direction direction) {
    return operand->wants_hash && (direction == GS_DOWN) == ((operand->host.access & GS_WRITE) != 0);
}

typedef struct {
    gs_piece *piece;
    int64_t count, capacity;
} gs_pieces;

typedef struct {
    gs_block head; /* of operand 0; empty if there is none */
    gs_tile *tile;
    int tile_count, tile_capacity;
    gs_pieces pieces[GS_DIRECTION_COUNT]; /* in order of their tiles */
} gs_plan;

/* Replaces what `plan` held, reusing its memory. Unless the job is in blocks, no element is sent twice. False
 * if memory runs out. */
bool gs_plan_job(gs_plan *plan, const gs_job *job);

/* Plans the downloads again, for a job that has been reshaped. */
bool gs_plan_deliveries(gs_plan *plan, const gs_job *job);

/* Of an operand that wanted its hash, once all its pieces have travelled. From malloc; NULL if that fails. */
gs_fingerprint *gs_plan_fingerprint(const gs_plan *plan, const gs_placed *operand);

/* The bytes of the program's own data in the first `count` pieces. */
uint64_t gs_pieces_bytes(const gs_pieces *pieces, int64_t count);
