/* Calls any routine by its row in src/call/routines.def. Arguments are given by their names there, and by
 * address as for Fortran, whatever the convention. */
#pragma once

#include "src/call/signature.h"

typedef enum { SHIM, CPU } library;
typedef enum { FORTRAN, COL_MAJOR, ROW_MAJOR, CONVENTION_COUNT } convention;

typedef struct {
    library which;
    gs_routine routine;
    convention convention;
    int alias; /* counts the routine's names for that convention: 1 picks gemmtr, or a batch of groups */
} callee;

/* A list of them ends at one without a name. It may hold some that the routine lacks. */
typedef struct {
    const char *name;
    const void *address;
} named_argument;

#define NAMED(...) ((const named_argument[]){__VA_ARGS__, {0}})
#define INTEGER(value) (&(int){(int)(value)})

/* `options` has Fortran's letters, in the routine's order. */
void call_routine(callee target, const char *options, const named_argument *arguments);

/* The parts of that. Each fails the test if it finds nothing. */
void *find_symbol(library which, const char *symbol);
void *find_routine(callee target);
const void *find_argument(const named_argument *arguments, const char *name);

gs_routine routine_of(gs_family_id id, char precision);

/* Of those that the family comes in. */
char nearest_precision(gs_family_id id, char precision);

/* That of its real routines, such as "syevd". */
const char *family_name(gs_family_id id);

static inline int cblas_layout(convention used) {
    return used == ROW_MAJOR ? GS_ROW_MAJOR : GS_COL_MAJOR;
}
