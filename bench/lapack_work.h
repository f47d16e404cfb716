/* The LAPACK calls that bench_lapack times: their input, and checks that use no BLAS. */
#pragma once

#include <stdbool.h>

/* A call reads `a` and `x`, which start as copies of `original` and `b`. */
typedef struct {
    int m, n, info;
    double *original, *a, *b, *x, *values, *more_values, *u, *v;
    double *work;
    int *integers, *more_integers;
    int work_length, integer_length;
    double norm, rcond;
} problem;

typedef struct {
    const char *name;
    int rows_per_column;
    void (*fill)(problem *);
    void (*run)(problem *);
    double (*check)(const problem *); /* below 1 if the answer is right */
} work;

/* Ended by one without a name. */
extern const work works[];

/* NULL if there is none. */
const work *work_named(const char *name);

problem problem_new(const work *w, int n);
void problem_reset(problem *p);
void problem_free(problem *p);
