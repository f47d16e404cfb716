#include "src/runtime/report_text.h"

#include "src/runtime/ranks.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

static bool was_called(const gs_totals *totals) {
    return totals->cpu_calls + totals->gpu_calls > 0;
}

static void print_reasons(FILE *out, const gs_totals *totals, const char *separator, const char *quote) {
    for (gs_reason reason = 0; reason < GS_REASON_COUNT; reason++) {
        if (totals->reasons[reason] == 0)
            continue;
        fprintf(out, "%s%s%s%s: %" PRIu64, separator, quote, gs_reason_name(reason), quote,
                totals->reasons[reason]);
        separator = ", ";
    }
}

static void print_json_string(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            fprintf(out, "\\u%04x", *c);
        else
            fputc(*c, out);
    }
    fputc('"', out);
}

static void print_cpu_routines_as_json(FILE *out, const gs_report *report, gs_cpu_routine from,
                                       gs_cpu_routine to) {
    const char *separator = "";
    for (gs_cpu_routine routine = from; routine < to; routine++) {
        const gs_cpu_totals *totals = &report->cpu_routine[routine];
        if (totals->cpu_calls + totals->threaded_calls == 0)
            continue;
        fprintf(out, "%s\n  \"%s\": {\"cpu_calls\": %" PRIu64 ", \"cpu_seconds\": %.9f", separator,
                gs_cpu_routine_name(routine), totals->cpu_calls, totals->cpu_seconds);
        if (routine < GS_HOST_ROUTINE_COUNT)
            fprintf(out, ", \"threaded_calls\": %" PRIu64 ", \"threaded_seconds\": %.9f",
                    totals->threaded_calls, totals->threaded_seconds);
        fputc('}', out);
        separator = ",";
    }
}

/* Each GPU and each routine has a line of its own. */
static void print_json(FILE *out, const gs_report *report, const gs_ranks *ranks) {
    fprintf(out, "{\"format\": %d, ", FORMAT_VERSION);
    if (ranks->count > 1)
        fprintf(out, "\"rank\": %d, \"ranks\": %d, ", ranks->rank, ranks->count);
    fputs("\"gpu\": ", out);
    if (report->gpu)
        print_json_string(out, report->gpu);
    else
        fputs("null", out);
    fputs(",\n \"gpus\": [", out);
    for (int i = 0; i < report->gpu_count; i++) {
        fprintf(out, "%s\n  {\"ordinal\": %d, \"name\": ", i > 0 ? "," : "", report->gpus[i].ordinal);
        print_json_string(out, report->gpus[i].name);
        fprintf(out, ", \"calls\": %" PRIu64 "}", report->gpus[i].calls);
    }
    fputs("],\n \"routines\": {", out);
    const char *separator = "";
    for (gs_routine routine = 0; routine < GS_NAMED_COUNT; routine++) {
        const gs_totals *totals = &report->routine[routine];
        if (!was_called(totals))
            continue;
        fprintf(out,
                "%s\n  \"%s\": {\"cpu_calls\": %" PRIu64 ", \"gpu_calls\": %" PRIu64
                ", \"cpu_seconds\": %.9f, \"gpu_seconds\": %.9f, \"bytes_up\": %" PRIu64
                ", \"bytes_down\": %" PRIu64 ", \"cache_hits\": %" PRIu64 ", \"reasons\": {",
                separator, gs_plain_name(routine), totals->cpu_calls, totals->gpu_calls, totals->cpu_seconds,
                totals->gpu_seconds, totals->bytes_up, totals->bytes_down, totals->cache_hits);
        print_reasons(out, totals, "", "\"");
        fputs("}}", out);
        separator = ",";
    }
    fputs("},\n \"host_routines\": {", out);
    print_cpu_routines_as_json(out, report, 0, GS_HOST_ROUTINE_COUNT);
    fputs("},\n \"other_routines\": {", out);
    print_cpu_routines_as_json(out, report, GS_HOST_ROUTINE_COUNT, GS_CPU_ROUTINE_COUNT);
    fprintf(out, "},\n \"call_seconds\": %.9f}\n", report->call_seconds);
}

static void print_gpus(FILE *out, const gs_report *report) {
    if (report->gpu_count <= 1) {
        fprintf(out, "GPU: %s\n", report->gpu ? report->gpu : "none started");
        return;
    }
    fputs("GPUs:\n", out);
    for (const gs_gpu_totals *gpu = report->gpus; gpu < report->gpus + report->gpu_count; gpu++)
        fprintf(out, "  %d: %s, %" PRIu64 " call%s\n", gpu->ordinal, gpu->name, gpu->calls,
                gpu->calls == 1 ? "" : "s");
}

/* The table shows the program's work, which a workspace query is not. */
static gs_totals without_queries(gs_totals totals) {
    totals.cpu_calls -= totals.reasons[GS_WORKSPACE_QUERY];
    totals.reasons[GS_WORKSPACE_QUERY] = 0;
    return totals;
}

static void print_cpu_routines(FILE *out, const gs_report *report) {
    for (gs_cpu_routine routine = 0; routine < GS_CPU_ROUTINE_COUNT; routine++) {
        const gs_cpu_totals *totals = &report->cpu_routine[routine];
        const uint64_t calls = totals->cpu_calls + totals->threaded_calls;
        if (calls == 0)
            continue;
        fprintf(out, "%-12s %10s %10s %10s %10s %10s %10" PRIu64 " %10.3f  ", gs_cpu_routine_name(routine),
                "-", "-", "-", "-", "-", calls, totals->cpu_seconds + totals->threaded_seconds);
        if (routine < GS_HOST_ROUTINE_COUNT)
            fprintf(out, "memory-bound; on host threads: %" PRIu64 "\n", totals->threaded_calls);
        else
            fputs("has no GPU route\n", out);
    }
}

