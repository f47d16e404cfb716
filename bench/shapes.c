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

/* A forced route learns nothing, so its series ends early once it has taken this long, or has lost by this
 * factor. */
static const double ENOUGH_SECONDS = 0.015;
static const double LOST_RATIO = 3;
/* Auto's series ends early only if it has lost by that factor and taken this long. */
static const double MOST_AUTO_SECONDS = 0.2;
/* After a call, OpenBLAS's threads spin for 2^28 cycles, which slows the copies to the GPU. */
static const double SPIN_SECONDS = 0.11;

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

static double time_forced(contest *c, const char *mode, double rival) {
    const double first = warm_up(c, mode);
    if (first > LOST_RATIO * rival && first > ENOUGH_SECONDS) {
        printf("%s %s 0 %.3f\n", c->text, mode, 1e6 * first);
        return first;
    }
    set_option("MODE", mode); /* the first call after this is slower, as it is in auto */
    return time_series(c, mode, LEAST_FORCED_CALLS, ENOUGH_SECONDS, rival);
}

static void let_threads_sleep(void) {
    const double seconds = last_cpu_call + SPIN_SECONDS - now();
    if (seconds > 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

/* Auto starts as the better route did. Only auto learns, so the forced calls tell it nothing. */
static void time_auto(contest *c) {
    if (c->gpu < c->cpu) {
        let_threads_sleep();
        warm_up(c, "gpu");
    } else if (CALLS * c->cpu < ENOUGH_SECONDS) {
        time_forced(c, "cpu", c->gpu); /* again, since a host drifts by more than short calls differ */
    } else {
        warm_up(c, "cpu");
    }
    set_option("MODE", "auto");
    time_series(c, "auto", 1, fmax(MOST_AUTO_SECONDS, LOST_RATIO * CALLS * fmin(c->cpu, c->gpu)), INFINITY);
}

/* The GPU has all its turns first, while the CPU library's threads sleep. */
static void time_all(contest *first, const contest *end) {
    let_threads_sleep();
    for (contest *c = first; c < end; c++)
        c->gpu = time_forced(c, "gpu", INFINITY);
    for (contest *c = first; c < end; c++)
        c->cpu = time_forced(c, "cpu", c->gpu);
    for (contest *c = first; c < end; c++)
        time_auto(c);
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
