/* Host versions of src/device/kernels.cu. */
#include "tests/fake/kernels.h"

#include <float.h>
#include <string.h>

static bool lies_in(gs_diagonals part, int64_t row, int64_t col) {
    return col - row >= part.lowest && col - row <= part.highest;
}

static void measure_columns(const void *queued) {
    const arguments *given = queued;
    const gs_kernel_matrix *matrix = &given->matrix;
    const char *data = reach(matrix, matrix->data);
    gs_column_sizes *sizes = fake_reach(given->measuring.sizes, (size_t)matrix->cols * sizeof *sizes);
    for (int64_t j = 0; j < matrix->cols; j++) {
        sizes[j] = (gs_column_sizes){0};
        for (int64_t i = 0; i < matrix->rows * matrix->components; i++) {
            int64_t row = i / matrix->components;
            double size = lies_in(given->measuring.part, row, j) ? magnitude(load(matrix, data, i, j)) : 0;
            sizes[j].whole = fmax(sizes[j].whole, size);
            sizes[j].upper = fmax(sizes[j].upper, row <= j ? size : 0);
            sizes[j].diagonal = fmax(sizes[j].diagonal, row == j ? size : 0);
            sizes[j].sum += size;
        }
    }
}

static void fill(const void *queued) {
    const arguments *given = queued;
    const gs_kernel_matrix *matrix = &given->matrix;
    char *data = reach(matrix, matrix->data);
    for (int64_t j = 0; j < matrix->cols; j++)
        for (int64_t i = 0; i < matrix->rows * matrix->components; i++)
            if (lies_in(given->filling.part, i / matrix->components, j))
                store(matrix, data, i, j, i == j * matrix->components ? given->filling.diagonal : 0);
}

static void gather(const void *queued) {
    const arguments *given = queued;
    const gs_kernel_matrix *matrix = &given->matrix;
    char *to = reach(matrix, matrix->data);
    const char *from = reach(matrix, given->gathering.from);
    const bool by_rows = given->gathering.by_rows;
    const int64_t count = by_rows ? matrix->rows : matrix->cols;
    const int64_t *order = fake_reach(given->gathering.order, (size_t)count * sizeof *order);
    const size_t element = element_size(matrix);
    for (int64_t i = 0; i < count; i++)
        fake_require(order[i] >= 0 && order[i] < count, "gather: there is no line %ld", order[i]);
    for (int64_t j = 0; j < matrix->cols; j++)
        for (int64_t i = 0; i < matrix->rows; i++)
            memcpy(to + (size_t)(i + j * matrix->ld) * element,
                   from + (size_t)(by_rows ? order[i] + j * matrix->ld : i + order[j] * matrix->ld) * element,
                   element);
}

static void rescale(const void *queued) {
    const gs_kernel_matrix *matrix = &((const arguments *)queued)->matrix;
    const gs_rescaling *job = &((const arguments *)queued)->rescaling;
    const int64_t height = matrix->rows * matrix->components;
    const double epsilon = matrix->is_double ? DBL_EPSILON : FLT_EPSILON;
    char *data = reach(matrix, matrix->data);
    for (int64_t j = 0; j < matrix->cols; j++) {
        for (int64_t i = 0; i < height; i++) {
            const bool is_off_diagonal = i / matrix->components != j;
            double value = load(matrix, data, i, j);
            value = is_off_diagonal && fabs(value) < job->least ? 0 : value;
            if (is_off_diagonal && job->noise > 0)
                value += gs_random_real(i + j * height) * fmax(job->noise, epsilon * fabs(value));
            store(matrix, data, i, j, value * job->factor);
        }
    }
}

static void reflect(const void *queued) {
    const gs_kernel_matrix *matrix = &((const arguments *)queued)->matrix;
    const gs_reflection *job = &((const arguments *)queued)->reflection;
    const gs_kernel_matrix turned = {NULL,         matrix->cols,      matrix->rows,
                                     job->from_ld, matrix->is_double, matrix->components};
    char *to = reach(matrix, matrix->data);
    const char *from = reach(&turned, job->from);
    for (int64_t j = 0; j < matrix->cols; j++)
        for (int64_t i = 0; i < matrix->rows; i++)
            for (int part = 0; part < matrix->components && lies_in(job->part, i, j); part++)
                store(matrix, to, i * matrix->components + part, j,
                      (part && job->conjugate ? -1 : 1) *
                          load(&turned, from, j * matrix->components + part, i));
}

static void make_diagonal_real(const void *queued) {
    const gs_kernel_matrix *square = &((const arguments *)queued)->matrix;
    char *data = reach(square, square->data);
    fake_require(square->components == 2, "make_diagonal_real of a real matrix");
    for (int64_t i = 0; i < square->rows; i++)
        store(square, data, 2 * i + 1, i, 0);
}

