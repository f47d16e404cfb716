/* GPU memory under GPUSHIM_MEMORY: working blocks, which one call uses after another, and blocks on loan. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { GS_POOL_BLOCKS = 8 };

/* Empties the pool without freeing, as a new context needs. */
bool gs_pool_start(void);

/* Whether the limit leaves room for `bytes` in all. */
bool gs_pool_allows(size_t bytes);

/* Finds a block for each of `count` sizes, or none. They are the caller's until the next call. */
bool gs_pool_acquire(const size_t *sizes, void **blocks, int count);

/* Frees the working blocks. */
bool gs_pool_release(void);

/* A block of its own, or NULL. The working blocks are freed if that makes room, so this comes before a call
 * acquires them. */
void *gs_pool_take(size_t size);
void gs_pool_give_back(void *block, size_t size);
