/* Calls to try and to time. They go through the shipped library, so this is for a worker. */
#pragma once

#include "src/call/routine.h"

#include <stdint.h>

/* The result is m by n, and sums run over k. */
typedef struct {
    gs_routine routine; /* a real one */
    int64_t m, n, k;
} gs_problem;

/* The OpenBLAS in NumPy's wheel may be the only one on a machine. It has names of its own, with 64-bit
 * integers. The caller may free the name. */
bool gs_uses_numpys_library(void);
char *gs_symbol_to_call(gs_routine routine);

/* The seconds that one call takes, on fresh operands. Negative if it failed or memory ran out. */
double gs_time_problem(const gs_problem *problem);

/* Each makes one call, and tells whether the numbers are right. */
bool gs_dgemm_is_right(void);
bool gs_dgesv_is_right(void);
