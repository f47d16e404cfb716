/* Products of small whole numbers, which are exact: one changed element always shows. */
#pragma once

#include "shim/include/gpushim.h"
#include "tests/support/matrix.h"

void fill_with_whole_numbers(const matrix *a);

/* Multiplies a matrix of doubles by a vector, through dgemv or, for a triangle, dtrmv, and checks the result
 * against a plain loop. `option` is 'N' or 'T'; 'R' takes the row-major view. Returns the cache hits. */
int check_exact_product(const matrix *a, char option);

gpushim_counters counters_of(const char *routine);
