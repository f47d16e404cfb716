/* NVIDIA's libraries, loaded on demand into tables of functions. Only the queues' threads use them. */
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
#define GS_CUBLAS_FUNCTIONS(X) X(cublasCreate) X(cublasSetStream) X(cublasSetMathMode)
#define GS_CUSOLVER_FUNCTIONS(X) X(cusolverDnCreate) X(cusolverDnSetStream) X(cusolverDnCreateParams)
#define GS_CUSOLVER_ROUTINES(X) \
    X(cusolverDnXgetrf_bufferSize) X(cusolverDnXgetrf) X(cusolverDnXpotrf_bufferSize) X(cusolverDnXpotrf) \
    X(cusolverDnXgeqrf_bufferSize) X(cusolverDnXgeqrf) X(cusolverDnXsyevd_bufferSize) X(cusolverDnXsyevd)
// clang-format on

/* cuBLAS's routines, with 64-bit sizes where it has them. The four precisions differ only in what their
 * pointers point to. */
typedef cublasStatus_t gs_cublas_gemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m,
                                      int64_t n, int64_t k, const void *alpha, const void *a, int64_t lda,
                                      const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc);
typedef cublasStatus_t gs_cublas_gemv(cublasHandle_t, cublasOperation_t, int64_t m, int64_t n,
                                      const void *alpha, const void *a, int64_t lda, const void *x,
                                      int64_t incx, const void *beta, void *y, int64_t incy);
typedef cublasStatus_t gs_cublas_geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m,
                                      int64_t n, const void *alpha, const void *a, int64_t lda,
                                      const void *beta, const void *b, int64_t ldb, void *c, int64_t ldc);
typedef cublasStatus_t gs_cublas_dgmm(cublasHandle_t, cublasSideMode_t, int64_t m, int64_t n, const void *a,
                                      int64_t lda, const void *x, int64_t incx, void *c, int64_t ldc);
typedef cublasStatus_t gs_cublas_syrk(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int64_t n,
                                      int64_t k, const void *alpha, const void *a, int64_t lda,
                                      const void *beta, void *c, int64_t ldc);
typedef cublasStatus_t gs_cublas_syr2k(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int64_t n,
                                       int64_t k, const void *alpha, const void *a, int64_t lda,
                                       const void *b, int64_t ldb, const void *beta, void *c, int64_t ldc);
typedef gs_cublas_syrk gs_cublas_herk;
typedef gs_cublas_syr2k gs_cublas_her2k;
typedef cublasStatus_t gs_cublas_trmm(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                                      cublasDiagType_t, int64_t m, int64_t n, const void *alpha,
                                      const void *a, int64_t lda, const void *b, int64_t ldb, void *c,
                                      int64_t ldc);
typedef cublasStatus_t gs_cublas_trsm(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                                      cublasDiagType_t, int64_t m, int64_t n, const void *alpha,
                                      const void *a, int64_t lda, void *b, int64_t ldb);
typedef cublasStatus_t gs_cublas_symv(cublasHandle_t, cublasFillMode_t, int64_t n, const void *alpha,
                                      const void *a, int64_t lda, const void *x, int64_t incx,
                                      const void *beta, void *y, int64_t incy);
typedef cublasStatus_t gs_cublas_trmv(cublasHandle_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                                      int64_t n, const void *a, int64_t lda, void *x, int64_t incx);
typedef gs_cublas_trmv gs_cublas_trsv;
typedef cublasStatus_t gs_cublas_gemm_batch(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t m,
                                            int64_t n, int64_t k, const void *alpha, const void *a,
                                            int64_t lda, long long stride_a, const void *b, int64_t ldb,
                                            long long stride_b, const void *beta, void *c, int64_t ldc,
                                            long long stride_c, int64_t count);
typedef cublasStatus_t gs_cublas_trsm_batch(cublasHandle_t, cublasSideMode_t, cublasFillMode_t,
                                            cublasOperation_t, cublasDiagType_t, int64_t m, int64_t n,
                                            const void *alpha, const void *each_a, int64_t lda,
                                            const void *each_b, int64_t ldb, int64_t count);
typedef cublasStatus_t gs_cublas_getrf_batch(cublasHandle_t, int n, const void *each_a, int lda, int *pivots,
                                             int *info, int count);

