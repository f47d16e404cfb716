/* The kernels declared in kernels.h. They see a complex column as a real one of twice the length. */
#include "src/gpu/kernel_abi.h"

static __device__ double load(const gs_kernel_matrix &matrix, const void *data, int64_t i, int64_t j) {
    int64_t at = i + j * matrix.ld * matrix.components;
    return matrix.is_double ? static_cast<const double *>(data)[at] : static_cast<const float *>(data)[at];
}

static __device__ void store(const gs_kernel_matrix &matrix, int64_t i, int64_t j, double value) {
    int64_t at = i + j * matrix.ld * matrix.components;
    if (matrix.is_double)
        static_cast<double *>(matrix.data)[at] = value;
    else
        static_cast<float *>(matrix.data)[at] = static_cast<float>(value);
}

/* The largest `value` in the block, in thread 0. */
static __device__ double largest(double value) {
    __shared__ double values[GS_KERNEL_THREADS];
    values[threadIdx.x] = value;
    for (unsigned half = GS_KERNEL_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            values[threadIdx.x] = value = fmax(value, values[threadIdx.x + half]);
    }
    __syncthreads();
    return value;
}

extern "C" __global__ void measure_columns(gs_kernel_matrix matrix, gs_column_sizes *sizes) {
    for (int64_t j = blockIdx.x; j < matrix.cols; j += gridDim.x) {
        gs_column_sizes mine = {0, 0, 0};
        for (int64_t i = threadIdx.x; i < matrix.rows * matrix.components; i += blockDim.x) {
            double value = load(matrix, matrix.data, i, j);
            double size = isnan(value) ? INFINITY : fabs(value);
            mine.whole = fmax(mine.whole, size);
            if (i < (j + 1) * matrix.components) {
                mine.upper = fmax(mine.upper, size);
                if (i >= j * matrix.components)
                    mine.diagonal = size;
            }
        }
        gs_column_sizes all = {largest(mine.whole), largest(mine.upper), largest(mine.diagonal)};
        if (threadIdx.x == 0)
            sizes[j] = all;
    }
}

extern "C" __global__ void set_identity(gs_kernel_matrix matrix) {
    for (int64_t j = blockIdx.x; j < matrix.cols; j += gridDim.x)
        for (int64_t i = threadIdx.x; i < matrix.rows * matrix.components; i += blockDim.x)
            store(matrix, i, j, i == j * matrix.components);
}

extern "C" __global__ void gather_columns(gs_kernel_matrix to, const void *from, const int64_t *order) {
    for (int64_t j = blockIdx.x; j < to.cols; j += gridDim.x)
        for (int64_t i = threadIdx.x; i < to.rows * to.components; i += blockDim.x)
            store(to, i, j, load(to, from, i, order[j]));
}

extern "C" __global__ void conjugate(gs_kernel_matrix vector) {
    for (int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; i < vector.rows;
         i += gridDim.x * int64_t{blockDim.x})
        store(vector, 2 * i + 1, 0, -load(vector, vector.data, 2 * i + 1, 0));
}

/* The band kernel is bound by its inner loop, so it alone is compiled for each precision. */
template <typename Real, bool Complex> struct number {
    Real re, im;

    static __device__ number at(const void *data, int64_t index) {
        const Real *parts = static_cast<const Real *>(data) + (Complex ? 2 * index : index);
        return {__ldg(parts), Complex ? __ldg(parts + 1) : 0};
    }

    __device__ void add_product(number a, number b) {
        re += a.re * b.re;
        if (Complex) {
            re -= a.im * b.im;
            im += a.re * b.im + a.im * b.re;
        }
    }
};

enum { WARP = 32 };

/* A warp makes 32 elements of y. It always reads along a column, which is how the band is stored: for y's
 * rows each lane takes its own element of every column that crosses them, and for y's columns the lanes share
 * one. */
template <typename Real, bool Complex>
static __device__ void multiply_band_as(const gs_kernel_matrix &band, const gs_band_product &p) {
    using value = number<Real, Complex>;
    const int lane = threadIdx.x % WARP;
    const bool symmetric = p.by_rows && p.by_columns;
    const int64_t below = band.rows - 1 - p.above;
    for (int64_t first = blockIdx.x * int64_t{blockDim.x} + threadIdx.x - lane; first < p.y_length;
         first += gridDim.x * int64_t{blockDim.x}) {
        const int64_t i = first + lane;
        value sum = {0, 0};
        const int64_t last_column = p.by_rows ? min(first + WARP + p.above, band.cols) : 0;
#pragma unroll 4
        for (int64_t j = max(first - below, int64_t{0}); j < last_column; j++) {
            const int64_t row = p.above + i - j;
            if (row >= 0 && row < band.rows && i < p.y_length) {
                value a = value::at(band.data, row + j * band.ld);
                a.im = symmetric && i == j ? 0 : a.im;
                sum.add_product(a, value::at(p.x, j));
            }
        }
        for (int64_t j = first; p.by_columns && j < min(first + WARP, p.y_length); j++) {
            value part = {0, 0};
            for (int64_t at = max(j - p.above, int64_t{0}) + lane; at < min(j + below + 1, p.x_length);
                 at += WARP) {
                value a = value::at(band.data, p.above + at - j + j * band.ld);
                a.im = p.conjugate_columns ? -a.im : a.im;
                if (!symmetric || at != j)
                    part.add_product(a, value::at(p.x, at));
            }
            for (int distance = WARP / 2; distance > 0; distance /= 2) {
                part.re += __shfl_xor_sync(~0U, part.re, distance);
                part.im += Complex ? __shfl_xor_sync(~0U, part.im, distance) : 0;
            }
            if (j == i)
                sum = {sum.re + part.re, sum.im + part.im};
        }
        if (i < p.y_length) {
            Real *y = static_cast<Real *>(p.y) + (Complex ? 2 * i : i);
            value result = {0, 0};
            result.add_product({Real(p.alpha[0]), Real(p.alpha[1])}, sum);
            if (p.beta[0] != 0 || p.beta[1] != 0)
                result.add_product({Real(p.beta[0]), Real(p.beta[1])}, {y[0], Complex ? y[1] : 0});
            y[0] = result.re;
            if (Complex)
                y[1] = result.im;
        }
    }
}

extern "C" __global__ void multiply_band(gs_kernel_matrix band, gs_band_product product) {
    if (band.is_double)
        band.components == 2 ? multiply_band_as<double, true>(band, product)
                             : multiply_band_as<double, false>(band, product);
    else
        band.components == 2 ? multiply_band_as<float, true>(band, product)
                             : multiply_band_as<float, false>(band, product);
}
