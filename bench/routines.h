/* The routines of src/call/routines.def as a program sees them: a prototype for each name, with 32-bit
 * integers. Declaring a name does not link to it. */
#pragma once

#include "src/call/signature.h"

/* By its plain name, such as "dgemm" or "dgetrf_batch"; -1 if there is none. */
static inline gs_routine routine_named(const char *name, size_t length) {
    for (gs_routine routine = 0; routine < GS_ROUTINE_COUNT; routine++)
        if (gs_routine_exists(routine) && strlen(gs_routine_name(routine)) == length &&
            strncmp(gs_routine_name(routine), name, length) == 0)
            return routine;
    return -1;
}

/* Fortran's, if it has one. */
static inline const gs_exported_name *first_name_of(gs_routine routine) {
    const gs_exported_name *name = gs_exported_names();
    while (name->routine != routine)
        name++;
    return name;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations
#define FORTRAN_PARAMETER(precision, passing, reader, type, name) , FORTRAN_##passing(type) name
#define FORTRAN_LENGTH(precision, passing, reader, type, name) GS_IF_OPTION_##passing(, size_t)
#define FORTRAN_OPTION(type) const char *
#define FORTRAN_INTEGER(type) const int *
#define FORTRAN_SCALAR(type) const void *
#define FORTRAN_REAL_SCALAR(type) const void *
#define FORTRAN_ADDRESS(type) type

#define CBLAS_PARAMETER(precision, passing, reader, type, name) , CBLAS_##passing(precision, type) name
#define CBLAS_OPTION(precision, type) int
#define CBLAS_INTEGER(precision, type) int
#define CBLAS_SCALAR(precision, type) GS_CBLAS_SCALAR_##precision
#define CBLAS_REAL_SCALAR(precision, type) GS_CBLAS_REAL_##precision
#define CBLAS_ADDRESS(precision, type) type

#define DECLARE_FORTRAN(p, symbol, list) \
    void symbol(                         \
        GS_REST(GS_FOR_ARGUMENTS(FORTRAN_PARAMETER, p, list) GS_FOR_ARGUMENTS(FORTRAN_LENGTH, p, list)));
#define DECLARE_CBLAS(p, symbol, list) void symbol(int layout GS_FOR_ARGUMENTS(CBLAS_PARAMETER, p, list));
#define DECLARE_LAPACK DECLARE_FORTRAN
#define DECLARE_LINPACK GS_NOTHING /* R's, which is not linked */
#define DECLARE_FORTRAN_BATCH DECLARE_FORTRAN
#define DECLARE_CBLAS_BATCH DECLARE_CBLAS
#define DECLARE_CBLAS_GROUPS GS_NOTHING
#define DECLARE(interface, ...) DECLARE_##interface(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#define ROW(id, name, complex_name, precisions, kind, gate, helper, names, arguments) \
    GS_FOR_NAMES(DECLARE, arguments, precisions, names)
#include "src/call/routines.def"
