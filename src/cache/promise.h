/* Proof by the program's word, given through gpushim.h. Any thread may use it. */
#pragma once

#include "src/cache/region.h"

enum { GS_MOST_PROMISES = 256 };

/* False if there are too many. */
bool gs_promise_begin(gs_range range);

/* Ends every promise that begins at `start`. False if there is none. */
bool gs_promise_end(uintptr_t start);

/* The oldest promise in force that covers `range`, or 0. A number is never given out again. */
uint64_t gs_promise_for(gs_range range);

bool gs_promise_holds(uint64_t promise);
