/* Balancing for geev, on the host: cuSOLVER does not report its own, and geevx has to. */
#pragma once

#include "src/call/call.h"

typedef struct {
    gs_operand original;
    int64_t low, high; /* LAPACK's ilo and ihi */
    double norm;       /* the 1-norm of `matrix` */
    void *scale;       /* as gebal leaves it */
    _Alignas(16) char matrix[];
} gs_balanced;

/* Balances a copy of operand 0 with the CPU library's gebal, which is the call's helper. `job` is gebal's.
 * The result is to be freed, and is NULL unless the reason is GS_OK. */
gs_reason gs_balance(const gs_call *call, char job, gs_balanced **balanced);

/* Turns the eigenvectors of the copy into those of the original, with LAPACK's norm of one and a real
 * largest element. `imaginary_parts` of the eigenvalues say which columns of a real matrix are pairs. For a
 * queue's thread. */
void gs_unbalance(const gs_call *call, const gs_balanced *balanced, gs_side side, const gs_operand *vectors,
                  const void *imaginary_parts);
