/* The kernels whose bodies are written with block.h. */
#pragma once

#include "src/device/block_columns.h"
#include "src/device/block_ldl.h"
#include "src/device/block_signed_lu.h"
#include "src/device/block_sylvester.h"

template <typename Body> static __device__ void with_a_thread_for_each(int64_t count, Body body) {
    for (int64_t j = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; j < count;
         j += gridDim.x * int64_t{blockDim.x})
        body(j);
}

extern "C" __global__ void __launch_bounds__(GS_KERNEL_THREADS)
    factor_ldl_panel(gs_kernel_matrix a, gs_ldl_panel job) {
    gs_factor_ldl_panel(a, job);
}

extern "C" __global__ void unpack_ldl(gs_kernel_matrix a, gs_ldl_unpacking job) {
    with_a_thread_for_each(a.cols, [&](int64_t j) { gs_unpack_ldl_column(a, job, j); });
}

extern "C" __global__ void measure_updates(gs_kernel_matrix l, gs_update_measuring job) {
    for (int64_t k = blockIdx.x; k < l.cols; k += gridDim.x)
        gs_measure_update(l, job, k);
}

extern "C" __global__ void mix_rows(gs_kernel_matrix a, gs_row_mixing job) {
    for (int64_t j = blockIdx.x; j < a.cols; j += gridDim.x)
        gs_mix_rows_of_column(a, job, j);
}

extern "C" __global__ void __launch_bounds__(GS_KERNEL_THREADS)
    choose_columns(gs_kernel_matrix gram, gs_column_choice job) {
    gs_choose_columns(gram, job);
}

extern "C" __global__ void measure_tails(gs_kernel_matrix r, gs_tail_measuring job) {
    with_a_thread_for_each(r.cols, [&](int64_t j) { gs_measure_tail(r, job, j); });
}

extern "C" __global__ void __launch_bounds__(GS_KERNEL_THREADS)
    solve_sylvester_wave(gs_kernel_matrix x, gs_sylvester_wave job) {
    gs_solve_sylvester_cell(x, job, blockIdx.x);
}

extern "C" __global__ void __launch_bounds__(GS_KERNEL_THREADS) factor_signed_panel(gs_kernel_matrix a) {
    __shared__ gs_signed_corner corner;
    gs_factor_signed_panel(a, &corner);
}