/* Each with what follows the precision's letter in its name: for real matrices, and for complex ones. */
// clang-format off
#define GS_CUBLAS_FAMILIES(X) \
    X(gemm, gemm_v2_64, gemm_v2_64) X(geam, geam_64, geam_64) X(gemv, gemv_v2_64, gemv_v2_64) \
    X(symv, symv_v2_64, hemv_v2_64) X(trmv, trmv_v2_64, trmv_v2_64) X(trsv, trsv_v2_64, trsv_v2_64) \
    X(syrk, syrk_v2_64, syrk_v2_64) X(herk, syrk_v2_64, herk_v2_64) \
    X(syr2k, syr2k_v2_64, syr2k_v2_64) X(her2k, syr2k_v2_64, her2k_v2_64) \
    X(trmm, trmm_v2_64, trmm_v2_64) X(trsm, trsm_v2_64, trsm_v2_64) \
    X(gemm_batch, gemmStridedBatched_64, gemmStridedBatched_64) X(trsm_batch, trsmBatched_64, trsmBatched_64) \
    X(getrf_batch, getrfBatched, getrfBatched) X(dgmm, dgmm_64, dgmm_64)
#define GS_CUSOLVER_FAMILIES(X) \
    X(orgqr_size, orgqr_bufferSize, ungqr_bufferSize) X(orgqr, orgqr, ungqr) \
    X(ormqr_size, ormqr_bufferSize, unmqr_bufferSize) X(ormqr, ormqr, unmqr)
// clang-format on

typedef cusolverStatus_t gs_cusolver_orgqr_size(cusolverDnHandle_t, int m, int n, int k, const void *a,
                                                int lda, const void *tau, int *length);
typedef cusolverStatus_t gs_cusolver_orgqr(cusolverDnHandle_t, int m, int n, int k, void *a, int lda,
                                           const void *tau, void *work, int length, int *info);
typedef cusolverStatus_t gs_cusolver_ormqr_size(cusolverDnHandle_t, cublasSideMode_t, cublasOperation_t,
                                                int m, int n, int k, const void *a, int lda, const void *tau,
                                                const void *c, int ldc, int *length);
typedef cusolverStatus_t gs_cusolver_ormqr(cusolverDnHandle_t, cublasSideMode_t, cublasOperation_t, int m,
                                           int n, int k, const void *a, int lda, const void *tau, void *c,
                                           int ldc, void *work, int length, int *info);

/* Xgeev came with CUDA 12.6, so the headers and the library may both lack it. */
#define GS_GEEV_ARGUMENTS                                                                                \
    cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t left, cusolverEigMode_t right, int64_t n,  \
        cudaDataType, void *a, int64_t lda, cudaDataType, void *w, cudaDataType, void *vl, int64_t ldvl, \
        cudaDataType, void *vr, int64_t ldvr, cudaDataType
typedef cusolverStatus_t gs_cusolver_geev_size(GS_GEEV_ARGUMENTS, size_t *on_device, size_t *on_host);
typedef cusolverStatus_t gs_cusolver_geev(GS_GEEV_ARGUMENTS, void *device, size_t on_device, void *host,
                                          size_t on_host, int *info);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GS_FUNCTION_FIELD(name) __typeof__(name) *name;
#define GS_CUBLAS_FIELD(name, real_name, complex_name) gs_cublas_##name *name[GS_PRECISION_COUNT];
#define GS_CUSOLVER_FIELD(name, real_name, complex_name) gs_cusolver_##name *name[GS_PRECISION_COUNT];
// NOLINTEND(bugprone-macro-parentheses)
typedef struct {
    GS_DRIVER_FUNCTIONS(GS_FUNCTION_FIELD)
    GS_CUBLAS_FUNCTIONS(GS_FUNCTION_FIELD)
    GS_CUSOLVER_FUNCTIONS(GS_FUNCTION_FIELD)
    GS_CUBLAS_FAMILIES(GS_CUBLAS_FIELD)
    /* Any of the rest may be NULL, which costs only the routines that need it. */
    GS_CUSOLVER_ROUTINES(GS_FUNCTION_FIELD)
    GS_CUSOLVER_FAMILIES(GS_CUSOLVER_FIELD)
    gs_cusolver_geev_size *cusolverDnXgeev_bufferSize;
    gs_cusolver_geev *cusolverDnXgeev;
} gs_cuda_api;

extern gs_cuda_api gs_api;

/* Each fills its part of gs_api, in this order, or says why it cannot. `capability` is that of the oldest GPU
 * to be used, such as 70 for 7.0. */
gs_reason gs_load_driver(void);
gs_reason gs_load_cublas(int capability);
gs_reason gs_load_cusolver(void);

enum { GS_ATTEMPTS = 2 }; /* a second failure tells a GPU that is gone from a passing fault */

/* Whether `status` means success, as zero does in all three libraries. Logs a failure. */
bool gs_succeeded(int status, const char *function);

/* Calls a function of NVIDIA's and tells whether it succeeded. */
#define GS_CUDA(function, ...) gs_succeeded((int)gs_api.function(__VA_ARGS__), #function)
