/* For kernels whose text is C as well, so that the tests run the same text on the host.
 * All of a block's threads must reach each of the functions that wait. */
#pragma once

#include "src/device/kernel_abi.h"

/* The largest of some sizes. Of equal ones, that with the lowest index counts. */
typedef struct {
    double size;
    int64_t index;
} gs_peak;

GS_ANYWHERE gs_peak gs_higher(gs_peak peak, double size, int64_t index) {
    if (size > peak.size || (size == peak.size && index < peak.index)) {
        peak.size = size;
        peak.index = index;
    }
    return peak;
}

#ifdef __CUDACC__
enum { GS_THREADS = GS_KERNEL_THREADS, GS_WARP = 32 };
#define GS_THREAD static_cast<int>(threadIdx.x)
#define GS_UNROLLED _Pragma("unroll 8")
#define GS_FULLY_UNROLLED _Pragma("unroll")

GS_ANYWHERE void gs_wait_for_block() {
    __syncthreads();
}

/* Each thread gets the block's result. */
GS_ANYWHERE gs_peak gs_block_peak(gs_peak mine) {
    __shared__ gs_peak of_warp[GS_THREADS / GS_WARP];
    for (int lanes = GS_WARP / 2; lanes > 0; lanes /= 2)
        mine =
            gs_higher(mine, __shfl_xor_sync(~0U, mine.size, lanes), __shfl_xor_sync(~0U, mine.index, lanes));
    __syncthreads();
    if (GS_THREAD % GS_WARP == 0)
        of_warp[GS_THREAD / GS_WARP] = mine;
    __syncthreads();
    for (const gs_peak &other : of_warp)
        mine = gs_higher(mine, other.size, other.index);
    return mine;
}

GS_ANYWHERE double gs_block_sum(double mine) {
    __shared__ double of_warp[GS_THREADS / GS_WARP];
    for (int lanes = GS_WARP / 2; lanes > 0; lanes /= 2)
        mine += __shfl_xor_sync(~0U, mine, lanes);
    __syncthreads();
    if (GS_THREAD % GS_WARP == 0)
        of_warp[GS_THREAD / GS_WARP] = mine;
    __syncthreads();
    double sum = 0;
    for (double part : of_warp)
        sum += part;
    return sum;
}
#else
/* Whoever runs them on the host defines these, and GS_THREADS and GS_THREAD. */
#define GS_UNROLLED
#define GS_FULLY_UNROLLED
static void gs_wait_for_block(void);
static gs_peak gs_block_peak(gs_peak mine);
static double gs_block_sum(double mine);
#endif

/* Another matrix of the same precision. */
GS_ANYWHERE gs_kernel_matrix gs_matrix_at(gs_kernel_matrix like, gs_place_of_matrix place) {
    like.data = place.data;
    like.ld = place.ld;
    return like;
}

GS_ANYWHERE gs_complex gs_get(gs_kernel_matrix a, int64_t i, int64_t j) {
    const int64_t at = (i + j * a.ld) * a.components;
    const double *wide = (const double *)a.data;
    const float *narrow = (const float *)a.data;
    return gs_complex_of(a.is_double ? wide[at] : narrow[at], a.components == 1 ? 0
                                                              : a.is_double     ? wide[at + 1]
                                                                                : narrow[at + 1]);
}

GS_ANYWHERE void gs_put(gs_kernel_matrix a, int64_t i, int64_t j, gs_complex value) {
    const int64_t at = (i + j * a.ld) * a.components;
    for (int part = 0; part < a.components; part++) {
        if (a.is_double)
            ((double *)a.data)[at + part] = part ? value.im : value.re;
        else
            ((float *)a.data)[at + part] = (float)(part ? value.im : value.re);
    }
}

/* A row of `a` and one of `b`, over their first `count` columns. */
typedef struct {
    gs_kernel_matrix a, b;
    int64_t i, j;
    int count, conjugates_b;
} gs_two_rows;

GS_ANYWHERE gs_complex gs_less_rows_in(int is_double, int components, gs_complex x, gs_two_rows r) {
    r.a.is_double = r.b.is_double = is_double;
    r.a.components = r.b.components = components;
    GS_UNROLLED
    for (int t = 0; t < r.count; t++) {
        if (components == 1)
            x.re -= gs_get(r.a, r.i, t).re * gs_get(r.b, r.j, t).re;
        else
            x = gs_minus(
                x, gs_product(gs_get(r.a, r.i, t), gs_conjugate_if(r.conjugates_b, gs_get(r.b, r.j, t))));
    }
    return x;
}

/* x less the rows' product. One block has few threads to hide latency with; with the precision a constant, a
 * loop's loads go out together. */
GS_ANYWHERE gs_complex gs_less_rows(gs_complex x, gs_two_rows rows) {
    if (rows.a.components == 1)
        return rows.a.is_double ? gs_less_rows_in(1, 1, x, rows) : gs_less_rows_in(0, 1, x, rows);
    return rows.a.is_double ? gs_less_rows_in(1, 2, x, rows) : gs_less_rows_in(0, 2, x, rows);
}

GS_ANYWHERE void gs_swap_in_column(gs_kernel_matrix a, int64_t j, int64_t row, int64_t other) {
    const gs_complex moved = gs_get(a, row, j);
    gs_put(a, row, j, gs_get(a, other, j));
    gs_put(a, other, j, moved);
}
