/* What the engine and the policy ask of a family of routines. src/routines defines one for each. */
#pragma once

#include "src/call/block.h"

struct gs_job;
struct gs_tile;
struct gs_view;

/* How much of CUDA has been started. Each stage includes those before it. */
typedef enum {
    GS_STAGE_NONE,
    GS_STAGE_DRIVER,
    GS_STAGE_BLAS,
    GS_STAGE_KERNELS,
    GS_STAGE_SOLVER,
    GS_STAGE_COUNT
} gs_stage;

/* How a call may be cut into tiles. */
typedef enum {
    GS_WHOLE,
    GS_BLOCKS,          /* along M, N and K */
    GS_FORWARD_PANELS,  /* a solve with the triangle that is operand 0, in place */
    GS_BACKWARD_PANELS, /* a product with it, in place */
    GS_ITEMS,
} gs_split;

typedef struct gs_family {
    gs_stage needs;
    gs_split split;
    bool keeps_result; /* operand 0 stays on the GPU, for a routine that is likely to follow */

    /* Fills in a call from its `args`. Returns GS_OK if the GPU could take it, or the reason why only the CPU
     * library can. */
    gs_reason (*describe)(gs_call *call);

    /* For CBLAS: turns the `args` of a row-major call into those of the column-major call that does the same.
     */
    void (*transpose)(gs_call *call);

    /* The operations of a call, or of one item, as if it were real. The row's gate bounds them. */
    double (*flops)(const gs_call *call);

    /* Queues the kernels of one tile. */
    void (*launch)(struct gs_job *job, const struct gs_tile *tile);

    /* Optional, for a call that runs whole. Its head is a block of operand 0 that travels first, or is empty.
     * `begin` queues work on that without waiting, and must leave it as it is. The launch may find that it
     * was not called. */
    gs_block (*head)(const gs_call *call);
    void (*begin)(struct gs_job *job, struct gs_view head);

    /* Optional: sets the results that are not operands, once those are back. */
    void (*finish)(const struct gs_job *job);

    /* Optional, on the calling thread: before the call goes to the GPU, which any reason but GS_OK prevents;
     * and after that, whatever came of it. If the second has the CPU library redo a part, it may give the
     * reason under which the call is to be counted. */
    gs_reason (*prepare)(gs_call *call);
    gs_reason (*conclude)(gs_call *call, gs_reason outcome);

    /* For a routine that a CPU library may lack: does one item with the call's helper. */
    void (*fallback)(const gs_call *call, int64_t item);
} gs_family;

/* A complex operation is four real ones. */
static inline double gs_flops_per_operation(gs_routine routine) {
    return gs_is_complex(gs_precision_of(routine)) ? 4 : 1;
}

static inline double gs_call_flops(const gs_call *call) {
    return call->family->flops(call) * gs_flops_per_operation(call->routine) * (double)gs_call_items(call);
}
