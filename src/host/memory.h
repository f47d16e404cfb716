/* How much host memory this process may still take. */
#pragma once

/* Bytes, without swapping and within its cgroup's limit. */
double gs_available_memory(void);
