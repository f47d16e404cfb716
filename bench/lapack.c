/* Times LAPACK calls on data from malloc, and checks the answers.
 * Usage: bench_lapack median|baseline WORK:N...   Prints "WORK N MILLISECONDS" for each. "median" is of three
 * calls or more, after a warm-up call. "baseline" is for CPU libraries: it warms up at a small size, and a
 * long first call is the only one.
 *        bench_lapack check WORK:N...   Makes pairs of calls with gpushim's check off and on. Prints "WORK N"
 * and then in milliseconds: the median without it, the median difference, and the standard error of that. */
#include "bench/common.h"
#include "bench/lapack_work.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

enum { WARM_UP_SIZE = 256, LEAST_PAIRS = 9, MOST_PAIRS = 301 };

static const double SECONDS_OF_PAIRS = 6;

static double time_once(const work *w, problem *p) {
    problem_reset(p);
    double start = now();
    w->run(p);
    return now() - start;
}

/* Ends the program if the last answer is wrong. */
static void check_and_free(const work *w, problem *p) {
    double error = w->check(p);
    if (p->info != 0 || !(error < 1)) {
        fprintf(stderr, "%s at n = %d is wrong: info is %d, and its error is %g times the limit\n", w->name,
                p->n, p->info, error);
        exit(EXIT_FAILURE);
    }
    problem_free(p);
}

typedef struct {
    const work *w;
    problem p;
} job;

static double time_job(void *argument) {
    job *j = argument;
    return time_once(j->w, &j->p);
}

/* The first call is a warm-up, unless it takes `long_enough` seconds. */
static double measure(const work *w, int n, double long_enough) {
    job j = {w, problem_new(w, n)};
    const double first = time_job(&j);
    const double seconds = first >= long_enough ? first : median_call(time_job, &j, SECONDS_OF_CALLS);
    check_and_free(w, &j.p);
    return seconds;
}

static double time_with_check(const work *w, problem *p, bool on) {
    int (*set_option)(const char *, const char *) = dlsym(RTLD_DEFAULT, "gpushim_set_option");
    if (!set_option || set_option("check", on ? "on" : "off") != 0) {
        fputs("bench_lapack check needs gpushim preloaded\n", stderr);
        exit(EXIT_FAILURE);
    }
    return time_once(w, p);
}

/* The two take turns in coming first. A median's standard error is 0.93 interquartile ranges over root n. */
static void measure_check(const work *w, int n) {
    problem p = problem_new(w, n);
    double without[MOST_PAIRS];
    double added[MOST_PAIRS];
    int pairs = 0;
    for (int i = 0; i < 2; i++)
        time_with_check(w, &p, true);
    for (const double end = now() + SECONDS_OF_PAIRS;
         pairs < MOST_PAIRS && (pairs < LEAST_PAIRS || now() < end); pairs++) {
        double seconds[2];
        for (int turn = pairs; turn < pairs + 2; turn++)
            seconds[turn % 2] = time_with_check(w, &p, turn % 2);
        without[pairs] = seconds[0];
        added[pairs] = seconds[1] - seconds[0];
    }
    check_and_free(w, &p);
    const double middle = median(added, pairs);
    printf("%s %d %.4f %.4f %.4f\n", w->name, n, 1e3 * median(without, pairs), 1e3 * middle,
           1e3 * 0.93 * (added[3 * pairs / 4] - added[pairs / 4]) / sqrt(pairs));
}

static int usage(void) {
    fputs("usage: bench_lapack median|baseline|check WORK:N..., with", stderr);
    for (const work *w = works; w->name; w++)
        fprintf(stderr, " %s", w->name);
    fputc('\n', stderr);
    return 2;
}

int main(int argc, char **argv) {
    const bool is_baseline = argc > 2 && strcmp(argv[1], "baseline") == 0;
    const bool paired = argc > 2 && strcmp(argv[1], "check") == 0;
    if (argc < 3 || !(is_baseline || paired || strcmp(argv[1], "median") == 0))
        return usage();
    for (int i = 2; i < argc; i++) {
        char *size = argv[i];
        const char *name = strsep(&size, ":");
        const work *w = work_named(name);
        int n = size ? (int)strtol(size, NULL, 10) : 0;
        if (!w || n < 2)
            return usage();
        if (is_baseline)
            measure(w, n < WARM_UP_SIZE ? n : WARM_UP_SIZE, 0);
        if (paired)
            measure_check(w, n);
        else
            printf("%s %d %.4f\n", w->name, n,
                   1e3 * measure(w, n, is_baseline ? SECONDS_OF_A_LONG_CALL : INFINITY));
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
