/* The way of a ScaLAPACK driver from its exported name to one of the two routes. */
#pragma once

#include "src/scalapack/driver_call.h"

/* Does the call, whose routine and words are set, and counts it. */
void gs_run_driver(gs_driver_call *call);

/* Whether ScaLAPACK is running a driver on this thread that is too small to gain from thick slices. All ranks
 * of the driver's grid say the same. */
bool gs_is_in_small_driver(void);
