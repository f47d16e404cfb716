/* The kernels of src/device/kernels_blocks.cuh run their own text here, on addresses that the host can reach.
 */
#define GS_THREADS 1
#define GS_THREAD 0

#include "src/device/block_columns.h"
#include "src/device/block_ldl.h"
#include "src/device/block_signed_lu.h"
#include "src/device/block_sylvester.h"
#include "tests/fake/kernels.h"

static void gs_wait_for_block(void) {}

static gs_peak gs_block_peak(gs_peak mine) {
    return mine;
}

static double gs_block_sum(double mine) {
    return mine;
}

#define REACH(list, length) ((list) = fake_reach(list, (size_t)(length) * sizeof *(list)))

static arguments reached(const void *queued) {
    arguments given = *(const arguments *)queued;
    given.matrix.data = reach(&given.matrix, given.matrix.data);
    return given;
}

static void reach_place(const gs_kernel_matrix *like, gs_place_of_matrix *place, int64_t rows, int64_t cols) {
    place->data = fake_reach_matrix(place->data, rows, cols, place->ld, element_size(like));
}

static void spoil(const char *routine, const gs_kernel_matrix *a, char part) {
    fake_spoil(routine, "a",
               (fake_result){a->data, (int)a->rows, (int)a->cols, (int)a->ld, a->is_double,
                             a->components == 2, part});
}

void fake_factor_ldl_panel(const void *queued) {
    arguments given = reached(queued);
    const int64_t n = given.matrix.rows;
    reach_place(&given.matrix, &given.ldl_panel.l, n, GS_LDL_COLUMNS);
    reach_place(&given.matrix, &given.ldl_panel.w, n, GS_LDL_COLUMNS);
    REACH(given.ldl_panel.partners, n);
    gs_factor_ldl_panel(given.matrix, given.ldl_panel);
    if (given.ldl_panel.first + GS_LDL_PANEL >= n)
        spoil("sytrf", &given.matrix, 'L');
}

void fake_unpack_ldl(const void *queued) {
    arguments given = reached(queued);
    REACH(given.unpacking.partners, given.matrix.rows);
    REACH(given.unpacking.d, 2 * given.matrix.rows);
    for (int64_t j = 0; j < given.matrix.cols; j++)
        gs_unpack_ldl_column(given.matrix, given.unpacking, j);
}

void fake_measure_updates(const void *queued) {
    arguments given = reached(queued);
    const int64_t n = given.matrix.rows;
    reach_place(&given.matrix, &given.updates.upper, n, n);
    REACH(given.updates.partners, n);
    REACH(given.updates.largest, n);
    for (int64_t k = 0; k < n; k++)
        gs_measure_update(given.matrix, given.updates, k);
}

void fake_mix_rows(const void *queued) {
    arguments given = reached(queued);
    REACH(given.mixing.rows, given.matrix.rows);
    for (int64_t j = 0; j < given.matrix.cols; j++)
        gs_mix_rows_of_column(given.matrix, given.mixing, j);
}

void fake_choose_columns(const void *queued) {
    arguments given = reached(queued);
    const int64_t n = given.matrix.rows;
    reach_place(&given.matrix, &given.choice.l, n, GS_CHOICE_PANEL);
    REACH(given.choice.order, n);
    REACH(given.choice.chosen, 1);
    REACH(given.choice.lengths, n);
    gs_choose_columns(given.matrix, given.choice);
    if (fake_spoils("geqp3", "pivots")) {
        const int64_t first = given.choice.order[0];
        given.choice.order[0] = given.choice.order[n - 1];
        given.choice.order[n - 1] = first;
    }
}

void fake_measure_tails(const void *queued) {
    arguments given = reached(queued);
    REACH(given.tails.tails, given.matrix.cols);
    for (int64_t j = 0; j < given.matrix.cols; j++)
        gs_measure_tail(given.matrix, given.tails, j);
}

/* The cells go backwards, since no cell of a wave may need another. */
void fake_solve_sylvester_wave(const void *queued) {
    arguments given = reached(queued);
    gs_sylvester_wave *wave = &given.wave;
    reach_place(&given.matrix, &wave->a, given.matrix.rows, given.matrix.rows);
    reach_place(&given.matrix, &wave->b, given.matrix.cols, given.matrix.cols);
    REACH(wave->row_starts, wave->first_row + wave->cells + 1);
    REACH(wave->column_starts, wave->wave - wave->first_row + 2);
    REACH(wave->is_singular, 1);
    for (int64_t cell = wave->cells - 1; cell >= 0; cell--)
        gs_solve_sylvester_cell(given.matrix, *wave, cell);
    if (wave->row_starts[wave->first_row + 1] == given.matrix.rows &&
        wave->column_starts[wave->wave - wave->first_row + 1] == given.matrix.cols)
        spoil("trsyl", &given.matrix, 0);
}

void fake_factor_signed_panel(const void *queued) {
    const arguments given = reached(queued);
    gs_signed_corner corner = {0};
    gs_factor_signed_panel(given.matrix, &corner);
    spoil("signed_lu", &given.matrix, 'L');
}
