#include "src/device/startup.h"

#include "src/cache/tracking.h"
#include "src/device/hardware.h"
#include "src/runtime/log.h"
#include "src/runtime/ranks.h"
#include "src/runtime/report.h"
#include "src/runtime/system.h"

#include <limits.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

/* src/device/kernels.cu, compiled for every architecture. */
extern const unsigned char gs_kernel_image[];

/* Makes `object` unless an earlier try of the same step has. */
#define MAKE(object, made) ((object) || (made) || ((object) = NULL, false))

/* CUDA is initialised once in a process, so this is decided once. */
static gs_device_assignment assigned[GS_MOST_GPUS];
static atomic_int assigned_count;
/* The GPUs that this process may use, and a bit for each that it has been assigned or has tried. */
static gs_device_list usable;
static _Atomic uint64_t claimed;
/* Among those that were assigned at first, such as 70 for compute capability 7.0. */
static int oldest_capability = INT_MAX;

int gs_device_count(void) {
    return assigned_count;
}

/* Tells whether it was unclaimed. */
static bool claim(int ordinal) {
    const uint64_t bit = ordinal < GS_MAX_DEVICES ? UINT64_C(1) << ordinal : 0;
    return !(atomic_fetch_or(&claimed, bit) & bit);
}

/* A GPU in exclusive-process mode serves the first process that comes, so the next one has no sharers. */
static bool move_to_next_gpu(gs_device_assignment *assignment) {
    int place = 0;
    while (place < usable.count && usable.ordinal[place] != assignment->ordinal)
        place++;
    for (int step = 1; step <= usable.count; step++) {
        const int next = usable.ordinal[(place + step) % usable.count];
        if (claim(next)) {
            gs_log(GS_LOG_INFO, "GPU %d is taken; trying GPU %d", assignment->ordinal, next);
            *assignment = (gs_device_assignment){next, 1};
            return true;
        }
    }
    return false;
}

/* A GPU that does not answer is left to fail its own start. */
static void note_capability(int ordinal) {
    CUdevice handle = 0;
    int major = 0;
    int minor = 0;
    if (GS_CUDA(cuDeviceGet, &handle, ordinal) &&
        GS_CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle) &&
        GS_CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle))
        oldest_capability = (int)gs_min(oldest_capability, 10 * major + minor);
}

static gs_reason list_devices(void) {
    CUresult status = gs_api.cuInit(0);
    if (!gs_succeeded((int)status, "cuInit")) /* not initialised: the parent of this process used CUDA */
        return status == CUDA_ERROR_NOT_INITIALIZED ? GS_FORKED : GS_NO_GPU;
    int visible = 0;
    if (!GS_CUDA(cuDeviceGetCount, &visible) || visible == 0)
        return GS_NO_GPU;
    for (int i = 0; i < gs_options.devices.count; i++) {
        int listed = gs_options.devices.ordinal[i];
        if (listed >= visible)
            gs_log(GS_LOG_WARN,
                   "ignoring GPU %d in GPUSHIM_DEVICES, which accepts all, or numbers up to %d here", listed,
                   visible - 1);
        else
            usable.ordinal[usable.count++] = listed;
    }
    const gs_ranks *ranks = gs_job_ranks();
    const int count = gs_assign_devices(ranks, &usable, visible, gs_options.gpus, assigned);
    for (int i = 0; i < count && ranks->local_count > 1; i++)
        gs_log(GS_LOG_INFO, "local rank %d of %d takes GPU %d; ranks on it: %d", ranks->local_rank,
               ranks->local_count, assigned[i].ordinal, assigned[i].sharers);
    for (int i = 0; i < count; i++) {
        claim(assigned[i].ordinal);
        note_capability(assigned[i].ordinal);
    }
    if (usable.count == 0)
        for (; usable.count < gs_min(visible, GS_MAX_DEVICES); usable.count++)
            usable.ordinal[usable.count] = usable.count;
    assigned_count = count;
    return GS_OK;
}

/* Otherwise the first calls of two queues would race to do it. */
static gs_reason start_nvtx(void) {
    nvtxInitialize(NULL);
    return GS_OK;
}

static gs_reason start_proofs(void) {
    gs_hash_start();
    if (gs_options.cache == GS_CACHE_AUTO)
        gs_tracking_start();
    return GS_OK;
}

static CUresult retain_context(gs_device *device) {
    device->ordinal = assigned[device->index].ordinal;
    device->sharers = assigned[device->index].sharers;
    if (assigned_count > 1)
        snprintf(device->health.label, sizeof device->health.label, "GPU %d", device->ordinal);
    if (!GS_CUDA(cuDeviceGet, &device->handle, device->ordinal))
        return CUDA_ERROR_INVALID_DEVICE;
    const CUresult status = gs_api.cuDevicePrimaryCtxRetain(&device->context, device->handle);
    if (!gs_succeeded((int)status, "cuDevicePrimaryCtxRetain"))
        device->context = NULL;
    return status;
}

