/* A = L D L* or U D U*, with a transpose unless the routine is Hermitian, as steps of a job. An upper
 * triangle is flipped, so the work is always on a lower one. */
#pragma once

#include "src/routines/system.h"

/* Row i of the system is row order[i] of the caller's matrix. The lists are on the host, and are there unless
 * the job has ended. */
typedef struct {
    gs_system system;
    const int64_t *order;
    const int64_t *partners; /* as in gs_ldl_panel */
} gs_ldl;

/* Overwrites one triangle with LAPACK's factors. Guarded and checked. */
gs_ldl gs_dev_sytrf(gs_job *job, gs_view a, gs_part part);

/* From such factors, which it guards and leaves alone, and the call's pivots. */
gs_ldl gs_ldl_from_factors(gs_job *job, gs_view factors, gs_part part);

/* Writes the call's pivots. */
void gs_set_ldl_pivots(const gs_call *call, const int64_t *partners, gs_part part);
