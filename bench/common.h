/* What the benchmark programs share. They call only standard symbols, so a preload decides what runs. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* From -1 to 1, the same in every run, and quick enough for gigabytes. */
static inline double next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(int64_t)*state * 0x1p-63;
}

static inline double random_real(void) {
    static uint64_t state = 1;
    return next_random(&state);
}

static inline void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) {
        fprintf(stderr, "no memory for %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    return memory;
}

static inline int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts `values`. */
static inline double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* More time steadies a median; less lets every part be measured on one card in one sitting. */
static const double SECONDS_OF_CALLS = 0.15;
/* A CPU library's call that takes this long is not repeated: its warm-up would be lost in the noise. */
static const double SECONDS_OF_A_LONG_CALL = 0.5;

/* The median of what `timed_call` returns: of three calls, and as many more as would fit in `budget` at the
 * speed of the fastest. So a stall, such as a wait for CUDA to load a library, does not cut the series short.
 */
static inline double median_call(double (*timed_call)(void *), void *argument, double budget) {
    enum { LEAST = 3, MOST = 1001 };
    double seconds[MOST];
    double fastest = budget;
    int count = 0;
    for (; count < LEAST || (count < MOST && count * fastest < budget); count++) {
        seconds[count] = timed_call(argument);
        fastest = seconds[count] < fastest ? seconds[count] : fastest;
    }
    return median(seconds, count);
}
