/* Finds the CPU routine that a call would have reached without gpushim. */
#pragma once

#include "src/cpu/modules.h"

enum { GS_NO_SUCH_ROUTINE_STATUS = 127 }; /* as the loader's own for an undefined symbol */

typedef enum {
    GS_FOR_EVERYONE, /* the answer does not depend on who calls */
    GS_FOR_CALLER,   /* it holds for the calling module */
    GS_FOR_NOW,      /* a guess, which the next library to be loaded may overturn */
} gs_validity;

typedef struct {
    void *routine;
    gs_validity validity;
} gs_found;

/* `caller` may be NULL. `width` is the integer size that `name` implies, or 0. The routine's library stays
 * loaded as long as the answer holds. If no library has the routine, the process ends with a message. */
gs_found gs_search(const gs_modules *modules, const gs_module *caller, const char *name, int width);

/* The same for a LAPACK routine that is never offloaded. If the caller has a library with it, that runs it,
 * whatever stands in for BLAS. */
gs_found gs_search_own_first(const gs_modules *modules, const gs_module *caller, const char *name, int width);

/* The same for a name that is not BLAS's or LAPACK's, which only the program's own libraries are asked for.
 * The routine is NULL if they lack it. */
gs_found gs_search_program(const gs_modules *modules, const gs_module *caller, const char *name);
