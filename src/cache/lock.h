/* One lock for the cache's small tables. It is recursive, and never held across a proof or a CUDA call. */
#pragma once

void gs_cache_lock(void);
void gs_cache_unlock(void);

/* For a child that was forked with the lock held. */
void gs_cache_reset_lock(void);
