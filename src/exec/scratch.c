/* Scratch memory is a stack in one block of the pool. What does not fit is on loan, and the next job that
 * needs as much finds a larger block. */
#include "src/exec/scratch.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

typedef struct gs_host_block {
    struct gs_host_block *older;
    _Alignas(16) char data[];
} host_block;

static void *borrow(gs_job *job, size_t bytes) {
    gs_scratch_stack *stack = &job->scratch;
    void *block = NULL;
    while (stack->loans < GS_MOST_LOANS && !(block = gs_pool_take(&job->queue->pool, bytes)) &&
           gs_pool_allows(&job->queue->pool, bytes) && gs_store_evict(&job->queue->store)) {
    }
    if (block)
        stack->loan[stack->loans++] = (__typeof__(*stack->loan)){block, stack->top, bytes};
    return block;
}

void *gs_scratch(gs_job *job, size_t bytes) {
    gs_scratch_stack *stack = &job->scratch;
    if (job->status != GS_OK)
        return NULL;
    if (!stack->open)
        stack->base = gs_pool_scratch(&job->queue->pool, &stack->capacity);
    stack->open = true;
    bytes = (size_t)gs_round_up(gs_max((int64_t)bytes, 1), ALIGNMENT);
    void *block = stack->top + bytes <= stack->capacity ? stack->base + stack->top : borrow(job, bytes);
    stack->top += block ? bytes : 0;
    stack->highest = stack->top > stack->highest ? stack->top : stack->highest;
    gs_require(job, block, GS_OUT_OF_MEMORY);
    return block;
}

gs_view gs_scratch_matrix(gs_job *job, int64_t rows, int64_t cols) {
    gs_view matrix =
        gs_lay_out(&(gs_operand){.element = (int64_t)gs_call_element(job->call)}, NULL, rows, cols);
    matrix.data = gs_scratch(job, gs_view_bytes(matrix, 1));
    return matrix;
}

gs_view gs_spare_matrix(gs_job *job, int64_t rows, int64_t cols) {
    const gs_reason before = job->status;
    const gs_view matrix = gs_scratch_matrix(job, rows, cols);
    job->status = before;
    return matrix;
}

void *gs_host_scratch(gs_job *job, size_t bytes) {
    gs_scratch_stack *stack = &job->scratch;
    host_block *block = job->status == GS_OK ? malloc(sizeof *block + bytes) : NULL;
    if (!block) {
        gs_require(job, false, GS_OUT_OF_MEMORY);
        return NULL;
    }
    block->older = stack->host;
    stack->host = block;
    return block->data;
}

/* The staging for results is one allocation, and idle until the only tile has finished. */
void *gs_brief_host_scratch(gs_job *job, size_t bytes) {
    gs_scratch_stack *stack = &job->scratch;
    if (job->status != GS_OK || stack->staging_top + bytes > (size_t)GS_SLOTS * GS_PIECE_BYTES)
        return gs_host_scratch(job, bytes);
    char *block = job->queue->link[GS_DOWN].staging[0] + stack->staging_top;
    stack->staging_top += (size_t)gs_round_up((int64_t)bytes, ALIGNMENT);
    return block;
}

size_t gs_scratch_mark(const gs_job *job) {
    return job->scratch.top;
}

void gs_scratch_rewind(gs_job *job, size_t mark) {
    gs_scratch_stack *stack = &job->scratch;
    if (stack->loans > 0 && stack->loan[stack->loans - 1].from >= mark) /* queued steps may still use it */
        GS_CUDA(cuStreamSynchronize, job->queue->compute[0]);
    for (; stack->loans > 0 && stack->loan[stack->loans - 1].from >= mark; stack->loans--)
        gs_pool_give_back(&job->queue->pool, stack->loan[stack->loans - 1].block,
                          stack->loan[stack->loans - 1].bytes);
    stack->top = mark;
}

void gs_scratch_end(gs_job *job) {
    gs_scratch_stack *stack = &job->scratch;
    gs_scratch_rewind(job, 0);
    gs_pool_expect_scratch(&job->queue->pool, stack->highest);
    while (stack->host) {
        host_block *block = stack->host;
        stack->host = block->older;
        free(block);
    }
}
