/* Our own kernels, for the few steps that cuBLAS and cuSOLVER lack. Each is queued on the job's stream. */
#pragma once

#include "src/exec/job.h"

/* Any of them, unless `view` is empty. `second` points to its second argument. */
void gs_launch(gs_job *job, gs_kernel kernel, int64_t blocks, gs_view view, const void *second);

static inline int64_t gs_blocks_for(int64_t threads) {
    return gs_divide_up(threads, GS_KERNEL_THREADS);
}

static inline gs_place_of_matrix gs_place_of(gs_view view) {
    return (gs_place_of_matrix){view.data, view.ld};
}

/* A part of a matrix, with its diagonal or without. */
static inline gs_diagonals gs_diagonals_of(gs_part part, bool with_diagonal) {
    return (gs_diagonals){part == GS_UPPER ? !with_diagonal : INT64_MIN,
                          part == GS_LOWER ? -!with_diagonal : INT64_MAX};
}

/* Fills `sizes`, in GPU memory, with one entry for each column. */
void gs_measure_columns(gs_job *job, gs_view matrix, gs_diagonals part, gs_column_sizes *sizes);

/* Sets `part` as in a multiple of the identity. */
void gs_fill(gs_job *job, gs_view matrix, gs_diagonals part, double diagonal);

static inline void gs_set_identity(gs_job *job, gs_view matrix) {
    gs_fill(job, matrix, gs_diagonals_of(GS_FULL, true), 1);
}

/* Column or row j of `to` becomes column or row order[j] of `from`, which has the same layout. `order` is in
 * GPU memory. */
void gs_gather(gs_job *job, gs_view to, gs_view from, const int64_t *order, bool by_rows);

void gs_rescale(gs_job *job, gs_view matrix, gs_rescaling rescaling);

/* `rows` are in GPU memory. */
static inline void gs_mix_rows(gs_job *job, gs_view matrix, const gs_block_row *rows) {
    gs_launch(job, GS_MIX_ROWS, matrix.cols, matrix, &(gs_row_mixing){rows});
}

/* Conjugates a contiguous complex vector. */
void gs_conjugate(gs_job *job, void *vector, int64_t length);

/* `to` is `block` of a matrix that stores one triangle, and `from` the block across the diagonal from it.
 * Completes `to`, all but its diagonal. */
void gs_reflect(gs_job *job, gs_view to, gs_view from, gs_block block, gs_part stored, bool conjugate);

/* Clears the imaginary parts, if any, of the diagonal of a matrix of which `view` is `block`. */
void gs_make_diagonal_real(gs_job *job, gs_view view, gs_block block);

/* `band` is in LAPACK's band storage. */
void gs_multiply_band(gs_job *job, gs_view band, const gs_band_product *product);
