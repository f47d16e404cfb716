/* Times calls in each of gpushim's modes, on a running GPU and with new inputs every time.
 * Usage: bench_shapes SHAPE...   (see pattern.h)
 * Prints "SHAPE MODE CALLS_ON_GPU MICROSECONDS..." for each series of calls.
 * With GPUSHIM_MODE=cpu it only makes one call of each shape, for GPUSHIM_RECORD to describe. */
#include "bench/common.h"
#include "bench/pattern.h"
#include "shim/include/gpushim.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

enum { CALLS = 20, LEAST_FORCED_CALLS = 2, SHAPES_AT_ONCE = 24 };

/* A forced route learns nothing, so a few calls can stand for all. Both routes get this long to show which is
 * the better, which then gets longer. */
static const double PROBE_SECONDS = 0.004;
static const double BETTER_SECONDS = 0.03;
/* A series ends early once it has lost by this factor; auto's only if it has also taken this long. */
static const double LOST_RATIO = 3;
static const double LEAST_LOST_AUTO_SECONDS = 0.2;
/* After a call, OpenBLAS's threads spin for 2^28 cycles, which slows the copies to the GPU. */
static const double SPIN_SECONDS = 0.14;

typedef struct {
    const char *text;
    shape shape;
    double cpu, gpu; /* seconds for a mean call */
} contest;

static __typeof__(gpushim_set_option) *set_option;
static __typeof__(gpushim_report) *report;
static double last_cpu_call;

static void fail(const char *problem, const char *subject) {
    fprintf(stderr, "bench_shapes: %s%s\n", problem, subject);
    exit(EXIT_FAILURE);
}

/* From the report. Counters or a trace would slow the small calls that the CPU's LAPACK makes. */
static long gpu_calls(const contest *c) {
    static const char field[] = "\"gpu_calls\": ";
    char routine[40];
    snprintf(routine, sizeof routine, "\"%.*s\": {", (int)strcspn(c->text, "-:"), c->text);
    char *json = report(true);
    const char *entry = json ? strstr(json, routine) : NULL;
    const char *count = entry ? strstr(entry, field) : NULL;
    const long calls = count ? strtol(count + strlen(field), NULL, 10) : 0;
    free(json);
    return calls;
}

static double time_call(contest *c) {
    shape_refresh(&c->shape);
    const double start = now();
    c->shape.invoke(&c->shape);
    const double seconds = now() - start;
    if (!shape_succeeded(&c->shape))
        fail("info is not 0 after ", c->text);
    return seconds;
}

/* Makes `least` calls, and more while `budget` lasts and the rival's time is in reach. Prints them, and
 * returns their mean time. */
static double time_series(contest *c, const char *name, int least, double budget, double rival) {
    double seconds[CALLS];
    const long before = gpu_calls(c);
    double total = 0;
    double best = INFINITY;
    int count = 0;
    while (count < least || (count < CALLS && total < budget && best < LOST_RATIO * rival)) {
        seconds[count] = time_call(c);
        best = fmin(best, seconds[count]);
        total += seconds[count++];
    }
    const long on_gpu = gpu_calls(c) - before;
    last_cpu_call = on_gpu < count ? now() : last_cpu_call;
    printf("%s %s %ld", c->text, name, on_gpu);
    for (int i = 0; i < count; i++)
        printf(" %.3f", 1e6 * seconds[i]);
    putchar('\n');
    fflush(stdout);
    return total / count;
}

/* This call pays for what happens only once, such as loading kernels, and counts for no mode. */
static double warm_up(contest *c, const char *mode) {
    set_option("MODE", mode);
    return time_series(c, "warm-up", 1, 0, INFINITY);
}

static double time_forced(contest *c, const char *mode, double budget, double rival) {
    const double first = warm_up(c, mode);
    if (first > LOST_RATIO * rival && first > BETTER_SECONDS) {
        printf("%s %s 0 %.3f\n", c->text, mode, 1e6 * first);
        return first;
    }
    set_option("MODE", mode); /* the first call after this is slower, as it is in auto */
    return time_series(c, mode, LEAST_FORCED_CALLS, budget, rival);
}

static void let_threads_sleep(void) {
    const double seconds = last_cpu_call + SPIN_SECONDS - now();
    if (seconds > 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

/* Auto directly follows the better route, since a host drifts by more than they differ. Only auto learns, so
 * the forced calls tell it nothing. */
static void race(contest *c, const char *better) {
    const double call = time_forced(c, better, BETTER_SECONDS, INFINITY);
    set_option("MODE", "auto");
    time_series(c, "auto", 1, fmax(LEAST_LOST_AUTO_SECONDS, LOST_RATIO * CALLS * call), INFINITY);
}

/* The GPU's calls are kept together, so that the CPU library's threads must seldom be waited for. */
static void time_all(contest *first, const contest *end) {
    let_threads_sleep();
    for (contest *c = first; c < end; c++)
        c->gpu = time_forced(c, "gpu", PROBE_SECONDS, INFINITY);
    for (contest *c = first; c < end; c++) {
        c->cpu = time_forced(c, "cpu", PROBE_SECONDS, c->gpu);
        if (c->cpu <= c->gpu)
            race(c, "cpu");
    }
    for (contest *c = first; c < end; c++) {
        if (c->cpu <= c->gpu)
            continue;
        let_threads_sleep();
        race(c, "gpu");
    }
}

static void measure(char **texts, int count) {
    static contest contests[SHAPES_AT_ONCE];
    for (int i = 0; i < count; i++) {
        contests[i].text = texts[i];
        if (!shape_prepare(&contests[i].shape, texts[i]))
            fail("cannot make a call of ", texts[i]);
    }
    const char *mode = getenv("GPUSHIM_MODE");
    if (mode && strcmp(mode, "cpu") == 0)
        for (int i = 0; i < count; i++)
            warm_up(&contests[i], "cpu");
    else
        time_all(contests, contests + count);
    for (int i = 0; i < count; i++)
        shape_free(&contests[i].shape);
}

int main(int argc, char **argv) {
    report = dlsym(RTLD_DEFAULT, "gpushim_report");
    set_option = dlsym(RTLD_DEFAULT, "gpushim_set_option");
    if (argc < 2 || !set_option || !report) {
        fputs("usage: bench_shapes SHAPE..., with gpushim preloaded\n", stderr);
        return 2;
    }
    for (int i = 1; i < argc; i += SHAPES_AT_ONCE)
        measure(argv + i, argc - i < SHAPES_AT_ONCE ? argc - i : SHAPES_AT_ONCE);
    return EXIT_SUCCESS;
}
