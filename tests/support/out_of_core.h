/* For the suites of LAPACK calls that do not fit in GPU memory. */
#pragma once

#include "tests/support/lapack.h"

/* Limits GPU memory to half a matrix of order `n`, and returns the bytes. */
long limit_to_half(char precision, int n);

/* Runs `body` in a child with an empty trace, and asserts that it ends well. */
void in_child(void (*body)(long), long argument);

/* Calls of order `n` that together take every sort of step. False past the last. */
bool nth_driver_in_blocks(long nth, int n, lapack_case *found);
