/* The integer width of a CPU library whose names do not tell. */
#pragma once

#include <stdbool.h>

/* Whether `address` lies in this library, which must never be taken for a CPU library. */
bool gs_is_ours(const void *address);

/* The size in bytes, 4 or 8, of the integers of the library that defines `routine`; 0 if it will not tell. */
int gs_probe_width(const void *routine);
