/* What the host and our kernels exchange. Precision is data, so each kernel exists once. */
#pragma once

#include "src/device/complex.h"

#include <stdint.h>

// clang-format off
#define GS_KERNELS(X) \
    X(GS_MEASURE_COLUMNS, measure_columns) X(GS_FILL, fill) X(GS_GATHER, gather) \
    X(GS_CONJUGATE, conjugate) X(GS_REFLECT, reflect) X(GS_MAKE_DIAGONAL_REAL, make_diagonal_real) \
    X(GS_RESCALE, rescale) X(GS_MULTIPLY_BAND, multiply_band) \
    X(GS_MULTIPLY_PROBES, multiply_probes) X(GS_ADD_SLICES, add_slices) \
    X(GS_GRAM_OF_PANELS, gram_of_panels) X(GS_FORM_T_OF_PANELS, form_t_of_panels) X(GS_APPLY_PANEL, apply_panel) \
    X(GS_BEGIN_ITEMS, begin_items) X(GS_END_FACTORS, end_factors) X(GS_END_INVERSES, end_inverses) \
    X(GS_FACTOR_LDL_PANEL, factor_ldl_panel) X(GS_UNPACK_LDL, unpack_ldl) X(GS_MIX_ROWS, mix_rows) \
    X(GS_MEASURE_UPDATES, measure_updates) X(GS_CHOOSE_COLUMNS, choose_columns) X(GS_MEASURE_TAILS, measure_tails) \
    X(GS_SOLVE_SYLVESTER_WAVE, solve_sylvester_wave) X(GS_FACTOR_SIGNED_PANEL, factor_signed_panel)
// clang-format on
#define GS_KERNEL_ID(id, name) id,
typedef enum { GS_KERNELS(GS_KERNEL_ID) GS_KERNEL_COUNT } gs_kernel;

enum {
    GS_KERNEL_THREADS = 256, /* in a block, which works on one column, square or item at a time */
    GS_SQUARE_SIDE = 32,
};

/* The first argument of every kernel. Most have a second, which is one of the structures below. */
typedef struct {
    void *data;
    int64_t rows, cols, ld;
    int32_t is_double;
    int32_t components; /* 2 if complex */
} gs_kernel_matrix;

/* The elements whose column minus row is at least `lowest` and at most `highest`. */
typedef struct {
    int64_t lowest, highest;
} gs_diagonals;

/* Of the magnitudes of a column's real and imaginary parts. NaN counts as infinity. */
typedef struct {
    double whole, upper, diagonal; /* the largest; `upper` includes the diagonal */
    double sum;
} gs_column_sizes;

typedef struct {
    gs_diagonals part;
    gs_column_sizes *sizes;
} gs_measuring;

typedef struct {
    gs_diagonals part;
    double diagonal; /* other elements become zero */
} gs_filling;

typedef struct {
    const void *from;
    const int64_t *order;
    int32_t by_rows;
} gs_gathering;

/* Element (i, j) of the part becomes element (j, i) of `from`. */
typedef struct {
    gs_diagonals part;
    const void *from;
    int64_t from_ld;
    int32_t conjugate;
} gs_reflection;

/* Every part is multiplied by `factor`. Before that, off the diagonal, one below `least` becomes zero; and if
 * there is `noise`, it moves at random by up to that or by one rounding, whichever is more. */
typedef struct {
    double factor, least, noise;
} gs_rescaling;

/* y = alpha (the band's rows, its columns, or both) x + beta y. With both, the band is one half of a
 * Hermitian matrix: its diagonal counts once, and is real. */
typedef struct {
    const void *x;
    void *y;
    int64_t x_length, y_length;
    int64_t above; /* diagonals above the main one */
    double alpha[2], beta[2];
    int32_t by_rows, by_columns, conjugate_columns;
} gs_band_product;

enum {
    GS_PROBE_REALS = 4,  /* four real vectors or two complex ones. With fewer, more errors hide by chance */
    GS_PROBE_LINES = 32, /* the most lines of a product in one block */
    /* Reflectors, or half as many complex ones. A wider panel makes fewer steps, and more work for its T. */
    GS_PANEL_LINES = 64,
    GS_PANEL_ELEMENTS = GS_PANEL_LINES * GS_PANEL_LINES,
    GS_PANEL_PRODUCTS = GS_PANEL_LINES * GS_PROBE_REALS,
    GS_PANEL_SLAB = 128, /* the rows that a block takes at a time */
};

/* One row of the vectors along which results are checked. In a product, it also describes the line of the
 * matrix that gave it: the magnitudes and squares of its parts added up, and its element on the diagonal. */
typedef struct __attribute__((aligned(16))) {
    double value[GS_PROBE_REALS];
    double sum, squares, diagonal[2];
} gs_probe;

/* y = op(matrix) x. A line is a row of op(matrix), and its terms are split into `slices`, each with a y of
 * its own, one after the other. Every field of a row is the sum over its slices: only one has the diagonal.
 * Term i takes row order[i] of x, if there is an order. */
typedef struct {
    const gs_probe *x; /* NULL for the random probes */
    const int64_t *order;
    gs_probe *y;
    int64_t slices;
    int32_t lines_in_block; /* a power of two */
    int32_t turned, conjugate;
    int32_t before_diagonal, after_diagonal, unit_diagonal; /* which terms of a line count */
} gs_probe_product;

