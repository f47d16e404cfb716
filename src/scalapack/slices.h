/* How thick PBLAS slices its products. ScaLAPACK's own 32 is too thin to pay for a trip to the GPU, but the
 * buffers of thick slices slow a driver or a small product by a third. Ranks that disagree would hang, so the
 * answer rests on the options and the global arguments alone, never on whether this rank has a GPU. */
#pragma once

#include "policy/model.h"

/* On this thread now, and outside any call that is kept thin. 0 leaves it to ScaLAPACK. */
int gs_slice_thickness(void);
int gs_usual_slice_thickness(void);

/* Between these, only GPUSHIM_PBLAS_BLOCK thickens this thread's slices. They nest. */
void gs_begin_thin_slices(void);
void gs_end_thin_slices(void);

/* Calls `routine`, a p?gemm. PBLAS is written in C, and takes no lengths of strings. */
enum { GS_PRODUCT_WORDS = 19 };
void gs_run_product(gs_precision precision, void *routine, void *const word[GS_PRODUCT_WORDS]);
