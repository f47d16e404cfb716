/* Counters for each routine, and the report made of them at exit. */
#pragma once

#include "policy/reason.h"
#include "src/call/cpu_routine.h"
#include "src/call/scalapack.h"

#include <stdint.h>

typedef struct {
    gs_reason reason; /* GS_OK if the result came from the GPU */
    bool is_mended;   /* the CPU library has redone a part for that reason, and nothing is left to do */
    double seconds;
    uint64_t bytes_up, bytes_down;
    int cache_hits; /* operands that were not sent */
    double room;    /* after GS_OUT_OF_MEMORY: the bytes that a smaller call could have had, if known */
} gs_outcome;

typedef struct {
    uint64_t cpu_calls, gpu_calls;
    double cpu_seconds, gpu_seconds;
    uint64_t bytes_up, bytes_down, cache_hits;
    uint64_t reasons[GS_REASON_COUNT]; /* of the CPU's calls */
} gs_totals;

gs_totals gs_report_totals(gs_routine routine);

/* Notes that this process has made a BLAS call, and so owes a report. */
void gs_report_begin(void);

/* Counts a call. A CPU call is counted before it runs, since it may not return; its time follows. */
void gs_report_count(gs_routine routine, const gs_outcome *outcome);
void gs_report_add_cpu_time(gs_routine routine, double seconds);

/* Counts a call that has ended, on the CPU library or on our `threads`. */
void gs_report_count_cpu_routine(gs_cpu_routine routine, bool threads, int64_t nanoseconds);

/* Adds the time of a call of any routine that was not made inside another. */
void gs_report_add_call_time(int64_t nanoseconds);

enum { GS_MOST_GPUS = 16 };

/* Notes that a GPU has started, which may be said again. `index` is its place in this process's own list,
 * and `ordinal` is CUDA's number for it. `name` must last for good. */
void gs_report_add_gpu(int index, int ordinal, const char *name);

/* Counts a call in whose result that GPU took part. */
void gs_report_count_gpu_call(int index);

/* Forgets everything: a forked child reports only its own calls. */
void gs_report_reset(void);

/* The report so far, as JSON or a table, to be freed. NULL if there is no memory for it. */
char *gs_report_text(bool as_json);

/* Writes the report, if one is wanted and owed. */
void gs_report_write(void);
