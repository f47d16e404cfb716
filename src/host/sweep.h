/* Passes of the thread pool over a large matrix, for a program's thread. Its signal handlers run every few
 * milliseconds, at moments when no helper is at work. */
#pragma once

#include "src/call/matrix.h"

/* What one task should touch. A queue's transfer may have to wait for it. */
enum { GS_SWEEP_TASK_BYTES = 1 << 20 };

/* Runs `count` independent tasks on up to `threads`. */
void gs_sweep(int threads, void (*run)(const void *context, int64_t index), const void *context,
              int64_t count);

/* LAPACK's pivots: line i changes places with line pivots[i] - 1, for one i after another. */
typedef struct {
    const void *pivots;
    int width; /* bytes in each */
    int64_t count;
    bool backwards, of_columns;
} gs_interchanges;

/* Skips a pivot that names no line. */
void gs_interchange(int threads, gs_matrix a, gs_interchanges interchanges);

/* Sets `a` to zero, or only what is below its diagonal. That is first copied to `saved`, which is laid out
 * like `a` without gaps, unless it is NULL. */
void gs_clear(int threads, gs_matrix a, bool only_below, char *saved);
