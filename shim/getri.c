#include "shim/entry.h"

#define FORTRAN(symbol, precision)                                                             \
    GS_SPELLINGS(symbol, GS_ROUTINE(GS_GETRI, precision),                                      \
                 (gs_fortran_int n, void *a, gs_fortran_int lda, const void *ipiv, void *work, \
                  gs_fortran_int lwork, void *info),                                           \
                 (n, a, lda, ipiv, work, lwork, info),                                         \
                 gs_describe_getri(call, gs_int(call, n), a, gs_int(call, lda), ipiv, work,    \
                                   gs_int(call, lwork), info))

FORTRAN(sgetri_, GS_S)
FORTRAN(dgetri_, GS_D)
FORTRAN(cgetri_, GS_C)
FORTRAN(zgetri_, GS_Z)
