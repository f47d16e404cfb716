/* The CPU route of a described call that the program did not make itself. */
#pragma once

#include "src/call/call.h"

/* Gives a level 3 call to the routine of its binding, be that Fortran or CBLAS. It reads none of `args`. */
void gs_run_level3_on_cpu(const gs_call *call);

/* Another routine of the CPU library of `call`, in the same precision and spelling, or NULL. `name` is such
 * as "gemm". */
void *gs_routine_beside(const gs_call *call, const char *name);

/* Gives `routine` a call of level 3, or of a factorisation, an inverse of one triangle, orgqr or ormqr. */
void gs_run_fortran_routine(void *routine, const gs_call *call);
