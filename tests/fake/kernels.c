/* Host versions of src/gpu/kernels.cu. */
#include "src/gpu/kernel_abi.h"
#include "tests/fake/fake.h"

#include <math.h>
#include <string.h>

typedef struct {
    gs_kernel_matrix matrix;
    void *pointer[2];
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

static struct CUfunc_st {
    const char *name;
    void (*run)(const void *);
    int pointers;
} kernels[] = {{"measure_columns", measure_columns, 1},
               {"set_identity", set_identity, 0},
               {"gather_columns", gather_columns, 2}};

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
    fake_counts.kernels++;
    fake_defer(hStream, f->run, &given, sizeof given);
    return CUDA_SUCCESS;
}
