/* The fake cuSOLVER, with the real one's ways of differing from LAPACK. */
#include "tests/fake/fake.h"

#include <cusolverDn.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SOLVER_CALL FAKE_CALL(true, CUSOLVER_STATUS_EXECUTION_FAILED)

enum { HOST_WORKSPACE = 64 };

struct cusolverDnContext {
    fake_object object;
    CUstream stream;
};

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
    SOLVER_CALL;
    *handle = fake_new_object(sizeof **handle);
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
    SOLVER_CALL;
    fake_require_alive(handle);
    handle->stream = streamId;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
    SOLVER_CALL;
    *params = fake_new_object(sizeof(fake_object));
    return CUSOLVER_STATUS_SUCCESS;
}

static const fake_precision *precision_of(cudaDataType type) {
    return &fake_precisions[(type == CUDA_R_64F || type == CUDA_C_64F) +
                            2 * (type == CUDA_C_32F || type == CUDA_C_64F)];
}

static size_t workspace_for(int64_t m, int64_t n, cudaDataType type) {
    return (size_t)(m * n) * precision_of(type)->element;
}

cusolverStatus_t cusolverDnXgetrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m,
                                             int64_t n, cudaDataType dataTypeA, const void *A, int64_t lda,
                                             cudaDataType computeType, size_t *workspaceInBytesOnDevice,
                                             size_t *workspaceInBytesOnHost) {
    SOLVER_CALL;
    (void)A;
    fake_require_alive(handle);
    fake_require_alive(params);
    *workspaceInBytesOnDevice = workspace_for(m, n, dataTypeA);
    *workspaceInBytesOnHost = HOST_WORKSPACE;
    return lda >= m && computeType == dataTypeA ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

typedef struct {
    const fake_precision *precision;
    int m, n, lda;
    void *a, *pivots, *work, *info;
    size_t work_bytes;
} factorisation;

/* Turns NaN into a finite number, as the real one can. Returns the largest magnitude. */
static double swallow_nan(const factorisation *f, void *a, int components) {
    double largest = 0;
    for (int64_t j = 0; j < f->n; j++) {
        for (int64_t i = j * f->lda * components; i < (j * f->lda + f->m) * components; i++) {
            if (isnan(fake_load(a, f->precision->is_double, i)))
                fake_store(a, f->precision->is_double, i, 0.5);
            largest = fmax(largest, fabs(fake_load(a, f->precision->is_double, i)));
        }
    }
    return largest;
}

static void getrf(const void *queued) {
    const factorisation *f = queued;
    const bool is_double = f->precision->is_double;
    const int components = (int)(f->precision->element / (is_double ? sizeof(double) : sizeof(float)));
    const int steps = f->m < f->n ? f->m : f->n;
    void *a = fake_reach_matrix(f->a, f->m, f->n, f->lda, f->precision->element);
    int64_t *pivots = fake_reach(f->pivots, (size_t)steps * sizeof *pivots);
    int *info = fake_reach(f->info, sizeof *info);
    memset(fake_reach(f->work, f->work_bytes), 0xff, f->work_bytes);

    double largest = swallow_nan(f, a, components);
    int *narrow = calloc((size_t)steps, sizeof *narrow);
    f->precision->getrf(&f->m, &f->n, a, &f->lda, narrow, info);
    for (int i = 0; i < steps; i++)
        pivots[i] = narrow[i];
    free(narrow);

    if (largest > 0 && largest < (is_double ? DBL_MIN : FLT_MIN)) { /* subnormal input breaks it */
        fake_store(a, is_double, 0, NAN);
        *info = 1;
    } else if (largest > 0 && *info == steps) { /* other rounding can hide a last pivot of zero */
        fake_store(a, is_double, (int64_t)(steps - 1) * (f->lda + 1) * components,
                   largest * (is_double ? DBL_EPSILON : FLT_EPSILON));
        *info = 0;
    }
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is NVIDIA's
cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m, int64_t n,
                                  cudaDataType dataTypeA, void *A, int64_t lda, int64_t *ipiv,
                                  cudaDataType computeType, void *bufferOnDevice,
                                  size_t workspaceInBytesOnDevice, void *bufferOnHost,
                                  size_t workspaceInBytesOnHost, int *info) {
    SOLVER_CALL;
    fake_require_alive(handle);
    fake_require_alive(params);
    if (computeType != dataTypeA || workspaceInBytesOnDevice < workspace_for(m, n, dataTypeA) ||
        workspaceInBytesOnHost < HOST_WORKSPACE)
        return CUSOLVER_STATUS_INVALID_VALUE;
    memset(bufferOnHost, 0xff, HOST_WORKSPACE);
    factorisation f = {precision_of(dataTypeA), (int)m, (int)n, (int)lda, A, ipiv, bufferOnDevice, info,
                       workspaceInBytesOnDevice};
    fake_counts.kernels++;
    fake_defer(handle->stream, getrf, &f, sizeof f);
    return CUSOLVER_STATUS_SUCCESS;
}
// NOLINTEND(readability-non-const-parameter)
