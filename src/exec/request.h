/* What a calling thread asks of the GPUs. */
#pragma once

#include "src/cache/store.h"
#include "src/call/family.h"

typedef struct {
    double predicted_seconds;
    double spare_bytes;   /* that could be sent on top of those predicted before the CPU would be as quick */
    double scratch_bytes; /* that it is expected to need besides its operands */
    double patience;      /* seconds to wait for a GPU to begin */
    int most_gpus;        /* to split the call over */
    double share_of_node; /* the part of the node's ranks whose GPU memory it may use; 0 for this one's own */
    bool is_on_copies;    /* of the program's matrices, made for this call: a failure may spoil them */

    gs_reuse reuse[GS_MAX_OPERANDS];
    bool needs_its_copies; /* if one is stale, the CPU is quicker than sending it again */
} gs_request;