/* A GPU that has run before, and was reset, keeps its name and rates, so it is not exchanged. */
static gs_reason open_context(gs_queue *queue) {
    gs_device *device = queue->device;
    CUresult status = retain_context(device);
    while (status == CUDA_ERROR_DEVICE_UNAVAILABLE && !device->name[0] &&
           move_to_next_gpu(&assigned[device->index]))
        status = retain_context(device);
    return status == CUDA_SUCCESS ? GS_OK : status == CUDA_ERROR_OUT_OF_MEMORY ? GS_OUT_OF_MEMORY : GS_NO_GPU;
}

static bool read_rates(gs_device *device) {
    enum { MAJOR, MINOR, MULTIPROCESSORS, KILOHERTZ, FP64_RATIO, MEMORY_KILOHERTZ, BUS_BITS, FACTS };
    static const CUdevice_attribute attributes[FACTS] = {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
        CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
        CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
        CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH};
    int fact[FACTS] = {0};
    for (int i = 0; i < FACTS; i++)
        if (!GS_CUDA(cuDeviceGetAttribute, &fact[i], attributes[i], device->handle))
            return false;
    double bandwidth = 2e3 * fact[MEMORY_KILOHERTZ] * fact[BUS_BITS] / 8; /* two transfers in each cycle */
    device->rates = gs_gpu_prior(fact[MAJOR], fact[MINOR], fact[MULTIPROCESSORS], 1e3 * fact[KILOHERTZ],
                                 fact[FP64_RATIO], bandwidth > 0 ? bandwidth : gs_unknown_gpu.bandwidth);
    return true;
}

/* Non-blocking streams neither wait for the program's default stream nor hold it up. */
static bool create_streams(CUstream *streams) {
    bool ok = true;
    for (int i = 0; ok && i < GS_STREAMS; i++)
        ok = MAKE(streams[i], GS_CUDA(cuStreamCreate, &streams[i], CU_STREAM_NON_BLOCKING));
    return ok;
}

static bool create_events(CUevent *events, int count) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = MAKE(events[i], GS_CUDA(cuEventCreate, &events[i], CU_EVENT_DISABLE_TIMING));
    return ok;
}

static bool create_staging(gs_link *link) {
    void *staging = link->staging[0];
    if (!MAKE(staging, GS_CUDA(cuMemHostAlloc, &staging, (size_t)GS_SLOTS * GS_PIECE_BYTES, 0)))
        return false;
    for (int slot = 0; slot < GS_SLOTS; slot++)
        link->staging[slot] = (char *)staging + (size_t)slot * GS_PIECE_BYTES;
    return true;
}

static bool create_link(gs_link *link) {
    return create_staging(link) && create_streams(link->stream) && create_events(link->moved, GS_SLOTS);
}

static gs_reason enter_context(gs_queue *queue) {
    /* Otherwise an allocation of ours would spoil a graph that the program is capturing. */
    CUstreamCaptureMode capture = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!GS_CUDA(cuCtxSetCurrent, queue->device->context) ||
        !GS_CUDA(cuThreadExchangeStreamCaptureMode, &capture))
        return GS_GPU_ERROR;
    /* A further queue is not worth the last of a GPU's memory. */
    return queue->index > 0 && gs_device_is_full(queue->device) ? GS_OUT_OF_MEMORY : GS_OK;
}

/* The mark comes before the rest, so that a reset shows even if the step is left half done. */
static gs_reason prepare_transfers(gs_queue *queue) {
    bool ok = create_staging(&queue->link[GS_UP]) && gs_queue_mark(queue) &&
              create_link(&queue->link[GS_UP]) && create_link(&queue->link[GS_DOWN]) &&
              create_streams(queue->compute) && create_events(queue->tile_done, GS_TILE_EVENTS);
    return ok ? GS_OK : GS_GPU_ERROR;
}

/* Links differ twentyfold, and no attribute tells which this is. Without GPU memory to spare, assume. */
static bool measure_link(gs_queue *queue, double *bandwidth) {
    const gs_link *up = &queue->link[GS_UP];
    const size_t bytes = (size_t)2 * GS_PIECE_BYTES;
    CUdeviceptr target = 0;
    *bandwidth = gs_unknown_link;
    if (!gs_pool_allows(&queue->pool, bytes) || !GS_CUDA(cuMemAlloc, &target, bytes))
        return true;
    bool ok = true;
    *bandwidth = 0;
    for (int sample = 0; ok && sample < 4; sample++) {
        double start = gs_now();
        ok = GS_CUDA(cuMemcpyHtoDAsync, target, up->staging[0], bytes, up->stream[0]) &&
             GS_CUDA(cuStreamSynchronize, up->stream[0]);
        *bandwidth = gs_larger(*bandwidth, (double)bytes / (gs_now() - start));
    }
    return GS_CUDA(cuMemFree, target) && ok;
}