/* The first of `count` slices becomes the sum of all. */
typedef struct {
    double *data;
    int64_t length, count;
} gs_slices;

/* The kernel's matrix holds reflectors. Each of `count` panels has a square: first the products of its lines,
 * in `slices` as above, and then its T or the adjoint of that. */
typedef struct {
    double *squares;
    int64_t count, slices;
    const void *tau;
    gs_probe *reflectors; /* gets the squares of each, and its tau as the diagonal */
    int32_t adjoint;
} gs_panels;

/* From `first_row` on: to = (panel `applied`) from. Then each block leaves its share of the products of panel
 * `next` with that, for the next step. Either panel may be -1, for none. */
typedef struct {
    const double *squares;
    const gs_probe *from; /* NULL for the random probes */
    gs_probe *to;
    int64_t first_row, applied, next;
    const double *earlier_products;
    double *products;
    int32_t earlier_blocks;
} gs_panel_step;

/* Of a further matrix in the kernel's precision. */
typedef struct {
    void *data;
    int64_t ld;
} gs_place_of_matrix;

enum {
    GS_LDL_PANEL = 32,                 /* a wider one leaves less to gemm, and more to a single block */
    GS_LDL_COLUMNS = GS_LDL_PANEL + 1, /* a pair may end beyond it */
    GS_OPENS_PAIR = -1,
};

/* Factors the panel that begins at column `first`, or one later if a pair took that. What lies beyond the
 * panel is then to lose L W*. Both are as high as the matrix, and start as zeros. A row's partner is the one
 * that it changed places with in its step; or GS_OPENS_PAIR for the first row of a pivot of order two. */
typedef struct {
    gs_place_of_matrix l, w;
    int64_t *partners;
    int64_t first;
    int32_t hermitian;
    int32_t prefers_last; /* of equal candidates */
} gs_ldl_panel;

/* Makes LAPACK's factors a plain unit triangle. `d` gets each element of D's diagonal, and the one below. */
typedef struct {
    const int64_t *partners;
    gs_complex *d;
} gs_ldl_unpacking;

/* The largest term that was subtracted from each pivot, or from the element off a pair's diagonal. The
 * kernel's matrix is L, and `upper` is D L*. */
typedef struct {
    gs_place_of_matrix upper;
    const int64_t *partners;
    double *largest;
} gs_update_measuring;

/* A row of a matrix with blocks of order one and two on its diagonal. The partner is the other row of its
 * block, or itself. */
typedef struct {
    gs_complex own, other;
    int64_t partner;
} gs_block_row;

/* Multiplies by such a matrix from the left. */
typedef struct {
    const gs_block_row *rows;
} gs_row_mixing;

/* Squared. `left` is that of the part orthogonal to the columns chosen so far. */
typedef struct {
    double at_start, left;
} gs_column_lengths;

enum { GS_CHOICE_PANEL = 32 };

/* Brings up to `count` more columns to the front of `order`, by LAPACK's interchanges. The Gram matrix is
 * then to lose L L*. It stops where the longest has no more left than `least`, or than `least_share` of what
 * any candidate had at the start. */
typedef struct {
    gs_place_of_matrix l;
    int64_t *order, *chosen;
    gs_column_lengths *lengths;
    int64_t first, count;
    double least, least_share;
} gs_column_choice;

/* For each column of R, the most by which its part from some row on is longer than the diagonal element of
 * that row, as a ratio of squares. Rows before `first` do not count. */
typedef struct {
    double *tails;
    int64_t first;
} gs_tail_measuring;

/* The kernel's matrix is C, in which X grows. A cell is where a diagonal block of A meets one of B, and a
 * wave the cells whose two numbers add up to `wave`. Each takes one block of threads, from that of
 * `first_row` on. The lists say where those blocks begin. What lies before the first of either has been
 * subtracted. */
typedef struct {
    gs_place_of_matrix a, b;
    const int64_t *row_starts, *column_starts;
    int64_t wave, first_row, cells;
    double sign, least_pivot;
    int32_t *is_singular;
} gs_sylvester_wave;

enum { GS_SIGNED_PANEL = 32 }; /* a thread keeps a line of this length in its registers */

/* The info of an item that the CPU library has to redo: for its guard, or for its check. */
enum { GS_REDO = -1000, GS_REJECTED = -1001 };

/* A batch of square matrices. The kernel's matrix is the first that cuBLAS works on; `given` is the first of
 * the caller's, with the same shape. Strides are in elements. */
typedef struct {
    int64_t count, stride;
    void *given;
    int64_t given_stride;
    void **each, **each_given;          /* the items' addresses, which is how cuBLAS takes them */
    int32_t *found_pivots, *found_info; /* cuBLAS's, without gaps */
    void *pivots, *info;                /* the caller's, of `width` bytes */
    int64_t pivots_stride;
    double largest, noise; /* as in src/routines/guard.h */
    gs_probe *probes;      /* two rows for each row of an item */
    double tolerance;      /* of the check, as in src/routines/check.h; 0 for none */
    int32_t width;
    int32_t from_identity; /* otherwise, the work starts from a copy of what is given */
} gs_lu_batch;
