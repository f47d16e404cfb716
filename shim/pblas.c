/* PBLAS cuts its products into slices as thick as pilaenv_ answers. ScaLAPACK's own says 32, which is too
 * thin to pay for a trip to the GPU. Ranks that disagree would hang, so the answer rests on the options
 * alone, never on whether this rank has a GPU. */
#include "src/route/dispatch.h"
#include "src/runtime/log.h"
#include "src/scalapack/dispatch.h"

/* The answer fills the register, so it is right for integers of either width. */
typedef int64_t pilaenv(const void *context, const char *precision, size_t precision_length);

/* For a static ScaLAPACK, whose own the linker has left out in favour of ours. */
static int64_t usual_block(const void *context, const char *precision, size_t precision_length) {
    (void)context, (void)precision, (void)precision_length;
    return 32;
}

/* For GPUSHIM_SCALAPACK. Twice this gains another tenth, for twice the buffers. */
enum { GOOD_BLOCK = 2048 };

/* 0 leaves it to ScaLAPACK. */
static int chosen_block(void) {
    return gs_options.pblas_block == 0 && gs_options.scalapack != GS_SCALAPACK_OFF ? GOOD_BLOCK
                                                                                   : gs_options.pblas_block;
}

static void explain(void) {
    gs_thread_state saved = gs_thread_save();
    if (chosen_block() > 0)
        gs_log(GS_LOG_INFO, "PBLAS takes its block size, %d, from %s", chosen_block(),
               gs_options.pblas_block > 0 ? "GPUSHIM_PBLAS_BLOCK" : "GPUSHIM_SCALAPACK");
    else
        gs_log(GS_LOG_INFO, "PBLAS keeps its own block size, which GPUSHIM_PBLAS_BLOCK would raise");
    gs_thread_restore(&saved);
}

static gs_symbol symbol = {.name = "pilaenv_", .fallback = (void *)usual_block};

__attribute__((visibility("default"))) int64_t pilaenv_(const void *context, const char *precision,
                                                        size_t precision_length) {
    const void *caller = __builtin_return_address(0);
    const gs_binding *binding = gs_bound(&symbol, caller);
    if (!binding) {
        binding = gs_bind_first_call(&symbol, caller);
        explain();
    }
    const int block = gs_is_in_small_driver() ? gs_options.pblas_block : chosen_block();
    return block > 0 ? block : ((pilaenv *)binding->routine)(context, precision, precision_length);
}
