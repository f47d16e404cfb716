/* The report as text: a table, or JSON. docs/report.md has the format. */
#pragma once

#include "src/runtime/report.h"

#include <stdio.h>

typedef struct {
    int ordinal;
    const char *name;
    uint64_t calls;
} gs_gpu_totals;

typedef struct {
    uint64_t cpu_calls, threaded_calls;
    double cpu_seconds, threaded_seconds;
} gs_cpu_totals;

typedef struct {
    int processes;   /* that are added up here */
    const char *gpu; /* the first to start, or NULL */
    int gpu_count;
    gs_gpu_totals gpus[GS_MOST_GPUS];
    gs_totals routine[GS_NAMED_COUNT];
    gs_cpu_totals cpu_routine[GS_CPU_ROUTINE_COUNT];
    double call_seconds;
} gs_report;

/* The text, to be freed; NULL if memory runs out. In a parallel job it names this process's rank. */
char *gs_format_report(const gs_report *report, bool as_json);

/* Adds a process's JSON to `report`. It reads only what gs_format_report() writes. */
void gs_add_report(gs_report *report, FILE *json);

/* Whether JSON that begins like this is the report of another rank, in a job of this one's size if that is
 * known. */
bool gs_is_from_another_rank(const char *start);
