/* A call on its way through the GPU: what a family's launch works with. */
#pragma once

#include "src/cache/watch.h"
#include "src/device/queue.h"
#include "src/exec/slice.h"
#include "src/exec/tiling.h"

/* Which memory an operand is in. The link reaches pinned memory without staging. */
typedef enum { GS_PAGEABLE, GS_PINNED } gs_memory_kind;

/* An operand and its place on the GPU. */
typedef struct {
    gs_operand host;
    gs_view device; /* all of it; or, for a job in blocks, the address of its buffers */
    gs_memory_kind memory;
    bool present; /* its contents are on the GPU already */
    /* For a copy that is to be kept, as in gs_lease. A result is hashed on its way down. */
    const gs_watch *watch;
    bool wants_hash;
} gs_placed;

enum { GS_MOST_LOANS = 32 };

/* For scratch.c. */
typedef struct {
    bool open;
    char *base;
    size_t capacity, top, highest;
    struct {
        void *block;
        size_t from, bytes;
    } loan[GS_MOST_LOANS];
    int loans;
    struct gs_host_block *host;
    size_t staging_top;
} gs_scratch_stack;

typedef struct gs_job {
    const gs_call *call;
    gs_queue *queue;
    gs_slice slice;
    gs_placed operand[GS_MAX_OPERANDS];
    gs_blocking blocking;
    gs_scratch_stack scratch;
    int stream; /* the compute stream of the tile being launched; 0 for a call that runs whole */
    /* Once this is not GS_OK, every further step does nothing, and the CPU library gets the call. */
    gs_reason status;
    bool reshaped;              /* gs_job_deliver() has been used */
    bool has_remedy;            /* if the check fails, the launch would do something else in a second try */
    bool is_retry;              /* this is that try */
    const struct gs_head *head; /* from a family's begin to its launch */
    const void *notes;          /* from a family's launch to its finish */
} gs_job;

/* Sets the status unless `condition` holds. Tells whether the job goes on. */
static inline bool gs_require(gs_job *job, bool condition, gs_reason otherwise) {
    if (job->status == GS_OK && !condition)
        job->status = otherwise;
    return job->status == GS_OK;
}

/* A call of NVIDIA's as a step of a job. */
#define GS_STEP(job, succeeded) ((job)->status == GS_OK && gs_require(job, succeeded, GS_GPU_ERROR))

/* Queues a cuBLAS routine, in the job's precision and on its stream. */
#define GS_BLAS(name, job, ...)                                                          \
    (void)GS_STEP(job, gs_succeeded((int)gs_api.name[gs_call_precision((job)->call)](    \
                                        (job)->queue->blas[(job)->stream], __VA_ARGS__), \
                                    "cuBLAS " #name))

/* Queues a copy from the host to the GPU. `from` is not pinned, so it may be reused at once. */
static inline void gs_job_write(gs_job *job, void *to, const void *from, size_t bytes) {
    (void)GS_STEP(job,
                  GS_CUDA(cuMemcpyHtoDAsync, (CUdeviceptr)to, from, bytes, job->queue->compute[job->stream]));
}

/* Queues a copy to the host. */
static inline void gs_job_read_later(gs_job *job, void *to, const void *from, size_t bytes) {
    (void)GS_STEP(job,
                  GS_CUDA(cuMemcpyDtoHAsync, to, (CUdeviceptr)from, bytes, job->queue->compute[job->stream]));
}

/* Waits for the job's stream. Tells whether the job goes on. */
static inline bool gs_job_wait(gs_job *job) {
    return GS_STEP(job, GS_CUDA(cuStreamSynchronize, job->queue->compute[job->stream]));
}

static inline bool gs_job_read(gs_job *job, void *to, const void *from, size_t bytes) {
    gs_job_read_later(job, to, from, bytes);
    return gs_job_wait(job);
}

/* For a job that runs whole: `part` of `result` is what comes down for operand `index`, which takes its
 * shape. */
static inline void gs_job_deliver(gs_job *job, int index, gs_view result, gs_part part) {
    gs_placed *operand = &job->operand[index];
    operand->device = result;
    operand->host.rows = result.rows;
    operand->host.cols = result.cols;
    operand->host.part = part;
    operand->memory = GS_PAGEABLE;
    job->reshaped = true;
}
