/* The innermost loop of every transfer. */
#pragma once

#include <stddef.h>

/* Who reads the copy next, which decides where it should be left. */
typedef enum {
    GS_FOR_PROGRAM_SOON,  /* in the caches */
    GS_FOR_PROGRAM_LATER, /* in memory, which saves reading the lines that are overwritten */
    /* The same, and the link writes the source next, at two thirds of its speed unless that too has left the
     * core's own cache. Seeing to it costs the core some time. */
    GS_FOR_PROGRAM_AND_LINK,
    GS_FOR_LINK, /* anywhere but in a core's own cache, which the link reads slowly */
} gs_reader;

/* memcpy for one of a series of runs. `following` is the source of the next, which is requested early: the
 * processor's own prefetcher cannot guess it. */
void gs_copy_run(char *to, const char *from, size_t bytes, const char *following, gs_reader reader);

/* Makes the runs copied so far visible to other threads and to the GPU. */
void gs_copy_publish(void);
