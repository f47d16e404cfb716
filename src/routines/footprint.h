/* The GPU memory that a factorisation, solve or inverse takes, as far as that is known before it runs. */
#pragma once

#include "src/call/call.h"

/* The bytes that a call is sure to need besides its operands. */
double gs_least_scratch(const gs_call *call);

/* Those that it is likely to, with cuSOLVER's workspace and the checks. */
double gs_likely_scratch(const gs_call *call);

/* The same with its operands. */
double gs_likely_footprint(const gs_call *call);
