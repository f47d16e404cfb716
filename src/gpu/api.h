/* NVIDIA's libraries, loaded on demand into tables of functions. Only the GPU thread may use them. */
#pragma once

#include "policy/model.h"
#include "policy/reason.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>

/* The headers' macros turn these names into the versions that the libraries export. Every one has the same
 * version in CUDA 12 and 13. */
// clang-format off
#define GS_DRIVER_FUNCTIONS(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) \
    X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuThreadExchangeStreamCaptureMode) \
    X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuPointerGetAttributes) \
    X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpy2DAsync) \
    X(cuStreamCreate) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
    X(cuEventCreate) X(cuEventRecord) X(cuEventQuery) \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel)
#define GS_CUBLAS_FUNCTIONS(X) X(cublasCreate) X(cublasSetStream)
#define GS_CUSOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnSetStream) X(cusolverDnCreateParams) \
    X(cusolverDnXgetrf_bufferSize) X(cusolverDnXgetrf)
// clang-format on

/* cuBLAS's routines with 64-bit sizes. The four precisions differ only in what their pointers point to. */
typedef cublasStatus_t gs_cublas_gemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m,
                                      int64_t n, int64_t k, const void *alpha, const void *a, int64_t lda,
                                      const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc);
typedef cublasStatus_t gs_cublas_gemv(cublasHandle_t, cublasOperation_t, int64_t m, int64_t n,
                                      const void *alpha, const void *a, int64_t lda, const void *x,
                                      int64_t incx, const void *beta, void *y, int64_t incy);
typedef cublasStatus_t gs_cublas_syrk(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int64_t n,
                                      int64_t k, const void *alpha, const void *a, int64_t lda,
                                      const void *beta, void *c, int64_t ldc);
typedef cublasStatus_t gs_cublas_trsm(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                                      cublasDiagType_t, int64_t m, int64_t n, const void *alpha,
                                      const void *a, int64_t lda, void *b, int64_t ldb);
typedef cublasStatus_t gs_cublas_symv(cublasHandle_t, cublasFillMode_t, int64_t n, const void *alpha,
                                      const void *a, int64_t lda, const void *x, int64_t incx,
                                      const void *beta, void *y, int64_t incy);
typedef cublasStatus_t gs_cublas_trmv(cublasHandle_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                                      int64_t n, const void *a, int64_t lda, void *x, int64_t incx);
typedef gs_cublas_trmv gs_cublas_trsv;

/* Each with its name for real matrices, and for complex ones. */
// clang-format off
#define GS_CUBLAS_FAMILIES(X) \
    X(gemm, gemm) X(gemv, gemv) X(symv, hemv) X(syrk, syrk) X(trmv, trmv) X(trsm, trsm) X(trsv, trsv)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GS_FUNCTION_FIELD(name) __typeof__(name) *name;
#define GS_FAMILY_FIELD(name, complex_name) gs_cublas_##name *name[GS_PRECISION_COUNT];
// NOLINTEND(bugprone-macro-parentheses)
typedef struct {
    GS_DRIVER_FUNCTIONS(GS_FUNCTION_FIELD)
    GS_CUBLAS_FUNCTIONS(GS_FUNCTION_FIELD)
    GS_CUSOLVER_FUNCTIONS(GS_FUNCTION_FIELD)
    GS_CUBLAS_FAMILIES(GS_FAMILY_FIELD)
} gs_cuda_api;

extern gs_cuda_api gs_api;

/* Each fills its part of gs_api, in this order, or says why it cannot. */
gs_reason gs_load_driver(void);
gs_reason gs_load_cublas(void);
gs_reason gs_load_cusolver(void);

/* Whether `status` means success, as zero does in all three libraries. Logs a failure. */
bool gs_succeeded(int status, const char *function);

/* Calls a function of NVIDIA's and tells whether it succeeded. */
#define GS_CUDA(function, ...) gs_succeeded((int)gs_api.function(__VA_ARGS__), #function)
