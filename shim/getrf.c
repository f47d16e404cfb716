#include "shim/entry.h"

#define FORTRAN(symbol, precision)                                                                 \
    GS_SPELLINGS(                                                                                  \
        symbol, GS_ROUTINE(GS_GETRF, precision),                                                   \
        (gs_fortran_int m, gs_fortran_int n, void *a, gs_fortran_int lda, void *ipiv, void *info), \
        (m, n, a, lda, ipiv, info),                                                                \
        gs_describe_getrf(call, gs_int(call, m), gs_int(call, n), a, gs_int(call, lda), ipiv, info))

FORTRAN(sgetrf_, GS_S)
FORTRAN(dgetrf_, GS_D)
FORTRAN(cgetrf_, GS_C)
FORTRAN(zgetrf_, GS_Z)
