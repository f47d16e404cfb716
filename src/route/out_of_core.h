/* A factorisation, solve or inverse that does not fit in GPU memory runs as a series of calls on its blocks.
 */
#pragma once

#include "src/route/route.h"
#include "src/runtime/thread_state.h"

/* For a call that the GPU has refused as GS_OUT_OF_MEMORY. Either it is done and the outcome is GS_OK or
 * mended, or every input is as it was. `program` is the thread's state before the call. */
void gs_run_out_of_core(gs_routing *routing, const gs_call *call, gs_thread_state *program);
