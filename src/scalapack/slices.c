#include "src/scalapack/slices.h"

#include "src/call/call.h"
#include "src/runtime/options.h"
#include "src/runtime/thread_state.h"
#include "src/scalapack/blacs.h"

enum {
    GOOD_THICKNESS = 2048, /* twice this gains another tenth, for twice the buffers */
    LEAST_LOCAL_ORDER = 512,
};

static _Thread_local int thin_calls __attribute__((tls_model("initial-exec")));

int gs_usual_slice_thickness(void) {
    return gs_options.pblas_block == 0 && gs_options.scalapack != GS_SCALAPACK_OFF ? GOOD_THICKNESS
                                                                                   : gs_options.pblas_block;
}

int gs_slice_thickness(void) {
    return thin_calls > 0 ? gs_options.pblas_block : gs_usual_slice_thickness();
}

void gs_begin_thin_slices(void) {
    thin_calls++;
}

void gs_end_thin_slices(void) {
    thin_calls--;
}

static bool is_small(gs_precision precision, const void *routine, int32_t m, int32_t n,
                     const gs_descriptor *result) {
    if (gs_min(m, n) < LEAST_LOCAL_ORDER)
        return true;
    gs_grid grid = {.context = result->context, .library = routine};
    const gs_thread_state saved = gs_thread_save();
    const bool has_grid = !gs_has_wide_integers(result) && gs_find_grid(&grid, precision) && grid.row >= 0;
    gs_thread_restore(&saved);
    return has_grid && gs_min(m / grid.rows, n / grid.cols) < LEAST_LOCAL_ORDER;
}

void gs_run_product(gs_precision precision, void *routine, void *const word[GS_PRODUCT_WORDS]) {
    enum { M = 2, N, DESCC = GS_PRODUCT_WORDS - 1 };
    void *const *x = word;
    const bool is_thin = gs_options.scalapack != GS_SCALAPACK_OFF &&
                         is_small(precision, routine, *(int32_t *)x[M], *(int32_t *)x[N], x[DESCC]);
    thin_calls += is_thin;
    ((void (*)(void *, ...))routine)(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11],
                                     x[12], x[13], x[14], x[15], x[16], x[17], x[18]);
    thin_calls -= is_thin;
}
