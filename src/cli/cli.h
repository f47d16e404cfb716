/* The gpushim command. docs/command.md is its manual. It is short-lived, so small strings are never freed. */
#pragma once

#include "src/runtime/log.h"

#include <stddef.h>

enum { GS_EXIT_PROBLEM = 1, GS_EXIT_USAGE = 2, GS_EXIT_CANNOT_RUN = 126, GS_EXIT_NOT_FOUND = 127 };

#define GS_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Each takes the words after its name, and returns the exit status. */
int gs_run(char **words);
int gs_doctor(char **words);
int gs_tune(char **words);
int gs_advise(char **words);
int gs_julia(char **words);

/* Writes one line to stderr. */
GS_PRINTF(1) void gs_say(const char *format, ...);

/* The same, and exits with `status`. */
GS_PRINTF(2) _Noreturn void gs_quit(int status, const char *format, ...);

/* These two exit if memory runs out. The memory is zero, and children write to it as well. */
GS_PRINTF(1) char *gs_format(const char *format, ...);
void *gs_shared_memory(size_t bytes);

/* The first `count` of `head`, and then `tail`, which ends with NULL as the result does. */
char **gs_join_words(char *const *head, size_t count, char *const *tail);
