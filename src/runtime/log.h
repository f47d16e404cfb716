/* Text that leaves the library. It bypasses the program's stdio streams and locale. */
#pragma once

#include "src/runtime/options.h"

#define GS_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* Writes one line, if GPUSHIM_LOG asks for `level`. */
GS_PRINTF(2) void gs_log(gs_log_level level, const char *format, ...);

/* Writes one line to stderr whatever the options, and ends the process with `status`. */
GS_PRINTF(2) _Noreturn void gs_fatal(int status, const char *format, ...);

/* The file that `destination` names for this process, to be freed; NULL for stderr. */
char *gs_destination_path(const gs_destination *destination);

/* Appends `text` to the file `path`, or replaces its contents; NULL is stderr. Sets errno on failure. */
bool gs_write_text(const char *path, const char *text, bool append);
