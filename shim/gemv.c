#include "shim/entry.h"

#define FORTRAN(symbol, precision)                                                                         \
    GS_SPELLINGS(symbol, GS_ROUTINE(GS_GEMV, precision),                                                   \
                 (const char *trans, gs_fortran_int m, gs_fortran_int n, const void *alpha, const void *a, \
                  gs_fortran_int lda, const void *x, gs_fortran_int incx, const void *beta, void *y,       \
                  gs_fortran_int incy, size_t trans_length),                                               \
                 (trans, m, n, alpha, a, lda, x, incx, beta, y, incy, trans_length),                       \
                 gs_describe_gemv(call, gs_fortran_op(trans), gs_int(call, m), gs_int(call, n), alpha, a,  \
                                  gs_int(call, lda), x, gs_int(call, incx), beta, y, gs_int(call, incy)))

FORTRAN(sgemv_, GS_S)
FORTRAN(dgemv_, GS_D)
FORTRAN(cgemv_, GS_C)
FORTRAN(zgemv_, GS_Z)

static gs_reason describe_cblas(gs_call *call, int layout, gs_op op, int64_t m, int64_t n, const void *alpha,
                                const void *a, int64_t lda, const void *x, int64_t incx, const void *beta,
                                void *y, int64_t incy) {
    static const gs_op on_transpose[] = {[GS_OP_NONE] = GS_OP_TRANSPOSE,
                                         [GS_OP_TRANSPOSE] = GS_OP_NONE,
                                         [GS_OP_ADJOINT] = GS_OP_CONJUGATE,
                                         [GS_OP_INVALID] = GS_OP_INVALID};
    if (layout == GS_ROW_MAJOR) // NOLINTNEXTLINE(readability-suspicious-call-argument)
        return gs_describe_gemv(call, on_transpose[op], n, m, alpha, a, lda, x, incx, beta, y, incy);
    if (layout == GS_COL_MAJOR)
        return gs_describe_gemv(call, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
    return GS_INVALID;
}

#define CBLAS(symbol, precision)                                                                        \
    GS_SPELLINGS(symbol, GS_ROUTINE(GS_GEMV, precision),                                                \
                 (int layout, int trans, gs_cblas_int m, gs_cblas_int n, GS_SCALAR_##precision alpha,   \
                  const void *a, gs_cblas_int lda, const void *x, gs_cblas_int incx,                    \
                  GS_SCALAR_##precision beta, void *y, gs_cblas_int incy),                              \
                 (layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy),                          \
                 describe_cblas(call, layout, gs_cblas_op(trans), gs_cblas(call, m), gs_cblas(call, n), \
                                GS_ADDRESS(alpha), a, gs_cblas(call, lda), x, gs_cblas(call, incx),     \
                                GS_ADDRESS(beta), y, gs_cblas(call, incy)))

CBLAS(cblas_sgemv, GS_S)
CBLAS(cblas_dgemv, GS_D)
CBLAS(cblas_cgemv, GS_C)
CBLAS(cblas_zgemv, GS_Z)
