/* GPU memory under GPUSHIM_MEMORY: working blocks, which one call uses after another, and blocks on loan. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { GS_POOL_BLOCKS = 6 };

/* Of one GPU. Small LAPACK calls still gain a little from the last four; each costs 48 MiB of pinned memory.
 */
enum { GS_MOST_QUEUES = 8 };

/* What all the queues of one GPU hold, and may hold. */
typedef struct {
    _Atomic size_t held;
    _Atomic double fair_share; /* what GPUSHIM_MEMORY takes a percentage of */
    int sharers;
    struct gs_pool *_Atomic pool[GS_MOST_QUEUES]; /* of each queue that has had a call */
} gs_memory_budget;

/* One queue's working blocks, and one more for scratch memory. Block i serves the i-th largest need of a
 * call. So the pool holds little more than its largest call takes, and stops allocating once it has seen
 * that call. */
typedef struct gs_pool {
    gs_memory_budget *budget;
    pthread_mutex_t lock; /* held by its queue during a call, and by another that frees its blocks */
    unsigned long long address[GS_POOL_BLOCKS + 1];
    size_t size[GS_POOL_BLOCKS + 1];
    bool in_use[GS_POOL_BLOCKS + 1];
    bool oversized;
    size_t expected_scratch;
    double room_seen_until;
    double borrowed_shares; /* of other ranks, for the call under way */
} gs_pool;

/* `sharers` ranks use this GPU. False if it fails. */
bool gs_budget_start(gs_memory_budget *budget, int sharers);

/* Raises the limit to that of `share_of_node` of the ranks on the GPU, if that is more than this rank's own.
 */
void gs_pool_borrow(gs_pool *pool, double share_of_node);

/* Lowers it again. False if more is held because of the loan. */
bool gs_pool_repay(gs_pool *pool);

/* Whether the limit leaves room for `bytes` in all. */
bool gs_pool_allows(gs_pool *pool, size_t bytes);

/* The most that the working blocks could take, within the limit and of what the GPU has free now. */
size_t gs_pool_room(gs_pool *pool);

/* Whether enough is free for NVIDIA's libraries to load a kernel. The answer may be a few milliseconds old.
 */
bool gs_pool_leaves_room(gs_pool *pool);

/* Finds a working block for each of `count` sizes, or none. They are the caller's until gs_pool_end_call().
 */
bool gs_pool_acquire(gs_pool *pool, const size_t *sizes, void **blocks, int count);

/* The working block for scratch memory, which may be smaller than expected, or NULL. */
void *gs_pool_scratch(gs_pool *pool, size_t *size);
void gs_pool_expect_scratch(gs_pool *pool, size_t size);

/* Tells whether the call's working blocks may have been larger than it needed. */
bool gs_pool_end_call(gs_pool *pool);

/* Frees the working blocks that no call is using. */
bool gs_pool_release(gs_pool *pool);

/* Frees those of the GPU's other queues that have no call. */
void gs_pool_release_others(const gs_pool *pool);

/* A block of its own, or NULL. Idle working blocks are freed if that makes room. */
void *gs_pool_take(gs_pool *pool, size_t size);
void gs_pool_give_back(gs_pool *pool, void *block, size_t size);
