/* Proof by content: a 128-bit xxHash of a region's stored elements. It holds for any memory. */
#pragma once

#include "src/cache/region.h"

typedef struct {
    uint64_t low, high;
} gs_hash;

/* Loads the xxHash library. For the GPU thread. */
void gs_hash_start(void);

/* False once the library is known to be missing. */
bool gs_hash_available(void);

/* Reads the region with the whole crew. For the GPU thread. */
gs_hash gs_hash_region(const gs_region *region);
