/* Matrix algebra by the CPU library, and matrices that are hard for LAPACK. Results are the caller's to free.
 */
#pragma once

#include "tests/support/blas.h"

static inline int least(int a, int b) {
    return a < b ? a : b;
}

static inline int most(int a, int b) {
    return a > b ? a : b;
}

char real_precision(char precision);

/* Zeros, with a spare column that `bytes` includes: OpenBLAS's complex gemv reads one stride past a row. All
 * results below are such. */
matrix roomy(char precision, int64_t rows, int64_t cols, int64_t ld);
matrix zeros(char precision, int64_t rows, int64_t cols);
matrix identity(char precision, int64_t n);

/* Copies the triangle 'U' or 'L', or all for 'A'. */
void copy_part(char part, const matrix *from, const matrix *to);

/* That part of `a`, with zeros elsewhere. */
matrix part_of(char part, const matrix *a);

/* The Hermitian matrix of which `a` holds a triangle. */
matrix hermitian_from(char part, const matrix *a);

/* The same without conjugation. */
matrix symmetric_from(char part, const matrix *a);

/* op(a) op(b), with `ops` such as "CN". */
matrix times(const char *ops, const matrix *a, const matrix *b);

/* Multiplies the stored elements. */
void rescale(const matrix *a, double factor);
void rescale_columns(const matrix *a, const matrix *factors);

/* 1-norms of `a`, of a - b, and of op(a) op(b) - c. The last overwrites c. */
double norm(const matrix *a);
double distance(const matrix *a, const matrix *b);
double product_distance(const char *ops, const matrix *a, const matrix *b, const matrix *c);

/* GRADED has condition 1e14 in double precision and 1e6 in single; RANK_DEFICIENT has half the full rank. */
typedef enum { RANDOM, GRADED, RANK_DEFICIENT, CLUSTERED, SMOOTH_KERNEL, ROUGH_KERNEL } matrix_kind;

matrix general_sample(matrix_kind kind, char precision, int m, int n);

/* Its singular values fall from 1 in even ratios. If it is Hermitian, it is positive definite. */
matrix conditioned_sample(char precision, int m, int n, double condition, bool is_hermitian);

/* Hermitian, and with no negative eigenvalue but by rounding. */
matrix definite_sample(matrix_kind kind, char precision, int n);
