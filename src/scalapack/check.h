/* Whether ScaLAPACK would accept a call. One in doubt is left to it, so these may be stricter than it is. */
#pragma once

#include "src/scalapack/driver_call.h"

/* Judges what is the same on all ranks, without a message, and finds the call's grid. A call of less than
 * `least_order` is too small. */
gs_reason gs_check_common(gs_driver_call *call, int least_order);

/* A digest of those common arguments, which is not negative. */
int32_t gs_common_digest(const gs_driver_call *call);

/* The rest can differ between ranks. */

bool gs_has_valid_arrays(const gs_driver_call *call);

/* Asks ScaLAPACK, so all ranks must call it together. If it is true, each workspace begins with the answer.
 */
bool gs_has_enough_workspace(const gs_driver_call *call);
