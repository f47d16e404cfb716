/* Whether gathering a problem on this rank would pay. It learns from the calls of both routes. */
#pragma once

#include "policy/decide.h"
#include "src/scalapack/gathered.h"

/* GS_OFFLOAD, with the time worth waiting for the start; or GS_STAY. Now and then it is a trial of the route
 * that looks worse. */
gs_verdict gs_judge_gathering(const gs_gathered *problem);

/* The same without trials. `scalapack_seconds` is what that has just taken for the call, or 0. */
gs_verdict gs_reconsider_gathering(const gs_gathered *problem, double scalapack_seconds);

/* Notes the time of a route. A GPU that gave the call back has taken that of both. */
void gs_learn_gathering(const gs_gathered *problem, bool on_gpu, double seconds);
