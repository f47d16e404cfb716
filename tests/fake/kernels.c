/* Host versions of src/gpu/kernels.cu. */
#include "src/gpu/kernel_abi.h"
#include "tests/fake/fake.h"

#include <complex.h>
#include <math.h>
#include <string.h>

typedef struct {
    gs_kernel_matrix matrix;
    void *pointer[2];
    gs_band_product product;
} arguments;

static size_t element_size(const gs_kernel_matrix *matrix) {
    return (matrix->is_double ? sizeof(double) : sizeof(float)) * (size_t)matrix->components;
}

static char *reach(const gs_kernel_matrix *matrix, const void *data) {
    return fake_reach_matrix(data, matrix->rows, matrix->cols, matrix->ld, element_size(matrix));
}

static void measure_columns(const void *queued) {
    const arguments *given = queued;
    const gs_kernel_matrix *matrix = &given->matrix;
    const char *data = reach(matrix, matrix->data);
    gs_column_sizes *sizes = fake_reach(given->pointer[0], (size_t)matrix->cols * sizeof *sizes);
    for (int64_t j = 0; j < matrix->cols; j++) {
        sizes[j] = (gs_column_sizes){0};
        for (int64_t i = 0; i < matrix->rows * matrix->components; i++) {
            double value = fake_load(data, matrix->is_double, i + j * matrix->ld * matrix->components);
            double size = isnan(value) ? INFINITY : fabs(value);
            int64_t row = i / matrix->components;
            sizes[j].whole = fmax(sizes[j].whole, size);
            sizes[j].upper = fmax(sizes[j].upper, row <= j ? size : 0);
            sizes[j].diagonal = fmax(sizes[j].diagonal, row == j ? size : 0);
        }
    }
}

static void set_identity(const void *queued) {
    const gs_kernel_matrix *matrix = &((const arguments *)queued)->matrix;
    char *data = reach(matrix, matrix->data);
    for (int64_t j = 0; j < matrix->cols; j++)
        for (int64_t i = 0; i < matrix->rows * matrix->components; i++)
            fake_store(data, matrix->is_double, i + j * matrix->ld * matrix->components,
                       i == j * matrix->components);
}

static void gather_columns(const void *queued) {
    const arguments *given = queued;
    const gs_kernel_matrix *matrix = &given->matrix;
    char *to = reach(matrix, matrix->data);
    const char *from = reach(matrix, given->pointer[0]);
    const int64_t *order = fake_reach(given->pointer[1], (size_t)matrix->cols * sizeof *order);
    int64_t pitch = matrix->ld * (int64_t)element_size(matrix);
    for (int64_t j = 0; j < matrix->cols; j++) {
        fake_require(order[j] >= 0 && order[j] < matrix->cols, "gather_columns: no column %ld", order[j]);
        memcpy(to + j * pitch, from + order[j] * pitch, (size_t)matrix->rows * element_size(matrix));
    }
}

static void conjugate(const void *queued) {
    const gs_kernel_matrix *vector = &((const arguments *)queued)->matrix;
    char *data = reach(vector, vector->data);
    for (int64_t i = 1; i < 2 * vector->rows; i += 2)
        fake_store(data, vector->is_double, i, -fake_load(data, vector->is_double, i));
}

static double complex number(const gs_kernel_matrix *like, const void *data, int64_t index) {
    double parts[2] = {0, 0};
    for (int i = 0; i < like->components; i++)
        parts[i] = fake_load(data, like->is_double, index * like->components + i);
    return __builtin_complex(parts[0], parts[1]);
}

static void multiply_band(const void *queued) {
    const gs_kernel_matrix *band = &((const arguments *)queued)->matrix;
    const gs_band_product *p = &((const arguments *)queued)->product;
    const char *a = reach(band, band->data);
    const char *x = fake_reach(p->x, (size_t)p->x_length * element_size(band));
    char *y = fake_reach(p->y, (size_t)p->y_length * element_size(band));
    for (int64_t i = 0; i < p->y_length; i++) {
        double complex sum = 0;
        for (int64_t row = 0; row < band->rows; row++) {
            bool on_hermitian_diagonal = p->by_rows && p->by_columns && row == p->above;
            int64_t j = i + p->above - row;
            if (p->by_rows && j >= 0 && j < band->cols) {
                double complex element = number(band, a, row + j * band->ld);
                sum += (on_hermitian_diagonal ? creal(element) : element) * number(band, x, j);
            }
            j = i - p->above + row;
            if (p->by_columns && !on_hermitian_diagonal && j >= 0 && j < p->x_length) {
                double complex element = number(band, a, row + i * band->ld);
                sum += (p->conjugate_columns ? conj(element) : element) * number(band, x, j);
            }
        }
        double complex beta = __builtin_complex(p->beta[0], p->beta[1]);
        sum = __builtin_complex(p->alpha[0], p->alpha[1]) * sum + (beta == 0 ? 0 : beta * number(band, y, i));
        for (int part = 0; part < band->components; part++)
            fake_store(y, band->is_double, i * band->components + part, part ? cimag(sum) : creal(sum));
    }
}

static struct CUfunc_st {
    const char *name;
    void (*run)(const void *);
    int pointers;
} kernels[] = {{"measure_columns", measure_columns, 1},
               {"set_identity", set_identity, 0},
               {"gather_columns", gather_columns, 2},
               {"conjugate", conjugate, 0},
               {"multiply_band", multiply_band, 0}};

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    DRIVER_CALL;
    const uint32_t fatbin_magic = 0xba55ed50;
    *module = fake_new_object(sizeof(fake_object));
    return memcmp(image, &fatbin_magic, sizeof fatbin_magic) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    DRIVER_CALL;
    fake_require_alive(hmod);
    for (*hfunc = kernels; *hfunc < kernels + sizeof kernels / sizeof *kernels; ++*hfunc)
        if (strcmp((*hfunc)->name, name) == 0)
            return CUDA_SUCCESS;
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void **kernelParams, void **extra) {
    DRIVER_CALL;
    fake_require(gridDimX > 0 && blockDimX == GS_KERNEL_THREADS &&
                     gridDimY * gridDimZ * blockDimY * blockDimZ == 1 && sharedMemBytes == 0 && !extra,
                 "%s launched in the wrong shape", f->name);
    arguments given = {.matrix = *(gs_kernel_matrix *)kernelParams[0]};
    for (int i = 0; i < f->pointers; i++)
        given.pointer[i] = *(void **)kernelParams[1 + i];
    if (f->run == multiply_band)
        given.product = *(gs_band_product *)kernelParams[1];
    fake_counts.kernels++;
    fake_defer(hStream, f->run, &given, sizeof given);
    return CUDA_SUCCESS;
}
