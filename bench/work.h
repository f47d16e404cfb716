/* A level 3 call with alpha = 1 and beta = 0, read from NAME[-OPTIONS]:SIZES. Options and sizes are in the
 * routine's own order; the last size is repeated and the options default to L and N. For example:
 * dgemm:200000x512x512, zherk-UC:1024x9000, dtrsm-RUT:4096. */
#pragma once

#include "bench/dense.h"
#include "src/call/routine.h"

typedef enum { GEMM, SYMM, RANK_K, RANK_2K, TRMM, TRSM } kind;

typedef struct {
    gs_routine id;
    const char *routine;
    kind kind;
    char side, uplo, trans, transb, diag;
    int m, n, k;
    dense a, b, c; /* trmm and trsm work on `c`, which must first be a copy of `b` */
} work;

/* Sets everything but the operands' data. False if it cannot be read. */
bool work_parse(work *w, const char *name, const char *sizes);

/* 1, in the work's precision. */
const void *work_alpha(const work *w);

/* Random inputs, and room for the result. */
void work_allocate(work *w);
void work_free(work *w);

/* The relative error that work_error() counts as 1. */
double work_tolerance(const work *w);

/* Probes the result with a random vector, and gives the error in units that are below 1 if it is right. */
double work_error(const work *w);
