/* A call on its way through the GPU: what a family's launch works with. */
#pragma once

#include "src/gpu/device.h"
#include "src/gpu/tiling.h"

/* An operand and its place on the GPU, where it is a whole column-major matrix. */
typedef struct {
    const gs_operand *host;
    size_t element;
    void *device;
    int64_t ld;
    bool pinned;  /* the link can reach the program's own memory */
    bool present; /* its contents are on the GPU already */
} gs_placed;

/* Memory for one purpose. A family sets the sizes and the engine the addresses. */
typedef struct {
    size_t device_bytes, host_bytes;
    void *device, *host;
} gs_scratch;

enum { GS_SCRATCH_GUARD, GS_SCRATCH_PIVOTS, GS_SCRATCH_WORK, GS_SCRATCH_COUNT };

typedef struct gs_job {
    const gs_call *call;
    gs_placed operand[GS_MAX_OPERANDS];
    gs_scratch scratch[GS_SCRATCH_COUNT];
    int stream; /* the compute stream of the tile being launched; 0 for a call that runs whole */
} gs_job;

/* A matrix in GPU memory. */
typedef struct {
    void *data;
    int64_t rows, cols, ld;
} gs_view;

static inline void *gs_placed_at(const gs_placed *operand, int64_t row, int64_t col) {
    return (char *)operand->device + (size_t)(row + col * operand->ld) * operand->element;
}

/* The block of operand `index` that `tile` works on. */
static inline gs_view gs_job_view(const gs_job *job, int index, const gs_tile *tile) {
    const gs_placed *operand = &job->operand[index];
    gs_axis rows = operand->host->row_axis;
    gs_axis cols = operand->host->col_axis;
    return (gs_view){gs_placed_at(operand, tile->from[rows], tile->from[cols]), gs_tile_size(tile, rows),
                     gs_tile_size(tile, cols), operand->ld};
}

/* Queues a copy of scratch memory from the host to the GPU. */
static inline bool gs_job_write(const gs_job *job, const gs_scratch *scratch) {
    return GS_CUDA(cuMemcpyHtoDAsync, (CUdeviceptr)scratch->device, scratch->host, scratch->host_bytes,
                   gs_device.compute[job->stream]);
}

/* Copies scratch memory to the host once the job's stream has got there. */
static inline bool gs_job_read(const gs_job *job, const gs_scratch *scratch) {
    CUstream stream = gs_device.compute[job->stream];
    return GS_CUDA(cuMemcpyDtoHAsync, scratch->host, (CUdeviceptr)scratch->device, scratch->host_bytes,
                   stream) &&
           GS_CUDA(cuStreamSynchronize, stream);
}

/* Queues a cuBLAS routine, in the job's precision and on its stream, and tells whether that succeeded. */
#define GS_BLAS(name, job, ...)                                                                       \
    gs_succeeded(                                                                                     \
        (int)gs_api.name[gs_call_precision((job)->call)](gs_device.blas[(job)->stream], __VA_ARGS__), \
        "cuBLAS " #name)
