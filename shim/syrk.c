#include "shim/entry.h"

#define FORTRAN(symbol, precision)                                                                    \
    GS_SPELLINGS(symbol, GS_ROUTINE(GS_SYRK, precision),                                              \
                 (const char *uplo, const char *trans, gs_fortran_int n, gs_fortran_int k,            \
                  const void *alpha, const void *a, gs_fortran_int lda, const void *beta, void *c,    \
                  gs_fortran_int ldc, size_t uplo_length, size_t trans_length),                       \
                 (uplo, trans, n, k, alpha, a, lda, beta, c, ldc, uplo_length, trans_length),         \
                 gs_describe_syrk(call, gs_fortran_part(uplo), gs_fortran_op(trans), gs_int(call, n), \
                                  gs_int(call, k), alpha, a, gs_int(call, lda), beta, c, gs_int(call, ldc)))

FORTRAN(ssyrk_, GS_S)
FORTRAN(dsyrk_, GS_D)
FORTRAN(csyrk_, GS_C)
FORTRAN(zsyrk_, GS_Z)

#define CBLAS(symbol, precision)                                                                            \
    GS_SPELLINGS(symbol, GS_ROUTINE(GS_SYRK, precision),                                                    \
                 (int layout, int uplo, int trans, gs_cblas_int n, gs_cblas_int k,                          \
                  GS_SCALAR_##precision alpha, const void *a, gs_cblas_int lda, GS_SCALAR_##precision beta, \
                  void *c, gs_cblas_int ldc),                                                               \
                 (layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc),                                  \
                 gs_describe_syrk(call, gs_stored_part(layout, uplo), gs_stored_op(layout, trans),          \
                                  gs_cblas(call, n), gs_cblas(call, k), GS_ADDRESS(alpha), a,               \
                                  gs_cblas(call, lda), GS_ADDRESS(beta), c, gs_cblas(call, ldc)))

CBLAS(cblas_ssyrk, GS_S)
CBLAS(cblas_dsyrk, GS_D)
CBLAS(cblas_csyrk, GS_C)
CBLAS(cblas_zsyrk, GS_Z)
