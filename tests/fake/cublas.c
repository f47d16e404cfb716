/* The fake cuBLAS. Scalars are read at the call and matrices when the stream gets there. */
#include "tests/fake/fake.h"

#include <cublas_v2.h>
#include <string.h>

#define BLAS_CALL FAKE_CALL(true, CUBLAS_STATUS_EXECUTION_FAILED)

struct cublasContext {
    fake_object object;
    CUstream stream;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    BLAS_CALL;
    *handle = fake_new_object(sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    BLAS_CALL;
    fake_require_alive(handle);
    handle->stream = streamId;
    return CUBLAS_STATUS_SUCCESS;
}

/* The arguments of any of the routines. For gemv, b and c are the vectors. */
typedef struct {
    const fake_precision *precision;
    char option[4];
    int m, n, k, lda, ldb, ldc;
    const void *a, *b, *c;
    double alpha[2], beta[2];
} routine;

static void *matrix(const routine *r, const void *device, char op, int rows, int cols, int ld) {
    return fake_reach_matrix(device, op == 'N' ? rows : cols, op == 'N' ? cols : rows, ld,
                             r->precision->element);
}

static void gemm(const void *queued) {
    const routine *r = queued;
    r->precision->gemm(&r->option[0], &r->option[1], &r->m, &r->n, &r->k, r->alpha,
                       matrix(r, r->a, r->option[0], r->m, r->k, r->lda), &r->lda,
                       matrix(r, r->b, r->option[1], r->k, r->n, r->ldb), &r->ldb, r->beta,
                       matrix(r, r->c, 'N', r->m, r->n, r->ldc), &r->ldc);
}

/* cuBLAS never reads y when beta is zero; some OpenBLAS kernels do. */
static void *result_vector(const routine *r, int length) {
    void *y = matrix(r, r->c, 'N', 1, length, r->ldc);
    return r->beta[0] == 0 && r->beta[1] == 0 ? memset(y, 0, (size_t)length * r->precision->element) : y;
}

static void gemv(const void *queued) {
    const routine *r = queued;
    int y_length = r->option[0] == 'N' ? r->m : r->n;
    r->precision->gemv(r->option, &r->m, &r->n, r->alpha, matrix(r, r->a, 'N', r->m, r->n, r->lda), &r->lda,
                       matrix(r, r->b, 'N', 1, r->m + r->n - y_length, r->ldb), &r->ldb, r->beta,
                       result_vector(r, y_length), &r->ldc);
}

static void symv(const void *queued) {
    const routine *r = queued;
    r->precision->symv(r->option, &r->n, r->alpha, matrix(r, r->a, 'N', r->n, r->n, r->lda), &r->lda,
                       matrix(r, r->b, 'N', 1, r->n, r->ldb), &r->ldb, r->beta, result_vector(r, r->n),
                       &r->ldc);
}

static void triangular(const void *queued) {
    const routine *r = queued;
    (r->option[3] == 's' ? r->precision->trsv : r->precision->trmv)(
        &r->option[0], &r->option[1], &r->option[2], &r->n, matrix(r, r->a, 'N', r->n, r->n, r->lda), &r->lda,
        matrix(r, r->b, 'N', 1, r->n, r->ldb), &r->ldb);
}

static void syrk(const void *queued) {
    const routine *r = queued;
    r->precision->syrk(&r->option[0], &r->option[1], &r->n, &r->k, r->alpha,
                       matrix(r, r->a, r->option[1], r->n, r->k, r->lda), &r->lda, r->beta,
                       matrix(r, r->c, 'N', r->n, r->n, r->ldc), &r->ldc);
}

static void trsm(const void *queued) {
    const routine *r = queued;
    int order = r->option[0] == 'L' ? r->m : r->n;
    r->precision->trsm(&r->option[0], &r->option[1], &r->option[2], &r->option[3], &r->m, &r->n, r->alpha,
                       matrix(r, r->a, 'N', order, order, r->lda), &r->lda,
                       matrix(r, r->b, 'N', r->m, r->n, r->ldb), &r->ldb);
}

static cublasStatus_t queue(cublasHandle_t handle, void (*run)(const void *), routine r, const void *alpha,
                            const void *beta) {
    BLAS_CALL;
    fake_require_alive(handle);
    if (alpha)
        memcpy(r.alpha, alpha, r.precision->element);
    if (beta)
        memcpy(r.beta, beta, r.precision->element);
    fake_counts.kernels++;
    fake_defer(handle->stream, run, &r, sizeof r);
    return CUBLAS_STATUS_SUCCESS;
}

static int narrow(int64_t size) {
    fake_require(size > 0 && size <= INT32_MAX, "a size of %ld", size);
    return (int)size;
}

#define OP(operation) "NTC"[operation]
#define FILL(mode) "LU"[mode]

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define ROUTINES(letter, T, index)                                                                           \
    cublasStatus_t cublas##letter##gemm_v2_64(cublasHandle_t handle, cublasOperation_t transa,               \
                                              cublasOperation_t transb, int64_t m, int64_t n, int64_t k,     \
                                              const T *alpha, const T *A, int64_t lda, const T *B,           \
                                              int64_t ldb, const T *beta, T *C, int64_t ldc) {               \
        routine r = {&fake_precisions[index],                                                                \
                     {OP(transa), OP(transb)},                                                               \
                     narrow(m),                                                                              \
                     narrow(n),                                                                              \
                     narrow(k),                                                                              \
                     narrow(lda),                                                                            \
                     narrow(ldb),                                                                            \
                     narrow(ldc),                                                                            \
                     A,                                                                                      \
                     B,                                                                                      \
                     C,                                                                                      \
                     {0},                                                                                    \
                     {0}};                                                                                   \
        return queue(handle, gemm, r, alpha, beta);                                                          \
    }                                                                                                        \
    cublasStatus_t cublas##letter##gemv_v2_64(cublasHandle_t handle, cublasOperation_t trans, int64_t m,     \
                                              int64_t n, const T *alpha, const T *A, int64_t lda,            \
                                              const T *x, int64_t incx, const T *beta, T *y, int64_t incy) { \
        routine r = {&fake_precisions[index],                                                                \
                     {OP(trans)},                                                                            \
                     narrow(m),                                                                              \
                     narrow(n),                                                                              \
                     0,                                                                                      \
                     narrow(lda),                                                                            \
                     narrow(incx),                                                                           \
                     narrow(incy),                                                                           \
                     A,                                                                                      \
                     x,                                                                                      \
                     y,                                                                                      \
                     {0},                                                                                    \
                     {0}};                                                                                   \
        return queue(handle, gemv, r, alpha, beta);                                                          \
    }                                                                                                        \
    cublasStatus_t cublas##letter##syrk_v2_64(cublasHandle_t handle, cublasFillMode_t uplo,                  \
                                              cublasOperation_t trans, int64_t n, int64_t k, const T *alpha, \
                                              const T *A, int64_t lda, const T *beta, T *C, int64_t ldc) {   \
        routine r = {&fake_precisions[index],                                                                \
                     {FILL(uplo), OP(trans)},                                                                \
                     0,                                                                                      \
                     narrow(n),                                                                              \
                     narrow(k),                                                                              \
                     narrow(lda),                                                                            \
                     0,                                                                                      \
                     narrow(ldc),                                                                            \
                     A,                                                                                      \
                     NULL,                                                                                   \
                     C,                                                                                      \
                     {0},                                                                                    \
                     {0}};                                                                                   \
        return queue(handle, syrk, r, alpha, beta);                                                          \
    }                                                                                                        \
    cublasStatus_t cublas##letter##trsm_v2_64(cublasHandle_t handle, cublasSideMode_t side,                  \
                                              cublasFillMode_t uplo, cublasOperation_t trans,                \
                                              cublasDiagType_t diag, int64_t m, int64_t n, const T *alpha,   \
                                              const T *A, int64_t lda, T *B, int64_t ldb) {                  \
        routine r = {&fake_precisions[index],                                                                \
                     {"LR"[side], FILL(uplo), OP(trans), "NU"[diag]},                                        \
                     narrow(m),                                                                              \
                     narrow(n),                                                                              \
                     0,                                                                                      \
                     narrow(lda),                                                                            \
                     narrow(ldb),                                                                            \
                     0,                                                                                      \
                     A,                                                                                      \
                     B,                                                                                      \
                     NULL,                                                                                   \
                     {0},                                                                                    \
                     {0}};                                                                                   \
        return queue(handle, trsm, r, alpha, NULL);                                                          \
    }

