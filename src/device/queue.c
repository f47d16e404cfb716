#include "src/device/queue.h"

#include "src/device/pinned.h"
#include "src/runtime/log.h"

#include <nvtx3/nvToolsExt.h>

void gs_queue_init(gs_queue *queue, gs_device *device, int index) {
    *queue = (gs_queue){.device = device,
                        .index = index,
                        .pool = {.budget = &device->memory, .lock = PTHREAD_MUTEX_INITIALIZER},
                        .store = {.gpu = device->index,
                                  .queue = index,
                                  .pool = &queue->pool,
                                  .allows = gs_pool_allows,
                                  .take = gs_pool_take,
                                  .give_back = gs_pool_give_back,
                                  .may_hold_pinned = gs_may_hold_pinned}};
}

/* No two allocations of a process ever have the same id. Unknown memory has 0. */
static bool read_staging_id(const gs_queue *queue, unsigned long long *id) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    void *value = id;
    return GS_CUDA(cuPointerGetAttributes, 1, &attribute, &value, (CUdeviceptr)queue->link[GS_UP].staging[0]);
}

bool gs_queue_mark(gs_queue *queue) {
    return read_staging_id(queue, &queue->staging_id);
}

bool gs_queue_was_reset(const gs_queue *queue) {
    unsigned long long id = 0;
    bool answered = queue->staging_id == 0;
    for (int attempt = 0; !answered && attempt < GS_ATTEMPTS; attempt++)
        answered = read_staging_id(queue, &id);
    if (id != queue->staging_id)
        gs_log(GS_LOG_INFO, "the GPU has been reset, or does not answer");
    return id != queue->staging_id;
}

/* Only BLAS's products: LAPACK's error bounds, and our guards, assume full precision. */
static int math_for(const gs_device *device, const gs_call *call) {
    enum { EMULATED_SINGLE = 4, EMULATED_DOUBLE = 8 }; /* as in CUDA 13's headers */
    /* Emulated FP64 loses to the real thing unless that is this many times slower than FP32. */
    const double least_ratio = 8;
    const gs_family *family = call->family;
    const bool wide = gs_is_double(gs_call_precision(call));
    if (gs_options.math == GS_MATH_IEEE || family->split == GS_WHOLE || call->is_block ||
        gs_kind_of(call->routine) == GS_SMALL_FACTORISATIONS)
        return CUBLAS_DEFAULT_MATH;
    if (gs_options.math == GS_MATH_TF32)
        return wide || call->from_lapack ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH;
    if (!wide)
        return EMULATED_SINGLE;
    return device->rates.flops[0] >= least_ratio * device->rates.flops[1] ? EMULATED_DOUBLE
                                                                          : CUBLAS_DEFAULT_MATH;
}

static bool set_math(gs_queue *queue, const gs_call *call) {
    gs_device *device = queue->device;
    const int allowed = math_for(device, call);
    const int wanted = device->refused_math & 1 << allowed ? CUBLAS_DEFAULT_MATH : allowed;
    for (int i = 0; queue->math != wanted && i < GS_STREAMS; i++) {
        cublasStatus_t status = gs_api.cublasSetMathMode(queue->blas[i], (cublasMath_t)wanted);
        if (gs_succeeded((int)status, "cublasSetMathMode"))
            continue;
        queue->math = -1;
        if ((status == CUBLAS_STATUS_INVALID_VALUE || status == CUBLAS_STATUS_NOT_SUPPORTED) &&
            !(atomic_fetch_or(&device->refused_math, 1 << wanted) & 1 << wanted))
            gs_log(GS_LOG_WARN, "this cuBLAS lacks what GPUSHIM_MATH asks for in %s; such calls keep to ieee",
                   gs_routine_name(call->routine));
        return false;
    }
    queue->math = wanted;
    return true;
}

/* The second attempt does not ask for a mode that cuBLAS has refused. */
bool gs_queue_begin_call(gs_queue *queue, const gs_call *call) {
    for (int attempt = 0; attempt < GS_ATTEMPTS; attempt++) {
        if (set_math(queue, call)) {
            pthread_mutex_lock(&queue->pool.lock);
            queue->device->memory.pool[queue->index] = &queue->pool;
            nvtxRangePushA(gs_routine_name(call->routine));
            return true;
        }
    }
    return false;
}

void gs_queue_end_call(gs_queue *queue) {
    nvtxRangePop();
    pthread_mutex_unlock(&queue->pool.lock);
}

static bool settle(const CUstream *streams) {
    for (int i = 0, failures = 0; i < GS_STREAMS;) {
        if (GS_CUDA(cuStreamSynchronize, streams[i]))
            i++;
        else if (++failures == GS_ATTEMPTS)
            return false;
    }
    return true;
}

bool gs_queue_settle(const gs_queue *queue) {
    return settle(queue->link[GS_UP].stream) && settle(queue->compute) && settle(queue->link[GS_DOWN].stream);
}
