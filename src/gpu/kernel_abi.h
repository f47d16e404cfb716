/* What the host and our kernels exchange. Precision is data, so each kernel exists once. */
#pragma once

#include <stdint.h>

enum { GS_KERNEL_THREADS = 256 }; /* in a block, which works on one column at a time */

/* The first argument of every kernel. */
typedef struct {
    void *data;
    int64_t rows, cols, ld;
    int32_t is_double;
    int32_t components; /* 2 if complex */
} gs_kernel_matrix;

/* The largest magnitude of any real or imaginary part in a column. NaN counts as infinity. */
typedef struct {
    double whole, upper, diagonal; /* `upper` includes the diagonal */
} gs_column_sizes;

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
