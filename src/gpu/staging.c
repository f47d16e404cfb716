#include "src/gpu/staging.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum {
    CHUNK_BYTES = 128 << 10, /* one thread's share of a piece. Smaller spreads better and synchronises more */
    LINE = 64,
    LOOKAHEAD = 2048,      /* bytes that are requested before they are needed */
    FAULT_BYTES = 2 << 20, /* a huge page, which only one thread should clear */
    /* A smaller result stays in the CPU's caches, where the program will want it. */
    LEAST_BYTES_TO_STREAM = 4 << 20,
};

/* Copies past the caches, which saves reading what is about to be overwritten. `following` is the source of
 * the next run: the processor's own prefetcher cannot guess it, and stops at every page besides. */
static void copy_run(char *to, const char *from, size_t bytes, const char *following, bool stream) {
#if defined(__x86_64__)
    size_t head = -(uintptr_t)to % LINE;
    if (bytes >= head + LINE) {
        memcpy(to, from, head);
        size_t ahead = bytes < LOOKAHEAD ? bytes : LOOKAHEAD;
        size_t at = head;
        for (; at + LINE <= bytes; at += LINE) {
            __builtin_prefetch(at + ahead < bytes ? from + at + ahead : following + (at + ahead - bytes), 0,
                               2);
            for (size_t i = at; i < at + LINE; i += sizeof(__m128i)) {
                __m128i value = _mm_loadu_si128((const __m128i *)(from + i));
                if (stream)
                    _mm_stream_si128((__m128i *)(to + i), value);
                else
                    _mm_store_si128((__m128i *)(to + i), value);
            }
        }
        memcpy(to + at, from + at, bytes - at);
        return;
    }
#else
    (void)following;
    (void)stream;
#endif
    memcpy(to, from, bytes);
}

static void publish_streamed_stores(void) {
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

/* A chunk is a range of the packed image, so it may begin and end inside a column. */
static void copy_chunk(const gs_packing *packing, int index, bool unpack) {
    const gs_operand *operand = packing->operand;
    const gs_block block = packing->block;
    const int64_t element = (int64_t)packing->element;
    const int64_t height = block.bottom - block.top;
    const int64_t first = index * (CHUNK_BYTES / element);
    const int64_t last = gs_min(first + CHUNK_BYTES / element, gs_block_elements(block));
    const bool stream = unpack && operand->rows * operand->cols * element >= LEAST_BYTES_TO_STREAM;
    const bool contiguous = operand->ld == height && operand->part == GS_FULL;

    for (int64_t j = first / height; j * height < last; j++) {
        int64_t origin = j * height - block.top; /* where row 0 of this column would be in the image */
        gs_block run = {gs_max(block.top, first - origin),
                        contiguous ? last - origin : gs_min(block.bottom, last - origin), block.left + j,
                        block.left + j + 1};
        run = gs_block_stored(operand, run);
        if (gs_block_is_empty(run))
            continue;
        char *host = operand->data + (run.top + run.left * operand->ld) * element;
        char *packed = packing->packed + (origin + run.top) * element;
        size_t bytes = (size_t)((run.bottom - run.top) * element);
        if (unpack)
            copy_run(host, packed, bytes, packed + bytes, stream);
        else
            copy_run(packed, host, bytes, host + operand->ld * element, stream);
        if (contiguous)
            break;
    }
    publish_streamed_stores();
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
