#include "bench/square.h"

#include "bench/common.h"

#include <float.h>
#include <math.h>
#include <string.h>

size_t square_bytes(square a) {
    return (size_t)a.n * (size_t)a.n * (a.is_double ? sizeof(double) : sizeof(float));
}

square square_new(int n, bool is_double) {
    square a = {n, is_double, NULL};
    a.data = allocate(square_bytes(a));
    return a;
}

square square_random(int n, bool is_double) {
    square a = square_new(n, is_double);
    for (size_t i = 0; i < (size_t)n * (size_t)n; i++) {
        if (is_double)
            ((double *)a.data)[i] = random_real();
        else
            ((float *)a.data)[i] = (float)random_real();
    }
    return a;
}

void square_multiply(square a, square b, square c) {
    const int n = a.n;
    if (a.is_double)
        dgemm_("N", "N", &n, &n, &n, &(double){1}, a.data, &n, b.data, &n, &(double){0}, c.data, &n, 1, 1);
    else
        sgemm_("N", "N", &n, &n, &n, &(float){1}, a.data, &n, b.data, &n, &(float){0}, c.data, &n, 1, 1);
}

void square_invert(square a) {
    int *pivots = allocate((size_t)a.n * sizeof *pivots);
    int info = 0;
    double wanted = 0;
    dgetrf_(&a.n, &a.n, a.data, &a.n, pivots, &info);
    if (info == 0)
        dgetri_(&a.n, a.data, &a.n, pivots, &wanted, &(int){-1}, &info);
    double *work = allocate((size_t)(wanted + 1) * sizeof *work);
    if (info == 0)
        dgetri_(&a.n, a.data, &a.n, pivots, work, &(int){(int)wanted}, &info);
    if (info != 0) {
        fprintf(stderr, "the inversion ended with info %d\n", info);
        exit(EXIT_FAILURE);
    }
    free(work);
    free(pivots);
}

typedef enum { PLAIN, TRANSPOSED, SYMMETRIC } reading;

/* Returns a x, and frees x. */
static double *times(square a, reading how, double *x) {
    size_t n = (size_t)a.n;
    double *y = memset(allocate(n * sizeof *y), 0, n * sizeof *y);
    for (size_t j = 0; j < n; j++) {
        for (size_t i = how == SYMMETRIC ? j : 0; i < n; i++) {
            double element = a.is_double ? ((double *)a.data)[i + j * n] : ((float *)a.data)[i + j * n];
            if (how != TRANSPOSED)
                y[i] += element * x[j];
            if (how == TRANSPOSED || (how == SYMMETRIC && i != j))
                y[j] += element * x[i];
        }
    }
    free(x);
    return y;
}

/* The same vector each time. */
static double *probe(int n) {
    double *x = allocate((size_t)n * sizeof *x);
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < n; i++)
        x[i] = 2 * erand48(state) - 1;
    return x;
}

/* Frees both. NaN stays NaN, which is not below anything. */
static double relative_distance(double *x, double *y, int n) {
    double difference = 0;
    double size = 0;
    for (int i = 0; i < n; i++) {
        difference += (x[i] - y[i]) * (x[i] - y[i]);
        size += y[i] * y[i];
    }
    free(x);
    free(y);
    return sqrt(difference / size);
}

/* Far above the rounding errors of random sums, and below those of TF32. */
static double product_tolerance(square a) {
    return 4 * sqrt(a.n) * (a.is_double ? DBL_EPSILON : FLT_EPSILON);
}

double product_error(square a, square b, square c) {
    return relative_distance(times(c, PLAIN, probe(a.n)), times(a, PLAIN, times(b, PLAIN, probe(a.n))), a.n) /
           product_tolerance(a);
}

double gram_error(square a, square lower) {
    return relative_distance(times(lower, SYMMETRIC, probe(a.n)),
                             times(a, PLAIN, times(a, TRANSPOSED, probe(a.n))), a.n) /
           product_tolerance(a);
}

static double frobenius_norm(square a) {
    double sum = 0;
    for (size_t i = 0; i < (size_t)a.n * (size_t)a.n; i++)
        sum += ((double *)a.data)[i] * ((double *)a.data)[i];
    return sqrt(sum);
}

double inverse_error(square a, square inverse) {
    double tolerance = 30 * DBL_EPSILON * frobenius_norm(a) * frobenius_norm(inverse);
    return relative_distance(times(inverse, PLAIN, times(a, PLAIN, probe(a.n))), probe(a.n), a.n) / tolerance;
}
