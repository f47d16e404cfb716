#include "src/exec/transfer.h"

void gs_transfer_begin(gs_transfer *transfer, int64_t first) {
    transfer->begun = transfer->arrived = transfer->midway = transfer->ended = first;
}

void gs_transfer_stop(gs_transfer *transfer) {
    for (int slot = 0; slot < GS_SLOTS; slot++)
        gs_threads_finish(&transfer->tasks[slot]);
}

gs_progress gs_poll_cuda_event(CUevent event) {
    CUresult status = gs_api.cuEventQuery(event);
    if (status == CUDA_ERROR_NOT_READY)
        return GS_WAITING;
    return gs_succeeded((int)status, "cuEventQuery") ? GS_MOVED : GS_FAILED;
}

/* A result that is also an input always comes down through staging: after a failure, we must know exactly
 * how much of it has been overwritten. */
static bool skips_staging(const gs_piece *piece, gs_direction direction) {
    return piece->operand->memory == GS_PINNED &&
           (direction == GS_UP || piece->operand->host.access == GS_WRITE);
}

static bool queue_copy(const gs_piece *piece, gs_direction direction, char *staging, CUstream stream) {
    const gs_operand *operand = &piece->operand->host;
    const gs_block block = piece->portion.block;
    size_t run = (size_t)(piece->device.rows * operand->element);
    size_t cols = (size_t)(piece->device.cols * piece->portion.items);
    CUdeviceptr device = (CUdeviceptr)piece->device.data;
    size_t device_pitch = (size_t)(piece->device.ld * operand->element);
    char *host = staging;
    size_t host_pitch = run;
    if (skips_staging(piece, direction)) {
        host_pitch = (size_t)(operand->ld * operand->element);
        host = operand->data + (block.top + block.left * operand->ld) * operand->element;
    }
    if (cols == 1 || (device_pitch == run && host_pitch == run))
        return direction == GS_UP ? GS_CUDA(cuMemcpyHtoDAsync, device, host, run * cols, stream)
                                  : GS_CUDA(cuMemcpyDtoHAsync, host, device, run * cols, stream);
    /* The driver reads only the address that matches each side's type. */
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = direction == GS_UP ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = host,
        .srcDevice = device,
        .srcPitch = direction == GS_UP ? host_pitch : device_pitch,
        .dstMemoryType = direction == GS_UP ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .dstHost = host,
        .dstDevice = device,
        .dstPitch = direction == GS_UP ? device_pitch : host_pitch,
        .WidthInBytes = run,
        .Height = cols,
    };
    return GS_CUDA(cuMemcpy2DAsync, &copy, stream);
}

static bool put_on_link(const gs_transfer *transfer, gs_direction direction, int64_t index) {
    const gs_link *link = transfer->link;
    CUstream stream = link->stream[index % GS_STREAMS];
    return queue_copy(&transfer->pieces->piece[index], direction, link->staging[index % GS_SLOTS], stream) &&
           GS_CUDA(cuEventRecord, link->moved[index % GS_SLOTS], stream);
}

static void hand_to_threads(gs_transfer *transfer, gs_direction direction, int64_t index, char *replaced) {
    gs_piece *piece = &transfer->pieces->piece[index];
    int slot = (int)(index % GS_SLOTS);
    if (skips_staging(piece, direction))
        return;
    const bool is_hashed = gs_is_hashed(piece->operand, direction);
    if (is_hashed) /* after a failure it may travel again */
        piece->hash.low = piece->hash.high = 0;
    gs_packing *packing = &transfer->packing[slot];
    *packing = (gs_packing){&piece->operand->host, piece->portion, .packed = transfer->link->staging[slot]};
    packing->hash = is_hashed ? &piece->hash : NULL;
    packing->watch = piece->operand->watch;
    packing->replaced = replaced;
    packing->has_time = transfer->has_time;
    (direction == GS_UP ? gs_pack : gs_unpack)(&transfer->tasks[slot], packing);
    gs_threads_post(direction == GS_UP ? GS_PACKING : GS_UNPACKING, &transfer->tasks[slot]);
}

