/* Keeps our work on a program's thread from showing: in errno, as a floating-point flag or trap, or as a
 * cancellation point that BLAS does not have. */
#pragma once

#include "src/runtime/processor.h"

#include <errno.h>
#include <pthread.h>

typedef struct {
    int error;
    int cancellation;
    gs_fp_state fp;
} gs_thread_state;

static inline gs_thread_state gs_thread_save(void) {
    gs_thread_state saved = {.error = errno, .fp = gs_fp_get()};
    gs_fp_set(gs_fp_default);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancellation);
    return saved;
}

static inline void gs_thread_restore(const gs_thread_state *saved) {
    gs_fp_set(saved->fp);
    errno = saved->error;
    pthread_setcancelstate(saved->cancellation, NULL);
}
