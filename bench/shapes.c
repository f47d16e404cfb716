/* Times calls in each of gpushim's modes, on a running GPU and with new inputs every time.
 * Usage: bench_shapes SHAPE...   (see pattern.h)
 * Prints "SHAPE MODE CALL..." for each series of calls. A call is its route, c or g, and its microseconds.
 * With GPUSHIM_MODE=cpu it only makes one call of each shape, for GPUSHIM_RECORD to describe. */
#include "bench/common.h"
#include "bench/pattern.h"
#include "shim/include/gpushim.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

enum { CALLS = 20, LEAST_FORCED_CALLS = 3 };

/* A forced route learns nothing, so its series ends early once it has taken this long, or has lost by this
 * factor. */
static const double ENOUGH_SECONDS = 0.025;
static const double LOST_RATIO = 3;
/* After a call, OpenBLAS's threads spin for 2^28 cycles, which slows the copies to the GPU. */
static const double SPIN_SECONDS = 0.11;

typedef struct {
    const char *text;
    shape shape;
    double cpu, gpu; /* seconds for a mean call */
} contest;

static __typeof__(gpushim_set_option) *set_option;
static __typeof__(gpushim_get_counters) *get_counters;
static double last_cpu_call;

static void fail(const char *problem, const char *subject) {
    fprintf(stderr, "bench_shapes: %s%s\n", problem, subject);
    exit(EXIT_FAILURE);
}

static uint64_t gpu_calls(const contest *c) {
    char routine[32];
    snprintf(routine, sizeof routine, "%.*s", (int)strcspn(c->text, "-:"), c->text);
    gpushim_counters counters;
    if (get_counters(routine, &counters) != 0)
        fail("there are no counters for ", routine);
    return counters.gpu_calls;
}

static double time_call(contest *c, bool *on_gpu) {
    const uint64_t before = gpu_calls(c);
    shape_refresh(&c->shape);
    const double start = now();
    c->shape.invoke(&c->shape);
    const double end = now();
    if (!shape_succeeded(&c->shape))
        fail("info is not 0 after ", c->text);
    *on_gpu = gpu_calls(c) > before;
    last_cpu_call = *on_gpu ? last_cpu_call : end;
    return end - start;
}

/* Makes from `least` to `most` calls and prints them. Returns their mean time. */
static double time_series(contest *c, const char *name, int least, int most, double rival) {
    double seconds[CALLS];
    bool on_gpu[CALLS];
    double total = 0;
    double best = 0;
    int count = 0;
    while (count < least || (count < most && total < ENOUGH_SECONDS && best < LOST_RATIO * rival)) {
        seconds[count] = time_call(c, &on_gpu[count]);
        best = count == 0 ? seconds[0] : fmin(best, seconds[count]);
        total += seconds[count++];
    }
    printf("%s %s", c->text, name);
    for (int i = 0; i < count; i++)
        printf(" %c%.3f", on_gpu[i] ? 'g' : 'c', 1e6 * seconds[i]);
    putchar('\n');
    fflush(stdout);
    return total / count;
}

/* This call pays for what happens only once, such as loading kernels, and counts for no mode. */
static double warm_up(contest *c, const char *mode) {
    set_option("MODE", mode);
    return time_series(c, "warm-up", 1, 1, INFINITY);
}

static double time_forced(contest *c, const char *mode, double rival) {
    const double first = warm_up(c, mode);
    const bool has_lost = first > LOST_RATIO * rival && first > ENOUGH_SECONDS;
    set_option("MODE", mode); /* the first call after this is slower, as it is in auto */
    return time_series(c, mode, has_lost ? 1 : LEAST_FORCED_CALLS, CALLS, rival);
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
    time_series(c, "auto", CALLS, CALLS, INFINITY);
}

/* The GPU has all its turns first, while the CPU library's threads sleep. */
static void time_all(contest *first, const contest *end) {
    for (contest *c = first; c < end; c++)
        c->gpu = time_forced(c, "gpu", INFINITY);
    for (contest *c = first; c < end; c++)
        c->cpu = time_forced(c, "cpu", c->gpu);
    for (contest *c = first; c < end; c++)
        time_auto(c);
}

int main(int argc, char **argv) {
    get_counters = dlsym(RTLD_DEFAULT, "gpushim_get_counters");
    set_option = dlsym(RTLD_DEFAULT, "gpushim_set_option");
    if (argc < 2 || !set_option || !get_counters) {
        fputs("usage: bench_shapes SHAPE..., with gpushim preloaded\n", stderr);
        return 2;
    }
    const int count = argc - 1;
    contest *contests = allocate((size_t)count * sizeof *contests);
    for (int i = 0; i < count; i++) {
        contests[i].text = argv[i + 1];
        if (!shape_prepare(&contests[i].shape, contests[i].text))
            fail("cannot make a call of ", contests[i].text);
    }
    const char *mode = getenv("GPUSHIM_MODE");
    if (mode && strcmp(mode, "cpu") == 0)
        for (int i = 0; i < count; i++)
            warm_up(&contests[i], "cpu");
    else
        time_all(contests, contests + count);
    for (int i = 0; i < count; i++)
        shape_free(&contests[i].shape);
    free(contests);
    return EXIT_SUCCESS;
}