static void print_table(FILE *out, const gs_report *report, const gs_ranks *ranks) {
    fputs("gpushim report", out);
    if (report->processes > 1)
        fprintf(out, " of %d processes", report->processes);
    if (ranks->count > 1)
        fprintf(out, " for rank %d of %d", ranks->rank, ranks->count);
    fputs(". ", out);
    print_gpus(out, report);
    fprintf(out, "%-12s %10s %10s %10s %10s %10s %10s %10s  %s\n", "routine", "GPU calls", "GPU s", "MiB up",
            "MiB down", "cache hits", "CPU calls", "CPU s", "why on the CPU");
    bool any = false;
    uint64_t ungathered = 0;
    for (gs_routine routine = 0; routine < GS_NAMED_COUNT; routine++) {
        const gs_totals work = without_queries(report->routine[routine]);
        const gs_totals *totals = &work;
        any = any || was_called(&report->routine[routine]);
        if (!was_called(totals))
            continue;
        fprintf(out, "%-12s %10" PRIu64 " %10.3f %10.1f %10.1f %10" PRIu64 " %10" PRIu64 " %10.3f",
                gs_plain_name(routine), totals->gpu_calls, totals->gpu_seconds,
                (double)totals->bytes_up / 0x1p20, (double)totals->bytes_down / 0x1p20, totals->cache_hits,
                totals->cpu_calls, totals->cpu_seconds);
        print_reasons(out, totals, "  ", "");
        fputc('\n', out);
        ungathered += totals->reasons[GS_SCALAPACK_IS_OFF];
    }
    print_cpu_routines(out, report);
    if (ungathered > 0)
        fprintf(out,
                "GPUSHIM_SCALAPACK=on, on every rank, is expected to speed up %" PRIu64 " of these calls.\n",
                ungathered);
    if (!any)
        fputs("None of the routines called can be offloaded.\n", out);
}

char *gs_format_report(const gs_report *report, bool as_json) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t programs = uselocale(plain);
    (as_json ? print_json : print_table)(out, report, gs_job_ranks());
    uselocale(programs);
    freelocale(plain);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

static const char *value_of(const char *line, const char *key) {
    char quoted[64];
    int length = snprintf(quoted, sizeof quoted, "\"%s\": ", key);
    const char *found = strstr(line, quoted);
    return found ? found + length : "";
}

static uint64_t count_of(const char *line, const char *key) {
    return strtoull(value_of(line, key), NULL, 10);
}

static void add_line(gs_totals *totals, const char *line) {
    totals->cpu_calls += count_of(line, "cpu_calls");
    totals->gpu_calls += count_of(line, "gpu_calls");
    totals->cpu_seconds += strtod(value_of(line, "cpu_seconds"), NULL);
    totals->gpu_seconds += strtod(value_of(line, "gpu_seconds"), NULL);
    totals->bytes_up += count_of(line, "bytes_up");
    totals->bytes_down += count_of(line, "bytes_down");
    totals->cache_hits += count_of(line, "cache_hits");
    for (gs_reason reason = 0; reason < GS_REASON_COUNT; reason++)
        totals->reasons[reason] += count_of(line, gs_reason_name(reason));
}

static void add_cpu_line(gs_cpu_totals *totals, const char *line) {
    totals->cpu_calls += count_of(line, "cpu_calls");
    totals->threaded_calls += count_of(line, "threaded_calls");
    totals->cpu_seconds += strtod(value_of(line, "cpu_seconds"), NULL);
    totals->threaded_seconds += strtod(value_of(line, "threaded_seconds"), NULL);
}

/* NULL if the value is no string. */
static char *string_of(const char *line, const char *key) {
    const char *value = value_of(line, key);
    return *value == '"' ? strndup(value + 1, strcspn(value + 1, "\"")) : NULL;
}

/* Entries with the same ordinal and name are taken for one card. */
static void add_gpu(gs_report *report, const char *line) {
    const int ordinal = (int)count_of(line, "ordinal");
    char *name = string_of(line, "name");
    if (!name)
        return;
    int i = 0;
    while (i < report->gpu_count &&
           (report->gpus[i].ordinal != ordinal || strcmp(report->gpus[i].name, name) != 0))
        i++;
    if (i == report->gpu_count && i < GS_MOST_GPUS)
        report->gpus[report->gpu_count++] = (gs_gpu_totals){ordinal, name, 0};
    else
        free(name);
    if (i < report->gpu_count)
        report->gpus[i].calls += count_of(line, "calls");
}

void gs_add_report(gs_report *report, FILE *json) {
    report->processes++;
    for (char line[4096]; fgets(line, sizeof line, json);) {
        if (!report->gpu)
            report->gpu = string_of(line, "gpu");
        add_gpu(report, line);
        for (gs_routine routine = 0; routine < GS_NAMED_COUNT; routine++)
            if (*value_of(line, gs_plain_name(routine)))
                add_line(&report->routine[routine], line);
        for (gs_cpu_routine routine = 0; routine < GS_CPU_ROUTINE_COUNT; routine++)
            if (*value_of(line, gs_cpu_routine_name(routine)))
                add_cpu_line(&report->cpu_routine[routine], line);
        report->call_seconds += strtod(value_of(line, "call_seconds"), NULL);
    }
}

bool gs_is_from_another_rank(const char *start) {
    const gs_ranks *ranks = gs_job_ranks();
    const uint64_t count = count_of(start, "ranks");
    return (ranks->counted ? count == (uint64_t)ranks->count : count > 0) &&
           count_of(start, "rank") != (uint64_t)ranks->rank;
}
