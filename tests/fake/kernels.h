/* What the host versions of our kernels share. */
#pragma once

#include "src/device/random.h"
#include "tests/fake/fake.h"

#include <complex.h>
#include <math.h>

typedef struct {
    gs_kernel_matrix matrix;
    union {
        gs_measuring measuring;
        gs_filling filling;
        gs_gathering gathering;
        gs_reflection reflection;
        gs_band_product product;
        gs_rescaling rescaling;
        gs_probe_product probe_product;
        gs_slices slices;
        gs_panels panels;
        gs_panel_step step;
        gs_ldl_panel ldl_panel;
        gs_ldl_unpacking unpacking;
        gs_update_measuring updates;
        gs_row_mixing mixing;
        gs_column_choice choice;
        gs_tail_measuring tails;
        gs_sylvester_wave wave;
        gs_lu_batch batch;
    };
} arguments;

static inline size_t element_size(const gs_kernel_matrix *matrix) {
    return (matrix->is_double ? sizeof(double) : sizeof(float)) * (size_t)matrix->components;
}

static inline char *reach(const gs_kernel_matrix *matrix, const void *data) {
    return fake_reach_matrix(data, matrix->rows, matrix->cols, matrix->ld, element_size(matrix));
}

/* Rows are counted in real parts. */
static inline double load(const gs_kernel_matrix *like, const void *data, int64_t i, int64_t j) {
    return fake_load(data, like->is_double, i + j * like->ld * like->components);
}

static inline void store(const gs_kernel_matrix *like, void *data, int64_t i, int64_t j, double value) {
    fake_store(data, like->is_double, i + j * like->ld * like->components, value);
}

static inline double magnitude(double value) {
    return isnan(value) ? INFINITY : fabs(value);
}

static inline double complex number(const gs_kernel_matrix *like, const void *data, int64_t index) {
    double parts[2] = {0, 0};
    for (int i = 0; i < like->components; i++)
        parts[i] = fake_load(data, like->is_double, index * like->components + i);
    return __builtin_complex(parts[0], parts[1]);
}

/* In one slice, from a matrix and probes that the host can read. */
void fake_multiply_lines(const gs_kernel_matrix *matrix, const gs_probe_product *product);

void fake_multiply_probes(const void *queued);
void fake_add_slices(const void *queued);
void fake_gram_of_panels(const void *queued);
void fake_form_t_of_panels(const void *queued);
void fake_apply_panel(const void *queued);
void fake_begin_items(const void *queued);
void fake_end_factors(const void *queued);
void fake_end_inverses(const void *queued);
void fake_factor_ldl_panel(const void *queued);
void fake_unpack_ldl(const void *queued);
void fake_measure_updates(const void *queued);
void fake_mix_rows(const void *queued);
void fake_choose_columns(const void *queued);
void fake_measure_tails(const void *queued);
void fake_factor_signed_panel(const void *queued);
void fake_solve_sylvester_wave(const void *queued);
