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