bool gs_upload_covers(const gs_transfer *up, int tile) {
    return up->midway == up->pieces->count || up->pieces->piece[up->midway].tile > tile;
}

gs_progress gs_upload_step(gs_transfer *up, int tile) {
    int64_t before = up->begun + up->midway;
    while (up->midway < up->begun && !gs_upload_covers(up, tile) &&
           gs_tasks_done(&up->tasks[up->midway % GS_SLOTS]))
        if (!put_on_link(up, GS_UP, up->midway++))
            return GS_FAILED;
    while (up->begun < up->pieces->count) {
        if (up->begun - up->ended == GS_SLOTS) {
            gs_progress oldest = up->ended < up->midway
                                     ? gs_poll_cuda_event(up->link->moved[up->ended % GS_SLOTS])
                                     : GS_WAITING;
            if (oldest == GS_FAILED)
                return GS_FAILED;
            if (oldest == GS_WAITING)
                break;
            up->ended++;
        }
        hand_to_threads(up, GS_UP, up->begun++, NULL);
    }
    return up->begun + up->midway > before ? GS_MOVED : GS_WAITING;
}

bool gs_upload_precede(const gs_transfer *up, CUstream stream) {
    bool ok = true;
    for (int64_t i = gs_max(up->ended, up->midway - GS_STREAMS); ok && i < up->midway; i++)
        ok = GS_CUDA(cuStreamWaitEvent, stream, up->link->moved[i % GS_SLOTS], 0);
    return ok;
}

bool gs_download_covers(const gs_transfer *down, int tiles) {
    return down->midway == down->pieces->count || down->pieces->piece[down->midway].tile >= tiles;
}

/* Small results, such as a matrix and its eigenvalues, gain nothing from overlap. If they are written back
 * together, no failure can come between them. */
static bool waits_for_the_rest(const gs_transfer *down) {
    const gs_pieces *pieces = down->pieces;
    return down->arrived < pieces->count && pieces->count <= GS_SLOTS &&
           pieces->piece[pieces->count - 1].tile == 0 &&
           gs_pieces_bytes(pieces, pieces->count) <= GS_PIECE_BYTES;
}

static bool unpack_next(gs_transfer *down) {
    const gs_piece *piece = &down->pieces->piece[down->midway];
    char *replaced = NULL;
    if (down->undo && (piece->operand->host.access & GS_READ) &&
        !(replaced = gs_undo_add(down->undo, &piece->operand->host, piece->portion)))
        return false;
    hand_to_threads(down, GS_DOWN, down->midway++, replaced);
    return true;
}

gs_progress gs_download_step(gs_transfer *down, int finished_tiles) {
    int64_t before = down->begun + down->arrived + down->midway + down->ended;
    while (down->ended < down->midway && gs_tasks_done(&down->tasks[down->ended % GS_SLOTS]))
        down->ended++;
    while (down->begun < down->pieces->count && down->begun - down->ended < GS_SLOTS &&
           down->pieces->piece[down->begun].tile < finished_tiles)
        if (!put_on_link(down, GS_DOWN, down->begun++))
            return GS_FAILED;
    for (; down->arrived < down->begun; down->arrived++) {
        gs_progress oldest = gs_poll_cuda_event(down->link->moved[down->arrived % GS_SLOTS]);
        if (oldest == GS_FAILED)
            return GS_FAILED;
        if (oldest == GS_WAITING)
            break;
    }
    while (down->midway < down->arrived && !waits_for_the_rest(down))
        if (!unpack_next(down))
            return GS_NO_HOST_MEMORY;
    return down->begun + down->arrived + down->midway + down->ended > before ? GS_MOVED : GS_WAITING;
}