static void conjugate(const void *queued) {
    const gs_kernel_matrix *vector = &((const arguments *)queued)->matrix;
    char *data = reach(vector, vector->data);
    for (int64_t i = 1; i < 2 * vector->rows; i += 2)
        fake_store(data, vector->is_double, i, -fake_load(data, vector->is_double, i));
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

/* Each numbers the branch of its kernel that the arguments select. */
static int gather_path(const arguments *given) {
    return given->gathering.by_rows;
}

static int reflect_path(const arguments *given) {
    return given->reflection.conjugate;
}

static int band_path(const arguments *given) {
    const gs_band_product *p = &given->product;
    const int walk = !p->by_columns ? 0 : p->by_rows ? 1 : 2 + p->conjugate_columns;
    return 2 * walk + (p->beta[0] == 0 && p->beta[1] == 0);
}

static int rescale_path(const arguments *given) {
    return given->rescaling.noise > 0;
}

static int probe_path(const arguments *given) {
    const gs_probe_product *p = &given->probe_product;
    return 2 * (p->before_diagonal + 2 * p->after_diagonal - 1) + p->turned;
}

static int panels_path(const arguments *given) {
    return given->panels.adjoint;
}

static int step_path(const arguments *given) {
    return (given->step.applied >= 0) + 2 * (given->step.next >= 0) - 1;
}

static int begin_path(const arguments *given) {
    return given->batch.from_identity;
}

typedef struct {
    const char *name;
    void (*run)(const void *);
    size_t second; /* the size of the argument after the matrix */
    int (*path)(const arguments *);
    _Atomic unsigned paths_taken[4];
} host_kernel;

static host_kernel kernels[] = {
    {.name = "measure_columns", measure_columns, sizeof(gs_measuring)},
    {.name = "fill", fill, sizeof(gs_filling)},
    {.name = "gather", gather, sizeof(gs_gathering), gather_path},
    {.name = "conjugate", conjugate},
    {.name = "reflect", reflect, sizeof(gs_reflection), reflect_path},
    {.name = "make_diagonal_real", make_diagonal_real},
    {.name = "rescale", rescale, sizeof(gs_rescaling), rescale_path},
    {.name = "multiply_probes", fake_multiply_probes, sizeof(gs_probe_product), probe_path},
    {.name = "add_slices", fake_add_slices, sizeof(gs_slices)},
    {.name = "gram_of_panels", fake_gram_of_panels, sizeof(gs_panels)},
    {.name = "form_t_of_panels", fake_form_t_of_panels, sizeof(gs_panels), panels_path},
    {.name = "apply_panel", fake_apply_panel, sizeof(gs_panel_step), step_path},
    {.name = "multiply_band", multiply_band, sizeof(gs_band_product), band_path},
    {.name = "factor_ldl_panel", fake_factor_ldl_panel, sizeof(gs_ldl_panel)},
    {.name = "unpack_ldl", fake_unpack_ldl, sizeof(gs_ldl_unpacking)},
    {.name = "measure_updates", fake_measure_updates, sizeof(gs_update_measuring)},
    {.name = "mix_rows", fake_mix_rows, sizeof(gs_row_mixing)},
    {.name = "choose_columns", fake_choose_columns, sizeof(gs_column_choice)},
    {.name = "measure_tails", fake_measure_tails, sizeof(gs_tail_measuring)},
    {.name = "factor_signed_panel", fake_factor_signed_panel, 0},
    {.name = "solve_sylvester_wave", fake_solve_sylvester_wave, sizeof(gs_sylvester_wave)},
    {.name = "begin_items", fake_begin_items, sizeof(gs_lu_batch), begin_path},
    {.name = "end_factors", fake_end_factors, sizeof(gs_lu_batch)},
    {.name = "end_inverses", fake_end_inverses, sizeof(gs_lu_batch)}};

enum { KERNEL_COUNT = sizeof kernels / sizeof *kernels };

struct CUmod_st {
    fake_object object;
    struct CUfunc_st {
        CUmodule module;
        host_kernel *kernel;
    } functions[KERNEL_COUNT];
};

static host_kernel *kernel_named(const char *name) {
    for (host_kernel *kernel = kernels; kernel < kernels + KERNEL_COUNT; kernel++)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    return NULL;
}

unsigned fake_gpu_kernel_paths(const char *name, char precision) {
    static const char precisions[] = "sdcz";
    const host_kernel *kernel = kernel_named(name);
    return kernel ? kernel->paths_taken[strchr(precisions, precision) - precisions] : 0;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    DRIVER_CALL;
    const uint32_t fatbin_magic = 0xba55ed50;
    *module = fake_new_object(sizeof **module, FAKE_HANDLE_BYTES);
    if (!*module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    return memcmp(image, &fatbin_magic, sizeof fatbin_magic) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    DRIVER_CALL;
    fake_require_alive(hmod);
    host_kernel *kernel = kernel_named(name);
    if (!kernel)
        return CUDA_ERROR_NOT_FOUND;
    *hfunc = &hmod->functions[kernel - kernels];
    **hfunc = (struct CUfunc_st){hmod, kernel};
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void **kernelParams, void **extra) {
    DRIVER_CALL;
    fake_require_alive(f->module);
    host_kernel *kernel = f->kernel;
    fake_require(gridDimX > 0 && blockDimX == GS_KERNEL_THREADS &&
                     gridDimY * gridDimZ * blockDimY * blockDimZ == 1 && sharedMemBytes == 0 && !extra,
                 "%s launched in the wrong shape", kernel->name);
    if (!fake_has_room(FAKE_LAUNCH_BYTES))
        return CUDA_ERROR_OUT_OF_MEMORY;
    arguments given = {.matrix = *(gs_kernel_matrix *)kernelParams[0]};
    if (kernel->second > 0)
        memcpy(&given.batch, kernelParams[1], kernel->second);
    kernel->paths_taken[given.matrix.is_double + 2 * (given.matrix.components - 1)] |=
        1U << (kernel->path ? kernel->path(&given) : 0);
    fake_launch(hStream, kernel->run, &given, sizeof given);
    return CUDA_SUCCESS;
}
