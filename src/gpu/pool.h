/* GPU memory, kept from call to call. One call holds it at a time, so nothing is ever handed back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { GS_POOL_BLOCKS = 8 };

/* Empties the pool without freeing, as a new context needs, and sets its limit from GPUSHIM_MEMORY. */
bool gs_pool_start(void);

/* Whether the limit leaves room for `bytes` in all. */
bool gs_pool_allows(size_t bytes);

/* Finds a block for each of `count` sizes, or none. They are the caller's until the next call. */
bool gs_pool_acquire(const size_t *sizes, void **blocks, int count);
