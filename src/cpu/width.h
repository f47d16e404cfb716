/* The integer width of a CPU library whose names do not tell. */
#pragma once

/* The size in bytes, 4 or 8, of the integers of the library that defines `routine`; 0 if it will not tell. */
int gs_probe_width(const void *routine);
