/* A driver's problem as one rank, the root, holds it whole and has LAPACK solve it. */
#pragma once

#include "src/scalapack/driver_call.h"

typedef struct {
    const gs_driver_call *driver;
    int root;
    gs_call lapack;
    char *memory; /* for the rest. On other ranks than the root, only `integers` has room */
    size_t bytes;
    char *a, *b, *z;
    int32_t *integers; /* pivots, or the supports of vectors */
    int32_t found;     /* eigenvalues */
} gs_gathered;

/* Describes the call to LAPACK, so far without matrices. Its verdict is the same on all ranks. */
gs_reason gs_describe_gathered(gs_gathered *problem, const gs_driver_call *driver);

/* False if this rank lacks the memory. */
bool gs_allocate_gathered(gs_gathered *problem, int root);
void gs_free_gathered(gs_gathered *problem);

/* All ranks must call these together. The caller's arguments stay as they were until the second. */
void gs_gather_inputs(const gs_gathered *problem);
void gs_scatter_results(const gs_gathered *problem);
