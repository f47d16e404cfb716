/* Host-side work on operands: packing them into pinned memory and back. No CUDA. */
#pragma once

#include "src/cache/hash.h"
#include "src/exec/tile.h"
#include "src/host/thread_pool.h"

/* One block of an operand, in each of some items. */
typedef struct {
    gs_block block;
    int64_t first_item, items;
} gs_portion;

/* A portion and its packed image, where columns and items follow each other without gaps. Only stored
 * elements are copied; the rest of the image is left as it was. */
typedef struct {
    const gs_operand *operand;
    gs_portion portion;
    char *packed;
    /* For a copy that is to be kept, one of these learns what travels. */
    gs_hash_sum *hash;
    const gs_watch *watch;
    bool has_time;  /* the threads are ahead of the link */
    char *replaced; /* unless NULL, gets the image of what unpacking overwrites */
} gs_packing;

/* Each fills `tasks` with work for the thread pool. Their arguments must outlive it. */
void gs_pack(gs_task_set *tasks, const gs_packing *packing);
void gs_unpack(gs_task_set *tasks, const gs_packing *packing);

/* The pages under operand `index` if it is a result that looks freshly allocated, else none. Mapping them in
 * bulk writes no byte, and costs less than a fault for each in the middle of the download. */
void gs_fault_in(gs_task_set *tasks, gs_range *pages, const gs_call *call, int index);
