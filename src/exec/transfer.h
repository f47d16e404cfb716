/* Moves a list of pieces in one direction, in order, through a ring of pinned slots. Nothing here blocks. */
#pragma once

#include "src/exec/plan.h"
#include "src/exec/undo.h"

/* Piece i uses slot i % GS_SLOTS, and passes three marks in turn.
 *           going up             going down
 * begun     it is being packed   it is on the link
 * midway    it is on the link    it is being unpacked
 * ended     its slot is free     it is in the program's memory */
typedef struct {
    const gs_link *link;
    const gs_pieces *pieces;
    gs_undo_log *undo; /* or NULL */
    int64_t begun, midway, ended;
    int64_t arrived; /* going down, between the first two marks: it is in its slot */
    bool has_time;   /* as in gs_packing */
    gs_packing packing[GS_SLOTS];
    gs_task_set tasks[GS_SLOTS];
} gs_transfer;

typedef enum { GS_NO_HOST_MEMORY = -2, GS_FAILED, GS_WAITING, GS_MOVED } gs_progress;

/* Prepares to move the pieces from `first` on. */
void gs_transfer_begin(gs_transfer *transfer, int64_t first);

/* Takes every step that is possible now, but puts no piece on the link for a tile after `tile`. */
gs_progress gs_upload_step(gs_transfer *up, int tile);

/* Whether all that the tiles up to `tile` need is on the link. */
bool gs_upload_covers(const gs_transfer *up, int tile);

/* Makes `stream` wait for all that is on the link. */
bool gs_upload_precede(const gs_transfer *up, CUstream stream);

/* Takes every step that is possible now for the pieces of the first `finished_tiles` tiles. */
gs_progress gs_download_step(gs_transfer *down, int finished_tiles);

/* Whether the results of the first `tiles` tiles have left the GPU. */
bool gs_download_covers(const gs_transfer *down, int tiles);

/* Waits until the thread pool has let go of the transfer. */
void gs_transfer_stop(gs_transfer *transfer);

/* Whether `event` has happened. */
gs_progress gs_poll_cuda_event(CUevent event);
