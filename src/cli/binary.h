/* What a program or library file shows of its BLAS. */
#pragma once

#include "src/call/routine.h"

typedef struct {
    bool is_elf, is_32_bit;
    bool has_loader;                 /* false for a static executable, and for most libraries */
    bool imports;                    /* the symbol asked about */
    char defined[32];                /* one routine that can be offloaded and is in the file; empty if none */
    bool exports_blas;               /* such a routine is among its dynamic symbols */
    bool has_blas_text;              /* the names that BLAS reports errors by, which survive stripping */
    bool imported[GS_ROUTINE_COUNT]; /* in any spelling */
} gs_binary;

/* Whether `path` is a regular file that we may execute. */
bool gs_can_run(const char *path);

/* The file that a command of this name runs, by PATH; `name` itself if that has none. */
const char *gs_locate_program(const char *name);

/* `symbol` may be NULL. All is false for a file that cannot be read. */
gs_binary gs_inspect(const char *path, const char *symbol);

/* The routine that `symbol` is a spelling of; -1 unless it can be offloaded. */
gs_routine gs_routine_of_symbol(const char *symbol);
