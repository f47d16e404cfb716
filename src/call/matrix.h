/* A matrix in host memory, for code that cuts it into blocks. */
#pragma once

#include "src/call/call.h"

typedef struct {
    char *data;
    int64_t rows, cols, ld, element;
} gs_matrix;

static inline gs_matrix gs_matrix_of(const gs_operand *operand) {
    return (gs_matrix){operand->data, operand->rows, operand->cols, operand->ld, operand->element};
}

static inline char *gs_matrix_at(gs_matrix a, int64_t row, int64_t col) {
    return (char *)((uintptr_t)a.data + (uintptr_t)((row + col * a.ld) * a.element));
}

/* Rows `top` up to `bottom` of columns `left` up to `right`. */
static inline gs_matrix gs_submatrix(gs_matrix a, int64_t top, int64_t bottom, int64_t left, int64_t right) {
    return (gs_matrix){gs_matrix_at(a, top, left), bottom - top, right - left, a.ld, a.element};
}

static inline gs_matrix gs_rows(gs_matrix a, int64_t top, int64_t bottom) {
    return gs_submatrix(a, top, bottom, 0, a.cols);
}

static inline gs_matrix gs_columns(gs_matrix a, int64_t left, int64_t right) {
    return gs_submatrix(a, 0, a.rows, left, right);
}

static inline gs_matrix gs_diagonal_block(gs_matrix a, int64_t from, int64_t to) {
    return gs_submatrix(a, from, to, from, to);
}

/* What `part` of a square has between the blocks on its diagonal that meet at `split`. */
static inline gs_matrix gs_off_diagonal_block(gs_matrix a, gs_part part, int64_t split) {
    return part == GS_LOWER ? gs_submatrix(a, split, a.rows, 0, split)
                            : gs_submatrix(a, 0, split, split, a.cols);
}

static inline double gs_matrix_bytes(gs_matrix a) {
    return (double)a.rows * (double)a.cols * (double)a.element;
}
