/* The guard, for a call that is too large to be guarded on the GPU: host threads read its matrices before any
 * block of them is overwritten. */
#pragma once

#include "src/call/matrix.h"

/* Each test asks that the elements be finite and not near overflow, and then: */
typedef enum {
    GS_SCREEN_OFF_DIAGONAL, /* nothing; the diagonal is not read */
    GS_SCREEN_FINITE,       /* nothing; for a full matrix */
    GS_SCREEN_INVERTIBLE,   /* no diagonal element zero or near underflow */
    GS_SCREEN_INPUT,        /* not all zero, and no column that is wholly near underflow; for a full matrix */
    /* That, and no zero or repeated line that would make a pivot zero. A triangle stands for a Hermitian
     * matrix. Whether such a pivot comes out as zero or as a rounding error is the CPU library's to say. */
    GS_SCREEN_DISTINCT,
} gs_screen_test;

/* The host memory that gs_screen() needs for `a`. */
size_t gs_screen_bytes(gs_matrix a);

/* GS_OK if `part` of `a` passes, or else why only the CPU library can do the call. */
gs_reason gs_screen(const gs_call *call, gs_matrix a, gs_part part, gs_screen_test test, void *memory);
