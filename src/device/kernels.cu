/* The kernels declared in kernels.h, as one module. */
#include "src/device/kernels_band.cuh"
#include "src/device/kernels_batch.cuh"
#include "src/device/kernels_blocks.cuh"
#include "src/device/kernels_common.cuh"
#include "src/device/kernels_householder.cuh"
#include "src/device/kernels_probe.cuh"

#include <float.h>

static __device__ bool lies_in(const gs_diagonals &part, int64_t row, int64_t col) {
    return col - row >= part.lowest && col - row <= part.highest;
}

/* The sum or the largest of `value` in the block, in thread 0. */
static __device__ double combine(double value, bool add) {
    __shared__ double values[GS_KERNEL_THREADS];
    values[threadIdx.x] = value;
    for (unsigned half = GS_KERNEL_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            values[threadIdx.x] = value =
                add ? value + values[threadIdx.x + half] : fmax(value, values[threadIdx.x + half]);
    }
    __syncthreads();
    return value;
}

extern "C" __global__ void measure_columns(gs_kernel_matrix matrix, gs_measuring job) {
    for (int64_t j = blockIdx.x; j < matrix.cols; j += gridDim.x) {
        gs_column_sizes mine = {0, 0, 0, 0};
        for (int64_t i = threadIdx.x; i < matrix.rows * matrix.components; i += blockDim.x) {
            const int64_t row = i >> (matrix.components - 1);
            const double size = lies_in(job.part, row, j) ? magnitude(load(matrix, matrix.data, i, j)) : 0;
            mine.whole = fmax(mine.whole, size);
            mine.upper = row <= j ? fmax(mine.upper, size) : mine.upper;
            mine.diagonal = row == j ? size : mine.diagonal;
            mine.sum += size;
        }
        gs_column_sizes all = {combine(mine.whole, false), combine(mine.upper, false),
                               combine(mine.diagonal, false), combine(mine.sum, true)};
        if (threadIdx.x == 0)
            job.sizes[j] = all;
    }
}

extern "C" __global__ void fill(gs_kernel_matrix matrix, gs_filling job) {
    for (int64_t j = blockIdx.x; j < matrix.cols; j += gridDim.x)
        for (int64_t i = threadIdx.x; i < matrix.rows * matrix.components; i += blockDim.x)
            if (lies_in(job.part, i >> (matrix.components - 1), j))
                store(matrix, i, j, i == j * matrix.components ? job.diagonal : 0);
}

extern "C" __global__ void gather(gs_kernel_matrix to, gs_gathering job) {
    for (int64_t j = blockIdx.x; j < to.cols; j += gridDim.x)
        for (int64_t i = threadIdx.x; i < to.rows * to.components; i += blockDim.x)
            store(to, i, j,
                  job.by_rows ? load(to, job.from,
                                     job.order[i / to.components] * to.components + i % to.components, j)
                              : load(to, job.from, i, job.order[j]));
}

extern "C" __global__ void rescale(gs_kernel_matrix matrix, gs_rescaling job) {
    const int64_t height = matrix.rows * matrix.components;
    const double epsilon = matrix.is_double ? DBL_EPSILON : FLT_EPSILON;
    for (int64_t j = blockIdx.x; j < matrix.cols; j += gridDim.x) {
        for (int64_t i = threadIdx.x; i < height; i += blockDim.x) {
            const bool is_off_diagonal = i >> (matrix.components - 1) != j;
            double value = load(matrix, matrix.data, i, j);
            value = is_off_diagonal && fabs(value) < job.least ? 0 : value;
            if (is_off_diagonal && job.noise > 0)
                value += gs_random_real(i + j * height) * fmax(job.noise, epsilon * fabs(value));
            store(matrix, i, j, value * job.factor);
        }
    }
}

extern "C" __global__ void conjugate(gs_kernel_matrix vector) {
    for (int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; i < vector.rows;
         i += gridDim.x * int64_t{blockDim.x})
        store(vector, 2 * i + 1, 0, -load(vector, vector.data, 2 * i + 1, 0));
}

extern "C" __global__ void make_diagonal_real(gs_kernel_matrix square) {
    for (int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x; i < square.rows;
         i += gridDim.x * int64_t{blockDim.x})
        store(square, 2 * i + 1, i, 0);
}

/* A square passes through shared memory, so that both matrices are walked along their columns. */
extern "C" __global__ void reflect(gs_kernel_matrix to, gs_reflection job) {
    __shared__ double square[2][GS_SQUARE_SIDE][GS_SQUARE_SIDE + 1];
    gs_kernel_matrix from = to;
    from.ld = job.from_ld;
    const int64_t down = (to.rows + GS_SQUARE_SIDE - 1) / GS_SQUARE_SIDE;
    const int64_t across = (to.cols + GS_SQUARE_SIDE - 1) / GS_SQUARE_SIDE;
    const int lane = threadIdx.x % GS_SQUARE_SIDE;
    const int lines = GS_KERNEL_THREADS / GS_SQUARE_SIDE;
    auto wanted = [&](int64_t i, int64_t j) { return i < to.rows && j < to.cols && lies_in(job.part, i, j); };
    for (int64_t index = blockIdx.x; index < down * across; index += gridDim.x) {
        const int64_t top = index % down * GS_SQUARE_SIDE;
        const int64_t left = index / down * GS_SQUARE_SIDE;
        for (int line = threadIdx.x / GS_SQUARE_SIDE; line < GS_SQUARE_SIDE; line += lines)
            for (int part = 0; wanted(top + line, left + lane) && part < to.components; part++)
                square[part][line][lane] =
                    load(from, job.from, (left + lane) * to.components + part, top + line);
        __syncthreads();
        for (int line = threadIdx.x / GS_SQUARE_SIDE; line < GS_SQUARE_SIDE; line += lines)
            for (int part = 0; wanted(top + lane, left + line) && part < to.components; part++)
                store(to, (top + lane) * to.components + part, left + line,
                      part && job.conjugate ? -square[part][lane][line] : square[part][lane][line]);
        __syncthreads();
    }
}
