/* Square matrices over a grid of all the ranks, and their products with a vector, made without any BLAS. */
#pragma once

#include <complex.h>
#include <stdbool.h>

/* One side of the layout that all the matrices share. */
typedef struct {
    int places, place; /* ranks along it, and this one */
    int count;         /* of this rank's rows or columns */
    int *global;       /* the number of each in the whole matrix */
} side;

typedef struct {
    int n, block, context, descriptor[9];
    side rows, cols;
    int parts; /* doubles in an element */
} grid;

/* As square as the number of ranks allows. */
grid make_grid(int n, int block, bool is_complex);

/* The clock, once all ranks have come. */
double clock_of_all(const grid *g);

double *new_local_array(const grid *g);
void copy_local_array(const grid *g, const double *from, double *to);

/* Random from -1 to 1, and the same on any grid. */
void fill_general(const grid *g, double *a, int seed);
/* The same, with `shift` added to the diagonal. */
void fill_hermitian(const grid *g, double *a, double shift);

/* Vectors are whole on every rank. The functions below free those that they are given. */
typedef double complex *vector;

/* The same random one each time. */
vector probe(const grid *g);

typedef enum { WHOLE, UPPER, LOWER, UNIT_LOWER } part;

vector times(const grid *g, const double *a, part used, vector x);
vector adjoint_times(const grid *g, const double *a, part used, vector x);
vector interchanged(const grid *g, vector x, const int *pivots);

/* NaN stays NaN. */
double relative_distance(const grid *g, vector x, vector y);
