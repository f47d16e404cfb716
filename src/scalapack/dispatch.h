/* The way of a ScaLAPACK driver from its exported name to one of the two routes. */
#pragma once

#include "src/scalapack/driver_call.h"

/* Does the call, whose routine and words are set, and counts it. */
void gs_run_driver(gs_driver_call *call);
