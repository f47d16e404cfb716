/* This process's place in a parallel job, read from its launcher's variables. MPI itself is never called. */
#pragma once

#include "src/runtime/options.h"

/* Outside a job, a process is rank 0 of 1. */
typedef struct {
    int rank, count;
    bool counted;                /* by the launcher. Otherwise `count` is the least that this rank knows of */
    int local_rank, local_count; /* on this node */
    int node_gpus; /* that they have together, if the launcher says; or 0. It may show each only some */
} gs_ranks;

/* What the environment says now. A variable that cannot be read counts as unset. */
gs_ranks gs_read_ranks(void);

/* What it said at the first use. */
const gs_ranks *gs_job_ranks(void);

typedef struct {
    int ordinal;
    int sharers; /* the ranks that use it, this one included */
} gs_device_assignment;

/* The node's ranks take the `listed` GPUs in turn, or else all that are `visible`. Gives this rank
 * `wanted` of them, or as many as there are, and returns the count. */
int gs_assign_devices(const gs_ranks *ranks, const gs_device_list *listed, int visible, int wanted,
                      gs_device_assignment *assigned);
