/* Times calls on request, so that two builds of gpushim, each in a process of its own, can take turns.
 * Reads lines from stdin, and answers each with one line:
 *   WORK N THREADS   makes the operands and warms up
 *   time SECONDS     calls for about so long, and prints the milliseconds of one call
 *   check            ends the program if the last result is wrong, and frees the operands */
#include "bench/routines.h" /* first, since lapack_work.h takes a name that this one uses */

#include "bench/common.h"
#include "bench/lapack_work.h"
#include "bench/square.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

enum { MOST_THREADS = 64, MOST_CALLS = 4096, SMALL_CALLS_AT_ONCE = 10000 };

/* The operands of one thread. */
typedef struct {
    square a, b, c;
    const work *routine;
    problem lapack;
    int calls;
} operands;

typedef struct {
    const char *name;
    void (*prepare)(operands *, int n);
    double (*call)(operands *);        /* returns its seconds */
    double (*check)(const operands *); /* below 1 if the result is right */
    const char *cache;                 /* the value of that option */
    int warm_ups;
} method;

static void prepare_product(operands *o, int n) {
    *o = (operands){square_random(n, true), square_random(n, true), .c = square_new(n, true)};
}

static double multiply(operands *o) {
    const double start = now();
    square_multiply(o->a, o->b, o->c);
    return now() - start;
}

static double multiply_often(operands *o) {
    const double start = now();
    for (int i = 0; i < SMALL_CALLS_AT_ONCE; i++)
        square_multiply(o->a, o->b, o->c);
    return (now() - start) / SMALL_CALLS_AT_ONCE;
}

static double check_product(const operands *o) {
    return product_error(o->a, o->b, o->c);
}

static double invert(operands *o) {
    memcpy(o->c.data, o->a.data, square_bytes(o->a));
    const double start = now();
    square_invert(o->c);
    return now() - start;
}

static double check_inverse(const operands *o) {
    return inverse_error(o->a, o->c);
}

/* The vectors are the first columns of `b` and `c`. */
static void prepare_sgemv(operands *o, int n) {
    *o = (operands){square_random(n, false), square_new(n, false), .c = square_new(n, false)};
    for (int i = 0; i < n; i++)
        ((float *)o->b.data)[i] = (float)random_real();
}

static double repeat_sgemv(operands *o) {
    const int one = 1;
    const int n = o->a.n;
    ((float *)o->b.data)[o->calls % n] = (float)random_real();
    const double start = now();
    sgemv_("N", &n, &n, &(float){1}, o->a.data, &n, o->b.data, &one, &(float){0}, o->c.data, &one, 1);
    return now() - start;
}

static double check_sgemv(const operands *o) {
    const size_t n = (size_t)o->a.n;
    double error = 0;
    for (size_t i = 0; i < n; i += 509) {
        double sum = 0;
        for (size_t j = 0; j < n; j++)
            sum += ((float *)o->a.data)[i + j * n] * (double)((float *)o->b.data)[j];
        error += fabs(sum - ((float *)o->c.data)[i]);
    }
    return error / 1e-2;
}

static double call_lapack(operands *o) {
    problem_reset(&o->lapack);
    const double start = now();
    o->routine->run(&o->lapack);
    return now() - start;
}

static double check_lapack(const operands *o) {
    return o->lapack.info == 0 ? o->routine->check(&o->lapack) : NAN;
}

/* For every work of lapack_work.h, which makes the operands. */
static const method any_of_lapack = {"", NULL, call_lapack, check_lapack, "off", 2};

static const method methods[] = {
    {"dgemm", prepare_product, multiply, check_product, "off", 2},
    {"small-dgemm", prepare_product, multiply_often, check_product, "off", 2},
    {"dgetrf+dgetri", prepare_product, invert, check_inverse, "off", 2},
    {"sgemv", prepare_sgemv, repeat_sgemv, check_sgemv, "auto", 40},
};

static const method *how;
static operands of_thread[MOST_THREADS];
static int threads;
static double deadline;

static void require(bool condition, const char *otherwise) {
    if (!condition) {
        fprintf(stderr, "bench_turns: %s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static double median_of_calls(operands *o) {
    double seconds[MOST_CALLS];
    o->calls = 0;
    do {
        seconds[o->calls] = how->call(o);
    } while (++o->calls < MOST_CALLS && now() < deadline);
    return median(seconds, o->calls);
}

static void *keep_calling(void *o) {
    median_of_calls(o);
    return NULL;
}

/* With several threads, it is the whole time over the number of calls. */
static double time_calls(double seconds) {
    const double start = now();
    deadline = start + seconds;
    if (threads == 1)
        return median_of_calls(of_thread);
    pthread_t ids[MOST_THREADS];
    const int count = threads;
    int calls = 0;
    for (int i = 0; i < count; i++)
        require(pthread_create(&ids[i], NULL, keep_calling, &of_thread[i]) == 0, "a thread did not start");
    for (int i = 0; i < count; i++) {
        pthread_join(ids[i], NULL);
        calls += of_thread[i].calls;
    }
    return (now() - start) / calls;
}

static void prepare(const char *name, int n) {
    int (*set_option)(const char *, const char *) = dlsym(RTLD_DEFAULT, "gpushim_set_option");
    const work *routine = work_named(name);
    how = routine ? &any_of_lapack : NULL;
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        how = strcmp(methods[i].name, name) == 0 ? &methods[i] : how;
    require(how && n > 0 && threads > 0 && threads <= MOST_THREADS, "there is no such work");
    require(set_option && set_option("cache", how->cache) == 0, "gpushim is not preloaded");
    for (int i = 0; i < threads; i++) {
        if (routine)
            of_thread[i] = (operands){.routine = routine, .lapack = problem_new(routine, n)};
        else
            how->prepare(&of_thread[i], n);
    }
    for (int i = 0; i < how->warm_ups; i++)
        time_calls(0);
}

static void check_and_free(void) {
    for (operands *o = of_thread; o < of_thread + threads; o++) {
        require(how->check(o) < 1, "a result is wrong");
        free(o->a.data);
        free(o->b.data);
        free(o->c.data);
        problem_free(&o->lapack);
    }
    how = NULL;
}

int main(void) {
    for (char line[80]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        char *rest = line;
        const char *word = strsep(&rest, " \n");
        double seconds = 0;
        require(rest != NULL, "a line is cut short");
        if (how && strcmp(word, "time") == 0)
            seconds = time_calls(strtod(rest, NULL));
        else if (how && strcmp(word, "check") == 0)
            check_and_free();
        else {
            const int n = (int)strtol(rest, &rest, 10);
            threads = (int)strtol(rest, NULL, 10);
            prepare(word, n);
        }
        printf("%.9g\n", 1e3 * seconds);
    }
    return EXIT_SUCCESS;
}