static gs_reason describe_device(gs_queue *queue) {
    gs_device *device = queue->device;
    bool ok =
        (device->name[0] || GS_CUDA(cuDeviceGetName, device->name, sizeof device->name, device->handle)) &&
        read_rates(device) && gs_budget_start(&device->memory, device->sharers) &&
        measure_link(queue, &device->link_bandwidth);
    if (!ok)
        return GS_GPU_ERROR;
    gs_report_add_gpu(device->index, device->ordinal, device->name);
    gs_hardware_started(device);
    gs_log(GS_LOG_INFO, "using %s; the link moves %.1f GB/s", device->name, device->link_bandwidth / 1e9);
    return GS_OK;
}

static gs_reason load_cublas(void) {
    return gs_load_cublas(oldest_capability);
}

static gs_reason start_blas(gs_queue *queue) {
    bool ok = true;
    for (int i = 0; ok && i < GS_STREAMS; i++)
        ok = MAKE(queue->blas[i], GS_CUDA(cublasCreate, &queue->blas[i])) &&
             GS_CUDA(cublasSetStream, queue->blas[i], queue->compute[i]);
    return ok ? GS_OK : GS_GPU_ERROR;
}

static gs_reason load_kernels(gs_queue *queue) {
#define KERNEL_NAME(id, name) #name,
    static const char *const names[] = {GS_KERNELS(KERNEL_NAME)};
    gs_device *device = queue->device;
    bool ok = MAKE(device->module, GS_CUDA(cuModuleLoadData, &device->module, gs_kernel_image));
    for (int i = 0; ok && i < GS_KERNEL_COUNT; i++)
        ok = GS_CUDA(cuModuleGetFunction, &device->kernel[i], device->module, names[i]);
    return ok ? GS_OK : GS_GPU_ERROR;
}

static gs_reason start_solver(gs_queue *queue) {
    bool ok = MAKE(queue->solver, GS_CUDA(cusolverDnCreate, &queue->solver)) &&
              GS_CUDA(cusolverDnSetStream, queue->solver, queue->compute[0]) &&
              MAKE(queue->solver_params, GS_CUDA(cusolverDnCreateParams, &queue->solver_params));
    return ok ? GS_OK : GS_GPU_ERROR;
}

/* A step has one of the three functions. */
static const struct {
    gs_stage reaches;
    gs_reason (*for_process)(void);
    gs_reason (*for_device)(gs_queue *first);
    gs_reason (*for_queue)(gs_queue *);
} steps[] = {
    // clang-format off
    {GS_STAGE_NONE, .for_process = gs_load_driver},
    {GS_STAGE_NONE, .for_process = list_devices},
    {GS_STAGE_NONE, .for_device = open_context},
    {GS_STAGE_NONE, .for_queue = enter_context},
    {GS_STAGE_NONE, .for_queue = prepare_transfers},
    {GS_STAGE_NONE, .for_device = describe_device},
    {GS_STAGE_NONE, .for_process = start_nvtx},
    {GS_STAGE_DRIVER, .for_process = start_proofs},
    {GS_STAGE_DRIVER, .for_process = load_cublas},
    {GS_STAGE_BLAS, .for_queue = start_blas},
    {GS_STAGE_KERNELS, .for_device = load_kernels},
    {GS_STAGE_KERNELS, .for_process = gs_load_cusolver},
    {GS_STAGE_SOLVER, .for_queue = start_solver},
    // clang-format on
};
enum { STEP_COUNT = sizeof steps / sizeof *steps };

/* The first queue to come takes the step, and the others get its result. */
static gs_reason take_once(int step) {
    static struct {
        pthread_mutex_t lock;
        bool is_taken;
        gs_reason result;
    } once[STEP_COUNT];
    pthread_mutex_lock(&once[step].lock);
    if (!once[step].is_taken)
        once[step].result = steps[step].for_process();
    once[step].is_taken = true;
    pthread_mutex_unlock(&once[step].lock);
    return once[step].result;
}

gs_reason gs_queue_advance(gs_queue *queue) {
    const int step = queue->steps_taken;
    const gs_reason reason = steps[step].for_process ? take_once(step)
                             : steps[step].for_queue ? steps[step].for_queue(queue)
                             : queue->index == 0     ? steps[step].for_device(queue)
                                                     : GS_OK;
    if (reason == GS_OK)
        queue->stage = steps[queue->steps_taken++].reaches;
    const bool failed_in_context = reason == GS_GPU_ERROR && steps[step].for_queue != enter_context;
    return failed_in_context && gs_device_is_full(queue->device) ? GS_OUT_OF_MEMORY : reason;
}
