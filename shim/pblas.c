/* PBLAS cuts its products into slices as thick as pilaenv_ answers. */
#include "src/route/dispatch.h"
#include "src/runtime/log.h"
#include "src/scalapack/slices.h"

/* The answer fills the register, so it is right for integers of either width. */
typedef int64_t pilaenv(const void *context, const char *precision, size_t precision_length);

/* For a static ScaLAPACK, whose own the linker has left out in favour of ours. */
static int64_t usual_block(const void *context, const char *precision, size_t precision_length) {
    (void)context, (void)precision, (void)precision_length;
    return 32;
}

static void explain(void) {
    gs_thread_state saved = gs_thread_save();
    if (gs_usual_slice_thickness() > 0)
        gs_log(GS_LOG_INFO, "PBLAS takes its block size, %d, from %s", gs_usual_slice_thickness(),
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
    const int block = gs_slice_thickness();
    return block > 0 ? block : ((pilaenv *)binding->routine)(context, precision, precision_length);
}
