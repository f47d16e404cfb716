/* The fake driver: devices, their contexts, and the objects that belong to those. */
#include "tests/fake/device.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

gpu gpus[FAKE_GPU_MOST_DEVICES];
fault_plan faults_of_all;
_Thread_local gpu *current_gpu;

static int device_count(void) {
    const long count = fake_setting("FAKE_GPU_DEVICES", 1);
    fake_require(count <= FAKE_GPU_MOST_DEVICES, "at most %d devices can be faked", FAKE_GPU_MOST_DEVICES);
    return (int)count;
}

static bool exists(CUdevice device) {
    return device >= 0 && device < device_count();
}

int fake_device(void) {
    return (int)(current_gpu - gpus);
}

fake_gpu_counts *fake_counts(void) {
    return &current_gpu->counts;
}

void *fake_new_object(size_t size, long overhead) {
    if (!take_overhead(current_gpu, overhead))
        return NULL;
    /* Listed, so that what dies with a reset is not taken for a leak of the host's. */
    static void **all;
    static size_t count;
    all = reallocarray(all, ++count, sizeof *all); // NOLINT(bugprone-suspicious-realloc-usage)
    fake_object *object = all[count - 1] = calloc(1, size);
    object->device = fake_device();
    object->generation = current_gpu->generation;
    fake_counts()->objects++;
    return object;
}

void fake_require_alive(const void *object) {
    const fake_object *used = object;
    fake_require(used && used->generation == gpus[used->device].generation,
                 "use of a null object, or of one from before a reset");
    fake_require(used && used->device == fake_device(), "an object of another device is used on device %d",
                 fake_device());
}

static atomic_bool start_is_held;

void fake_gpu_hold_start(bool held) {
    start_is_held = held;
}

CUresult cuInit(unsigned Flags) {
    if (is_forked_child())
        return CUDA_ERROR_NOT_INITIALIZED;
    while (start_is_held)
        usleep(1000);
    FAKE_CALL(FAKE_ANYWHERE, CUDA_ERROR_UNKNOWN);
    if (!is_initialised())
        usleep(1000 * (useconds_t)fake_setting("FAKE_GPU_START_MS", 0));
    mark_initialised();
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    const bool has_device = device_count() > 0 && !(visible && !*visible);
    return Flags != 0 ? CUDA_ERROR_INVALID_VALUE : has_device ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = (int)fake_setting("FAKE_GPU_DRIVER", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    FAKE_CALL(FAKE_ANYWHERE, CUDA_ERROR_UNKNOWN);
    *count = device_count();
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    FAKE_CALL(exists(ordinal) ? ordinal : FAKE_ANYWHERE, CUDA_ERROR_UNKNOWN);
    *device = ordinal;
    return exists(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    FAKE_CALL(dev, CUDA_ERROR_UNKNOWN);
    const char *model = secure_getenv("FAKE_GPU_NAME");
    snprintf(name, (size_t)len, "%s %d", model ? model : "Fake GPU", dev);
    return CUDA_SUCCESS;
}

/* It claims the size of a data-centre card. */
CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    FAKE_CALL(dev, CUDA_ERROR_UNKNOWN);
    const ldiv_t capability = ldiv(fake_setting("FAKE_GPU_CAPABILITY", 90), 10);
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = (int)capability.quot,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = (int)capability.rem,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132,
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1980000,
        [CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO] = 2,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 2619000,
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 5120,
    };
    *pi = values[attrib];
    return exists(dev) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    FAKE_CALL(dev, CUDA_ERROR_UNKNOWN);
    fake_require(is_initialised() && exists(dev), "no cuInit, or no device %d", dev);
    if (fake_setting("FAKE_GPU_TAKEN", 0) >> dev & 1)
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    if (!gpus[dev].active && !take_overhead(&gpus[dev], FAKE_CONTEXT_BYTES))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!gpus[dev].active)
        gpus[dev].counts_at_last_look.allocations = -1;
    gpus[dev].active = true;
    *pctx = &gpus[dev];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
    FAKE_CALL(dev, CUDA_ERROR_UNKNOWN);
    fake_require(exists(dev), "no device %d", dev);
    drain_gpu(&gpus[dev]);
    free_all_memory(&gpus[dev]);
    gpus[dev].active = false;
    gpus[dev].generation++;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    FAKE_CALL(ctx ? (CUdevice)(ctx - gpus) : FAKE_ANYWHERE, CUDA_ERROR_UNKNOWN);
    current_gpu = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    *pctx = current_gpu;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return CUDA_SUCCESS;
}
