#include "src/exec/staging.h"

#include "src/host/copy.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FAULT_BYTES = 2 << 20, /* a huge page, which only one thread should clear */
    /* A smaller result stays in the CPU's caches, where the program will want it. */
    LEAST_BYTES_TO_STREAM = 4 << 20,
    POPULATE_WRITE = 23, /* madvise's, from Linux 5.14, which older headers lack */
};

static void copy_run(const gs_packing *packing, char *host, char *packed, size_t bytes, bool unpack) {
    const gs_operand *operand = packing->operand;
    bool large =
        gs_has_items(operand) || operand->rows * operand->cols * operand->element >= LEAST_BYTES_TO_STREAM;
    if (packing->replaced)
        memcpy(packing->replaced + (packed - packing->packed), host, bytes);
    if (unpack)
        gs_copy_run(host, packed, bytes, packed + bytes,
                    !large              ? GS_FOR_PROGRAM_SOON
                    : packing->has_time ? GS_FOR_PROGRAM_AND_LINK
                                        : GS_FOR_PROGRAM_LATER);
    else
        gs_copy_run(packed, host, bytes, host + operand->ld * operand->element,
                    packing->hash ? GS_FOR_PROGRAM_SOON : GS_FOR_LINK);
}

/* Elements `first` up to `last` of one item's image. A proof is taken from the image, since the program's
 * memory may change at any moment. */
static void copy_range(const gs_packing *packing, int64_t item, int64_t first, int64_t last, bool unpack) {
    const gs_operand *operand = packing->operand;
    const gs_block block = packing->portion.block;
    char *matrix = gs_item(operand, packing->portion.first_item + item);
    char *image = packing->packed + item * gs_block_elements(block) * operand->element;
    gs_hash hash = {0, 0};
    for (gs_runs run = gs_runs_of(operand, block, first, last); gs_next_run(&run);) {
        copy_run(packing, matrix + run.in_matrix, image + run.in_image, (size_t)run.bytes, unpack);
        if (packing->hash)
            gs_hash_run(&hash, &run, image + run.in_image);
        if (packing->watch)
            gs_watch_note(packing->watch, matrix + run.in_matrix, image + run.in_image, (size_t)run.bytes);
    }
    if (packing->hash)
        gs_hash_add(packing->hash, hash);
}

static int64_t elements_of(const gs_packing *packing) {
    return gs_block_elements(packing->portion.block) * packing->portion.items;
}

static void copy_chunk(const gs_packing *packing, int index, bool unpack) {
    const gs_operand *operand = packing->operand;
    const int64_t size = gs_block_elements(packing->portion.block);
    const int64_t first = index * (GS_CHUNK_BYTES / operand->element);
    const int64_t last = gs_min(first + GS_CHUNK_BYTES / operand->element, elements_of(packing));
    if (operand->part == GS_FULL && operand->ld == operand->rows && size == operand->rows * operand->cols &&
        operand->stride == size * operand->element) /* a batch without gaps */
        copy_run(packing, gs_item(operand, packing->portion.first_item) + first * operand->element,
                 packing->packed + first * operand->element, (size_t)((last - first) * operand->element),
                 unpack);
    else
        for (int64_t item = first / size; item * size < last; item++)
            copy_range(packing, item, gs_max(0, first - item * size), gs_min(size, last - item * size),
                       unpack);
    gs_copy_publish();
}

static void pack_chunk(const void *packing, int index) {
    copy_chunk(packing, index, false);
}

static void unpack_chunk(const void *packing, int index) {
    copy_chunk(packing, index, true);
}

void gs_pack(gs_task_set *tasks, const gs_packing *packing) {
    tasks->run = pack_chunk;
    tasks->context = packing;
    tasks->count = (int)gs_divide_up(elements_of(packing) * packing->operand->element, GS_CHUNK_BYTES);
}

void gs_unpack(gs_task_set *tasks, const gs_packing *packing) {
    gs_pack(tasks, packing);
    tasks->run = unpack_chunk;
}

/* A kernel too old for this refuses, and the download takes the faults instead. */
static void fault_chunk(const void *context, int index) {
    const gs_range *pages = context;
    uintptr_t aligned = (pages->start / FAULT_BYTES + (uintptr_t)index) * FAULT_BYTES;
    uintptr_t start = aligned > pages->start ? aligned : pages->start;
    uintptr_t end = aligned + FAULT_BYTES < pages->end ? aligned + FAULT_BYTES : pages->end;
    madvise((void *)start, end - start, POPULATE_WRITE);
}

static bool is_resident(uintptr_t address, uintptr_t page) {
    unsigned char state = 1;
    mincore((void *)(address / page * page), page, &state);
    return state & 1;
}

/* A page that lies wholly between two stored runs is not ours to map. */
static bool is_dense(const gs_operand *result, int64_t item_bytes, int64_t page) {
    int64_t gap = result->ld - (result->part == GS_FULL ? result->rows : 0);
    return !result->items && result->ld > 0 && gap * result->element < page &&
           result->stride - item_bytes < page;
}

void gs_fault_in(gs_task_set *tasks, gs_range *pages, const gs_call *call, int index) {
    const gs_operand *result = &call->operand[index];
    tasks->run = fault_chunk;
    tasks->context = pages;
    tasks->count = 0;
    if (result->access != GS_WRITE || gs_call_bytes(call, index) < 2.0 * FAULT_BYTES)
        return;
    uintptr_t page = (uintptr_t)getpagesize();
    gs_region region = gs_region_of(call, index);
    gs_range span = gs_region_span(&region);
    *pages = (gs_range){span.start / page * page,
                        span.end + (uintptr_t)(result->stride * (gs_call_items(call) - 1))};
    uintptr_t bytes = pages->end - pages->start;
    if (is_dense(result, (int64_t)(span.end - span.start), (int64_t)page) &&
        !(is_resident(pages->start + bytes / 3, page) && is_resident(pages->end - bytes / 8, page)))
        tasks->count = (int)((pages->end - 1) / FAULT_BYTES - pages->start / FAULT_BYTES + 1);
}
