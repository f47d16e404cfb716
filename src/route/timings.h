/* This process's timing history, which starts from the saved profile. For any thread that has its signals
 * blocked. */
#pragma once

#include "src/runtime/profile.h"

/* As in policy/learn.h. */
gs_work gs_timings_correct(gs_routine routine, gs_work work);
gs_verdict gs_timings_explore(gs_routine routine, const gs_gpu_state *gpu, const gs_work *work,
                              gs_verdict verdict);
void gs_timings_learn(gs_routine routine, const gs_work *work, bool on_gpu, double seconds);

/* As in policy/spinning.h. */
gs_verdict gs_timings_avoid_spinning(gs_verdict verdict);

/* For fork, so that the child gets a whole history. */
void gs_timings_lock(void);
void gs_timings_unlock(void);
