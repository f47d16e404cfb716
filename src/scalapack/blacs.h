/* The process grid of one call, reached through the program's own BLACS and ScaLAPACK. */
#pragma once

#include "policy/model.h"

#include <stdint.h>

/* ScaLAPACK's array descriptor, with 32-bit integers. */
typedef struct {
    int32_t type, context, m, n, mb, nb, first_row, first_col, ld;
} gs_descriptor;

/* With 64-bit integers, these are the upper halves of the context and of M. */
static inline bool gs_has_wide_integers(const gs_descriptor *descriptor) {
    return descriptor->n <= 0 && descriptor->nb == 0;
}

typedef struct {
    int32_t context, rows, cols, row, col;
    const void *library; /* any address in the ScaLAPACK that serves the caller */
} gs_grid;

/* Fills in the rest of `grid` from its context and library, without a message. The row is negative for a rank
 * outside it. False if the program lacks a routine that the others here need. */
bool gs_find_grid(gs_grid *grid, gs_precision precision);

/* Ranks are numbered along the rows. */
static inline int gs_grid_ranks(const gs_grid *grid) {
    return grid->rows * grid->cols;
}

static inline int gs_grid_rank(const gs_grid *grid) {
    return grid->row * grid->cols + grid->col;
}

/* How many of the first `n` rows or columns the ranks at `place` hold, as numroc tells. */
int64_t gs_local_count(int64_t n, int64_t block, int place, int first_place, int places);

/* All ranks of the grid must call the following together. */

/* Replaces each of `values`, which must not be negative, by its least over the ranks. */
void gs_grid_minimum(const gs_grid *grid, int32_t *values, int32_t count);

void gs_grid_broadcast(const gs_grid *grid, int root, void *words, int32_t count);

/* A submatrix. Its first row and column count from 1. */
typedef struct {
    void *data;
    int32_t row, col;
    const gs_descriptor *descriptor;
} gs_submatrix;

void gs_grid_redistribute(const gs_grid *grid, gs_precision precision, int32_t m, int32_t n,
                          gs_submatrix from, gs_submatrix to);
