#include "tests/fake/cublas_call.h"

#include <complex.h>
#include <string.h>

void fake_gemm(const void *queued) {
    const routine *r = queued;
    r->precision->gemm(&r->trans, &r->transb, &r->m, &r->n, &r->k, r->alpha,
                       matrix(r, r->a, r->trans, r->m, r->k, r->lda), &r->lda,
                       matrix(r, r->b, r->transb, r->k, r->n, r->ldb), &r->ldb, r->beta,
                       matrix(r, r->c, 'N', r->m, r->n, r->ldc), &r->ldc);
    spoil(r, "gemm", matrix(r, r->c, 'N', r->m, r->n, r->ldc), r->m, r->n, r->ldc);
}

/* syrk, herk, syr2k or her2k. The Hermitian ones are those with a real beta. */
static void update(const void *queued) {
    const routine *r = queued;
    fake_require(components(r) == 1 || r->trans != (r->real_beta ? 'T' : 'C'),
                 "a rank update with the option %c", r->trans);
    const void *a = matrix(r, r->a, r->trans, r->n, r->k, r->lda);
    void *c = matrix(r, r->c, 'N', r->n, r->n, r->ldc);
    if (r->ldb)
        (r->real_beta ? r->precision->her2k : r->precision->syr2k)(
            &r->uplo, &r->trans, &r->n, &r->k, r->alpha, a, &r->lda,
            matrix(r, r->b, r->trans, r->n, r->k, r->ldb), &r->ldb, r->beta, c, &r->ldc);
    else
        (r->real_beta ? r->precision->herk : r->precision->syrk)(&r->uplo, &r->trans, &r->n, &r->k, r->alpha,
                                                                 a, &r->lda, r->beta, c, &r->ldc);
}

static void triangular(const routine *r, fake_trmm *compute, void *b, int ldb) {
    int order = r->side == 'L' ? r->m : r->n;
    compute(&r->side, &r->uplo, &r->trans, &r->diag, &r->m, &r->n, r->alpha,
            matrix(r, r->a, 'N', order, order, r->lda), &r->lda, b, &ldb);
}

void fake_trsm(const void *queued) {
    const routine *r = queued;
    void *b = matrix(r, r->b, 'N', r->m, r->n, r->ldb);
    triangular(r, r->precision->trsm, b, r->ldb);
    spoil(r, "trsm", b, r->m, r->n, r->ldb);
}

static void trmm(const void *queued) {
    const routine *r = queued;
    const size_t element = r->precision->element;
    const char *b = matrix(r, r->b, 'N', r->m, r->n, r->ldb);
    char *c = matrix(r, r->c, 'N', r->m, r->n, r->ldc);
    fake_require(b != c || r->ldb == r->ldc, "trmm in place with two leading dimensions");
    for (size_t j = 0; b != c && j < (size_t)r->n; j++)
        memcpy(c + j * (size_t)r->ldc * element, b + j * (size_t)r->ldb * element, (size_t)r->m * element);
    triangular(r, r->precision->trmm, c, r->ldc);
    spoil(r, "trmm", c, r->m, r->n, r->ldc);
}

static double complex load(const routine *r, const void *data, char op, int64_t i, int64_t j, int ld) {
    const bool is_double = r->precision->is_double;
    int64_t at = (op == 'N' ? i + j * ld : j + i * ld) * components(r);
    double imaginary = components(r) == 2 ? fake_load(data, is_double, at + 1) : 0;
    return __builtin_complex(fake_load(data, is_double, at), op == 'C' ? -imaginary : imaginary);
}

static void store(const routine *r, void *data, int64_t at, double complex value) {
    for (int part = 0; part < components(r); part++)
        fake_store(data, r->precision->is_double, at * components(r) + part,
                   part ? cimag(value) : creal(value));
}

/* Term by term, as a GPU does it: NaN or infinity in one part of `x` spoils both, even if `scale` is 1. */
static double complex times(const routine *r, double complex scale, double complex x) {
    if (components(r) == 1)
        return creal(scale) * creal(x);
    return __builtin_complex(creal(scale) * creal(x) - cimag(scale) * cimag(x),
                             creal(scale) * cimag(x) + cimag(scale) * creal(x));
}

/* An operand whose scalar is zero is not read, but its leading dimension must still be valid. */
static const void *term(const routine *r, double complex scale, const void *device, char op, int ld) {
    fake_require(ld >= (op == 'N' ? r->m : r->n), "geam with a leading dimension of %d", ld);
    fake_require(device != r->c || (op == 'N' && ld == r->ldc),
                 "geam in place on an operand of another shape");
    return scale == 0 ? NULL : matrix(r, device, op, r->m, r->n, ld);
}

static void geam(const void *queued) {
    const routine *r = queued;
    const double complex alpha = load(r, r->alpha, 'N', 0, 0, 1);
    const double complex beta = load(r, r->beta, 'N', 0, 0, 1);
    const void *a = term(r, alpha, r->a, r->trans, r->lda);
    const void *b = term(r, beta, r->b, r->transb, r->ldb);
    void *c = matrix(r, r->c, 'N', r->m, r->n, r->ldc);
    for (int64_t j = 0; j < r->n; j++) {
        for (int64_t i = 0; i < r->m; i++) {
            double complex sum = a ? times(r, alpha, load(r, a, r->trans, i, j, r->lda)) : 0;
            if (b)
                sum += times(r, beta, load(r, b, r->transb, i, j, r->ldb));
            store(r, c, i + j * r->ldc, sum);
        }
    }
}

