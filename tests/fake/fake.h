/* Shared by the three fake libraries. The fake aborts on any misuse that a real GPU might let pass. */
#pragma once

#include "tests/fake/control.h"

#include <cuda.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

__attribute__((format(printf, 2, 3))) void fake_require(bool condition, const char *format, ...);

/* The value of a FAKE_GPU_ variable. */
long fake_setting(const char *name, long preset);

/* What a call is for, if not for a device that it names: the current context, which it may or may not need.
 */
enum { FAKE_IN_CONTEXT = -2, FAKE_ANYWHERE = -1 };

/* Takes the fake's lock and counts a call. False if this call is to fail. */
bool fake_enter(const char *function, CUdevice target);
void fake_leave(const bool *entered);

/* Opens a function: holds the lock until it returns, except while it waits for a stream, and returns
 * `failure` when a fault is injected. */
#define FAKE_CALL(target, failure)                                                          \
    __attribute__((cleanup(fake_leave))) const bool entered = fake_enter(__func__, target); \
    if (!entered)                                                                           \
    return failure
#define DRIVER_CALL FAKE_CALL(FAKE_IN_CONTEXT, CUDA_ERROR_UNKNOWN)

/* The ordinal of the current context's device, and its counts. */
int fake_device(void);
fake_gpu_counts *fake_counts(void);

/* GPU memory that NVIDIA's own code takes: for good, or, for a launch, in passing. */
enum {
    FAKE_CONTEXT_BYTES = 128 << 10,
    FAKE_HANDLE_BYTES = 16 << 10, /* or a module */
    FAKE_STREAM_BYTES = 128,      /* or an event */
    FAKE_LAUNCH_BYTES = 4 << 10,
};

/* Whether so much of the current device's memory is free. If not, the call must fail. */
bool fake_has_room(long bytes);

/* Streams, events, modules and handles belong to the context they were made in, and die with a reset. */
typedef struct {
    int device, generation;
    atomic_bool in_use;
    long uses;
} fake_object;

/* NULL if the GPU has no room for its `overhead`. */
void *fake_new_object(size_t size, long overhead);

/* Aborts unless the object is of the current context. */
void fake_require_alive(const void *object);

/* Comes before FAKE_CALL. Aborts if another thread uses the handle before the function returns. */
#define FAKE_CLAIM(handle) \
    __attribute__((cleanup(fake_unclaim), unused)) fake_object *const claimed = fake_claim(handle)
fake_object *fake_claim(void *handle);
void fake_unclaim(fake_object *const *claimed);

/* For queued work: where the host can reach `bytes` of GPU memory, which must lie in one allocation of the
 * stream's device. */
void *fake_reach(const void *device, size_t bytes);
void *fake_reach_matrix(const void *device, int64_t rows, int64_t cols, int64_t ld, size_t element);

/* Queues the kernel `run` on a copy of `arguments`. It runs as late as the rules of streams allow, on
 * whichever thread needs it done, and without the fake's lock. */
void fake_launch(CUstream stream, void (*run)(const void *), const void *arguments, size_t size);
void fake_drain(CUstream stream);

typedef void fake_syrk(const char *, const char *, const int *, const int *, const void *, const void *,
                       const int *, const void *, void *, const int *);
typedef void fake_syr2k(const char *, const char *, const int *, const int *, const void *, const void *,
                        const int *, const void *, const int *, const void *, void *, const int *);
typedef void fake_trmm(const char *, const char *, const char *, const char *, const int *, const int *,
                       const void *, const void *, const int *, void *, const int *);
typedef void fake_trmv(const char *, const char *, const char *, const int *, const void *, const int *,
                       void *, const int *);

/* A private copy of OpenBLAS, which no preload can reach. Indexed by precision: s, d, c, z. */
typedef struct {
    void (*gemm)(const char *, const char *, const int *, const int *, const int *, const void *,
                 const void *, const int *, const void *, const int *, const void *, void *, const int *);
    void (*gemv)(const char *, const int *, const int *, const void *, const void *, const int *,
                 const void *, const int *, const void *, void *, const int *);
    fake_syrk *syrk, *herk; /* in a real precision, the Hermitian routines are the symmetric ones */
    fake_syr2k *syr2k, *her2k;
    fake_trmm *trmm, *trsm;
    void (*getrf)(const int *, const int *, void *, const int *, int *, int *);
    void (*symv)(const char *, const int *, const void *, const void *, const int *, const void *,
                 const int *, const void *, void *, const int *);
    fake_trmv *trmv, *trsv;
    size_t element;
    bool is_double;
} fake_precision;

extern const fake_precision fake_precisions[4];
void fake_start_host_blas(void);

/* A result in memory that the host can write. A list of values is one column. */
typedef struct {
    void *data;
    int rows, cols, ld;
    bool is_double, is_complex;
    char part; /* 'L' or 'U' if it is a triangle */
} fake_result;

/* Makes `result` wrong if FAKE_GPU_SPOIL names that output of the routine. */
void fake_spoil(const char *routine, const char *output, fake_result result);
bool fake_spoils(const char *routine, const char *output);
void fake_spoil_pivots(const char *routine, int *pivots, int count);

/* One real or imaginary part of an array. */
static inline double fake_load(const void *data, bool is_double, int64_t index) {
    return is_double ? ((const double *)data)[index] : ((const float *)data)[index];
}

static inline void fake_store(void *data, bool is_double, int64_t index, double value) {
    if (is_double)
        ((double *)data)[index] = value;
    else
        ((float *)data)[index] = (float)value;
}
