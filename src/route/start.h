/* What this process knows that bears on starting CUDA: its age, and the calls that a GPU would have won. */
#pragma once

#include "policy/decide.h"
#include "src/call/call.h"
#include "src/runtime/signals.h"

/* The process begins now, and has missed nothing. */
void gs_start_reset(void);

/* Whether the CPU library of `call` has a thread for every core of this process. */
bool gs_library_fills_cores(const gs_call *call);

/* The GPUs as the policy is to see them for `call`. */
gs_gpu_state gs_gpu_state_for(const gs_call *call);

/* Notes a call that stays on the CPU only because the GPU does not run. */
void gs_note_missed_call(const gs_call *call, gs_times predicted);

/* Starts what `call` and all missed calls need, and has their kernels loaded. Tells why the call cannot use
 * the GPU yet, and leaves `signals` held. */
gs_reason gs_start_in_background(const gs_call *call, gs_signal_hold *signals);

/* Starts everything in the background, if the options ask for that. */
void gs_start_if_eager(void);
