#include "src/gpu/staging.h"

#include "src/gpu/copy.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 128 << 10, /* one thread's share of a piece. Smaller spreads better and synchronises more */
    FAULT_BYTES = 2 << 20,   /* a huge page, which only one thread should clear */
    /* A smaller result stays in the CPU's caches, where the program will want it. */
    LEAST_BYTES_TO_STREAM = 4 << 20,
};

/* A chunk is a range of the packed image, so it may begin and end inside a column. */
static void copy_chunk(const gs_packing *packing, int index, bool unpack) {
    const gs_operand *operand = packing->operand;
    const gs_block block = packing->block;
    const int64_t element = (int64_t)packing->element;
    const int64_t height = block.bottom - block.top;
    const int64_t first = index * (CHUNK_BYTES / element);
    const int64_t last = gs_min(first + CHUNK_BYTES / element, gs_block_elements(block));
    const bool large = operand->rows * operand->cols * element >= LEAST_BYTES_TO_STREAM;
    const bool contiguous =
        operand->ld == height &&
        gs_block_is_whole(operand, (gs_block){block.top, block.bottom, block.left + first / height,
                                              block.left + (last - 1) / height + 1});

    for (int64_t j = first / height; j * height < last; j++) {
        int64_t origin = j * height - block.top; /* where row 0 of this column would be in the image */
        gs_block run = {gs_max(block.top, first - origin),
                        contiguous ? last - origin : gs_min(block.bottom, last - origin), block.left + j,
                        block.left + j + 1};
        run = contiguous ? run : gs_block_stored(operand, run);
        if (gs_block_is_empty(run))
            continue;
        char *host = operand->data + (run.top + run.left * operand->ld) * element;
        char *packed = packing->packed + (origin + run.top) * element;
        size_t bytes = (size_t)((run.bottom - run.top) * element);
        if (unpack)
            gs_copy_run(host, packed, bytes, packed + bytes,
                        large ? GS_FOR_PROGRAM_LATER : GS_FOR_PROGRAM_SOON);
        else
            gs_copy_run(packed, host, bytes, host + operand->ld * element, GS_FOR_LINK);
        if (contiguous)
            break;
    }
    gs_copy_publish();
}

static void pack_chunk(const void *packing, int index) {
    copy_chunk(packing, index, false);
}

static void unpack_chunk(const void *packing, int index) {
    copy_chunk(packing, index, true);
}

void gs_pack(gs_batch *batch, const gs_packing *packing) {
    batch->run = pack_chunk;
    batch->context = packing;
    batch->count =
        (int)(gs_round_up(gs_block_elements(packing->block) * (int64_t)packing->element, CHUNK_BYTES) /
              CHUNK_BYTES);
}

void gs_unpack(gs_batch *batch, const gs_packing *packing) {
    gs_pack(batch, packing);
    batch->run = unpack_chunk;
}

/* A kernel too old for this refuses, and the download takes the faults instead. */
static void fault_chunk(const void *context, int index) {
    const gs_pages *pages = context;
    uintptr_t aligned = (pages->start / FAULT_BYTES + (uintptr_t)index) * FAULT_BYTES;
    uintptr_t start = aligned > pages->start ? aligned : pages->start;
    uintptr_t end = aligned + FAULT_BYTES < pages->end ? aligned + FAULT_BYTES : pages->end;
    madvise((void *)start, end - start, MADV_POPULATE_WRITE);
}

static bool is_resident(uintptr_t address, uintptr_t page) {
    unsigned char state = 1;
    mincore((void *)(address / page * page), page, &state);
    return state & 1;
}

void gs_fault_in(gs_batch *batch, gs_pages *pages, const gs_operand *result, size_t element) {
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t bytes = (uintptr_t)((result->cols - 1) * result->ld + result->rows) * element;
    *pages = (gs_pages){(uintptr_t)result->data / page * page, (uintptr_t)result->data + bytes};
    batch->run = fault_chunk;
    batch->context = pages;
    batch->count = 0;
    /* A page that lies wholly between two columns is not ours to map. */
    bool dense =
        result->part == GS_FULL && result->ld > 0 && (uintptr_t)(result->ld - result->rows) * element < page;
    if (result->access == GS_WRITE && dense && bytes >= 2UL * FAULT_BYTES &&
        !(is_resident(pages->start + bytes / 3, page) && is_resident(pages->end - bytes / 8, page)))
        batch->count = (int)((pages->end - 1) / FAULT_BYTES - pages->start / FAULT_BYTES + 1);
}
