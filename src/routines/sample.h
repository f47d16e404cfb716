/* Small made-up calls, which make CUDA load the kernels that real calls of their kind will launch. */
#pragma once

#include "src/call/call.h"

/* A described call with its operands, in one block to be freed. NULL if the kind has too little to load, or
 * if there is no memory. */
gs_call *gs_sample_call(gs_work_kind kind, gs_precision precision);
