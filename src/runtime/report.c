#include "src/runtime/report.h"

#include "src/runtime/log.h"
#include "src/runtime/ranks.h"
#include "src/runtime/report_text.h"
#include "src/runtime/tally.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Calls that ran on the GPU are those with the reason GS_OK. */
typedef struct {
    _Atomic uint64_t calls[GS_REASON_COUNT];
    _Atomic uint64_t cpu_nanoseconds, gpu_nanoseconds;
    _Atomic uint64_t bytes_up, bytes_down, cache_hits;
} counters;

typedef struct {
    const char *_Atomic name; /* NULL until it has started */
    atomic_int ordinal;
    _Atomic uint64_t calls;
} gpu_counters;

/* On the CPU library, and on our threads. */
typedef struct {
    _Atomic uint64_t calls[2], nanoseconds[2];
} cpu_counters;

static counters routines[GS_NAMED_COUNT];
static cpu_counters cpu_routines[GS_CPU_ROUTINE_COUNT];
static _Atomic int64_t call_nanoseconds;
static gpu_counters gpus[GS_MOST_GPUS];
static atomic_bool owed;

void gs_report_begin(void) {
    owed = true;
}

void gs_report_count(gs_routine routine, const gs_outcome *outcome) {
    counters *count = &routines[routine];
    if (!owed)
        owed = true;
    count->calls[outcome->reason]++;
    if (outcome->reason == GS_OK)
        count->gpu_nanoseconds += (uint64_t)(outcome->seconds * 1e9);
    if (outcome->bytes_up + outcome->bytes_down > 0) {
        count->cache_hits += (uint64_t)outcome->cache_hits;
        count->bytes_up += outcome->bytes_up;
        count->bytes_down += outcome->bytes_down;
    }
}

void gs_report_add_cpu_time(gs_routine routine, double seconds) {
    routines[routine].cpu_nanoseconds += (uint64_t)(seconds * 1e9);
}

void gs_report_count_cpu_routine(gs_cpu_routine routine, bool threads, int64_t nanoseconds) {
    if (!owed)
        owed = true;
    cpu_routines[routine].calls[threads]++;
    cpu_routines[routine].nanoseconds[threads] += (uint64_t)nanoseconds;
}

void gs_report_add_call_time(int64_t nanoseconds) {
    call_nanoseconds += nanoseconds;
}

void gs_report_add_gpu(int index, int ordinal, const char *name) {
    gpus[index].ordinal = ordinal;
    gpus[index].name = name;
}

void gs_report_count_gpu_call(int index) {
    gpus[index].calls++;
}

void gs_report_reset(void) {
    if (owed) {
        memset(routines, 0, sizeof routines);
        memset(cpu_routines, 0, sizeof cpu_routines);
    }
    gs_tallies_reset();
    call_nanoseconds = 0;
    memset(gpus, 0, sizeof gpus);
    owed = false;
}

gs_totals gs_report_totals(gs_routine routine) {
    const counters *count = &routines[routine];
    gs_totals totals = {
        .gpu_calls = count->calls[GS_OK],
        .cpu_seconds = 1e-9 * (double)count->cpu_nanoseconds,
        .gpu_seconds = 1e-9 * (double)count->gpu_nanoseconds,
        .bytes_up = count->bytes_up,
        .bytes_down = count->bytes_down,
        .cache_hits = count->cache_hits,
    };
    for (int reason = GS_OK + 1; reason < GS_REASON_COUNT; reason++)
        totals.cpu_calls += totals.reasons[reason] = count->calls[reason];
    if (!gs_is_driver(routine))
        gs_tally_add_to(&totals, routine);
    return totals;
}

/* Ranks that were given one path must not replace each other's report. One that finds another's there adds
 * its number to the path. */
static bool write_as_rank(const char *path, const char *text) {
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file < 0)
        return gs_write_text(path, text);
    flock(file, LOCK_EX);
    char start[128] = "";
    char *own = NULL;
    bool written = pread(file, start, sizeof start - 1, 0) > 0 && gs_is_from_another_rank(start)
                       ? asprintf(&own, "%s.%d", path, gs_job_ranks()->rank) > 0 && gs_write_text(own, text)
                       : gs_write_text(path, text);
    free(own);
    close(file);
    return written;
}

/* All ranks may write to a stream, and to the program's own output. */
static bool deliver(const char *path, const char *text) {
    struct stat status;
    const bool is_own_file =
        path && gs_shared_descriptor(path) < 0 && (stat(path, &status) != 0 || S_ISREG(status.st_mode));
    return is_own_file && gs_job_ranks()->count > 1 ? write_as_rank(path, text) : gs_write_text(path, text);
}

char *gs_report_text(bool as_json) {
    gs_report *report = calloc(1, sizeof *report);
    if (!report)
        return NULL;
    report->processes = 1;
    for (const gpu_counters *gpu = gpus; gpu < gpus + GS_MOST_GPUS; gpu++)
        if (gpu->name)
            report->gpus[report->gpu_count++] = (gs_gpu_totals){gpu->ordinal, gpu->name, gpu->calls};
    report->gpu = report->gpu_count > 0 ? report->gpus[0].name : NULL;
    for (gs_routine routine = 0; routine < GS_NAMED_COUNT; routine++)
        report->routine[routine] = gs_report_totals(routine);
    for (gs_cpu_routine routine = 0; routine < GS_CPU_ROUTINE_COUNT; routine++) {
        const cpu_counters *count = &cpu_routines[routine];
        report->cpu_routine[routine] =
            (gs_cpu_totals){count->calls[false], count->calls[true], 1e-9 * (double)count->nanoseconds[false],
                            1e-9 * (double)count->nanoseconds[true]};
    }
    report->call_seconds = 1e-9 * (double)call_nanoseconds;
    char *text = gs_format_report(report, as_json);
    free(report);
    return text;
}

void gs_report_write(void) {
    if (!owed || !gs_options.report.wanted)
        return;
    char *path = gs_destination_path(&gs_options.report);
    char *text = gs_report_text(path != NULL);
    if (text && !deliver(path, text) && path) {
        gs_log(GS_LOG_WARN, "cannot write GPUSHIM_REPORT %s: %m; the report follows on stderr", path);
        gs_write_text(NULL, text);
    }
    free(text);
    free(path);
}
