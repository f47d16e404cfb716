/* Our own kernels, for the few steps that cuBLAS and cuSOLVER lack. Each is queued on the job's stream. */
#pragma once

#include "src/gpu/job.h"
#include "src/gpu/kernel_abi.h"

/* Fills `sizes`, in GPU memory, with one entry for each column. */
bool gs_measure_columns(const gs_job *job, gs_view matrix, gs_column_sizes *sizes);

bool gs_set_identity(const gs_job *job, gs_view matrix);

/* Column j of `to` becomes column order[j] of `from`, which has the same shape. `order` is in GPU memory. */
bool gs_gather_columns(const gs_job *job, gs_view to, gs_view from, const int64_t *order);

/* Conjugates a contiguous complex vector. */
bool gs_conjugate(const gs_job *job, void *vector, int64_t length);

/* `band` is in LAPACK's band storage. */
bool gs_multiply_band(const gs_job *job, gs_view band, const gs_band_product *product);