/* The diagonal is `b`. */
static void dgmm(const void *queued) {
    const routine *r = queued;
    fake_require(r->a != r->c || r->lda == r->ldc, "dgmm in place with two leading dimensions");
    const void *a = matrix(r, r->a, 'N', r->m, r->n, r->lda);
    const void *x = matrix(r, r->b, 'N', 1, r->side == 'L' ? r->m : r->n, r->ldb);
    void *c = matrix(r, r->c, 'N', r->m, r->n, r->ldc);
    for (int64_t j = 0; j < r->n; j++)
        for (int64_t i = 0; i < r->m; i++)
            store(
                r, c, i + j * r->ldc,
                times(r, load(r, x, 'N', 0, r->side == 'L' ? i : j, r->ldb), load(r, a, 'N', i, j, r->lda)));
}

// NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter): NVIDIA's signatures
#define OPERANDS .a = A, SIZE(lda), .b = B, SIZE(ldb), .c = C, SIZE(ldc)

#define RANK_K(name, T, Scalar, index)                                                                \
    ENTRY(name##_v2_64, index, update, alpha, beta,                                                   \
          (cublasFillMode_t uplo, cublasOperation_t trans, int64_t n, int64_t k, const Scalar *alpha, \
           const T *A, int64_t lda, const Scalar *beta, T *C, int64_t ldc),                           \
          UPLO, OP(trans), SIZE(n), SIZE(k), .a = A, SIZE(lda), .c = C, SIZE(ldc),                    \
          .real_alpha = sizeof *alpha < sizeof *A, .real_beta = sizeof *beta < sizeof *A)

#define RANK_2K(name, T, Beta, index)                                                                        \
    ENTRY(name##_v2_64, index, update, alpha, beta,                                                          \
          (cublasFillMode_t uplo, cublasOperation_t trans, int64_t n, int64_t k, const T *alpha, const T *A, \
           int64_t lda, const T *B, int64_t ldb, const Beta *beta, T *C, int64_t ldc),                       \
          UPLO, OP(trans), SIZE(n), SIZE(k), OPERANDS, .real_beta = sizeof *beta < sizeof *A)

#define ROUTINES(P, T, index)                                                                              \
    ENTRY(P##gemm_v2_64, index, fake_gemm, alpha, beta,                                                    \
          (cublasOperation_t transa, cublasOperation_t transb, int64_t m, int64_t n, int64_t k,            \
           const T *alpha, const T *A, int64_t lda, const T *B, int64_t ldb, const T *beta, T *C,          \
           int64_t ldc),                                                                                   \
          TRANSA, OP(transb), SIZE(m), SIZE(n), SIZE(k), OPERANDS)                                         \
    ENTRY(P##geam_64, index, geam, alpha, beta,                                                            \
          (cublasOperation_t transa, cublasOperation_t transb, int64_t m, int64_t n, const T *alpha,       \
           const T *A, int64_t lda, const T *beta, const T *B, int64_t ldb, T *C, int64_t ldc),            \
          TRANSA, OP(transb), SIZE(m), SIZE(n), OPERANDS)                                                  \
    ENTRY(P##dgmm_64, index, dgmm, NULL, NULL,                                                             \
          (cublasSideMode_t mode, int64_t m, int64_t n, const T *A, int64_t lda, const T *x, int64_t incx, \
           T *C, int64_t ldc),                                                                             \
          .side = letter("LR", 2, mode), SIZE(m), SIZE(n), .a = A, SIZE(lda), .b = x, .ldb = narrow(incx), \
          .c = C, SIZE(ldc))                                                                               \
    ENTRY(P##trmm_v2_64, index, trmm, alpha, NULL,                                                         \
          (cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag,   \
           int64_t m, int64_t n, const T *alpha, const T *A, int64_t lda, const T *B, int64_t ldb, T *C,   \
           int64_t ldc),                                                                                   \
          SIDE, UPLO, OP(trans), DIAG, SIZE(m), SIZE(n), OPERANDS)                                         \
    ENTRY(P##trsm_v2_64, index, fake_trsm, alpha, NULL,                                                    \
          (cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag,   \
           int64_t m, int64_t n, const T *alpha, const T *A, int64_t lda, T *B, int64_t ldb),              \
          SIDE, UPLO, OP(trans), DIAG, SIZE(m), SIZE(n), .a = A, SIZE(lda), .b = B, SIZE(ldb))             \
    RANK_K(P##syrk, T, T, index)                                                                           \
    RANK_2K(P##syr2k, T, T, index)

IN_ALL_PRECISIONS(ROUTINES)
RANK_K(Cherk, cuComplex, float, 2)
RANK_K(Zherk, cuDoubleComplex, double, 3)
RANK_2K(Cher2k, cuComplex, float, 2)
RANK_2K(Zher2k, cuDoubleComplex, double, 3)
// NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter)