#define SYMV(name, T, index)                                                                               \
    cublasStatus_t cublas##name##_v2_64(cublasHandle_t handle, cublasFillMode_t uplo, int64_t n,           \
                                        const T *alpha, const T *A, int64_t lda, const T *x, int64_t incx, \
                                        const T *beta, T *y, int64_t incy) {                               \
        routine r = {&fake_precisions[index],                                                              \
                     {FILL(uplo)},                                                                         \
                     .n = narrow(n),                                                                       \
                     .lda = narrow(lda),                                                                   \
                     narrow(incx),                                                                         \
                     narrow(incy),                                                                         \
                     A,                                                                                    \
                     x,                                                                                    \
                     y};                                                                                   \
        return queue(handle, symv, r, alpha, beta);                                                        \
    }

#define TRIANGULAR(name, T, index)                                                                 \
    cublasStatus_t cublas##name##_v2_64(cublasHandle_t handle, cublasFillMode_t uplo,              \
                                        cublasOperation_t trans, cublasDiagType_t diag, int64_t n, \
                                        const T *A, int64_t lda, T *x, int64_t incx) {             \
        routine r = {&fake_precisions[index],                                                      \
                     {FILL(uplo), OP(trans), "NU"[diag], #name[3]},                                \
                     .n = narrow(n),                                                               \
                     .lda = narrow(lda),                                                           \
                     narrow(incx),                                                                 \
                     .a = A,                                                                       \
                     x};                                                                           \
        return queue(handle, triangular, r, NULL, NULL);                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-non-const-parameter): the signatures are NVIDIA's
ROUTINES(S, float, 0)
ROUTINES(D, double, 1)
ROUTINES(C, cuComplex, 2)
ROUTINES(Z, cuDoubleComplex, 3)
SYMV(Ssymv, float, 0)
TRIANGULAR(Strmv, float, 0)
TRIANGULAR(Strsv, float, 0)
SYMV(Dsymv, double, 1)
TRIANGULAR(Dtrmv, double, 1)
TRIANGULAR(Dtrsv, double, 1)
SYMV(Chemv, cuComplex, 2)
TRIANGULAR(Ctrmv, cuComplex, 2)
TRIANGULAR(Ctrsv, cuComplex, 2)
SYMV(Zhemv, cuDoubleComplex, 3)
TRIANGULAR(Ztrmv, cuDoubleComplex, 3)
TRIANGULAR(Ztrsv, cuDoubleComplex, 3)
// NOLINTEND(readability-non-const-parameter)
