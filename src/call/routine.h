/* The routines that can be offloaded: each family in up to four precisions. */
#pragma once

#include "policy/model.h"
#include "src/call/row.h"

#include <stddef.h>

typedef enum {
#define ROW(id, ...) id,
#include "src/call/routines.def"
    GS_FAMILY_COUNT
} gs_family_id;

typedef int gs_routine;
#define GS_ROUTINE(family, precision) ((gs_routine)(family)*GS_PRECISION_COUNT + (gs_routine)(precision))
enum { GS_ROUTINE_COUNT = GS_ROUTINE(GS_FAMILY_COUNT, 0) };

static inline gs_family_id gs_family_of(gs_routine routine) {
    return (gs_family_id)(routine / GS_PRECISION_COUNT);
}

static inline gs_precision gs_precision_of(gs_routine routine) {
    return (gs_precision)(routine % GS_PRECISION_COUNT);
}

/* What routines.def says of a family. */
typedef struct {
    char name[GS_PRECISION_COUNT][16];
    unsigned precisions; /* a bit for each that it comes in */
    gs_work_kind kind;
    double gate_flops; /* the most operations for each unit of the product that its gate compares */
} gs_row;

enum {
    GS_PRECISIONS_D = 1 << GS_D,
    GS_PRECISIONS_CZ = 1 << GS_C | 1 << GS_Z,
    GS_PRECISIONS_SDCZ = 1 << GS_S | GS_PRECISIONS_D | GS_PRECISIONS_CZ,
};

static inline const gs_row *gs_row_of(gs_routine routine) {
    static const gs_row rows[] = {
#define ROW(id, name, complex_name, precisions, kind, gate, ...)   \
    {{"s" #name, "d" #name, "c" #complex_name, "z" #complex_name}, \
     GS_PRECISIONS_##precisions,                                   \
     kind,                                                         \
     GS_FIRST(GS_##gate)},
#include "src/call/routines.def"
    };
    return &rows[gs_family_of(routine)];
}

static inline gs_work_kind gs_kind_of(gs_routine routine) {
    return gs_row_of(routine)->kind;
}

/* Whether the family is the Hermitian twin of a symmetric one, and so has no real routines. */
static inline bool gs_is_hermitian(gs_routine routine) {
    return gs_row_of(routine)->precisions == GS_PRECISIONS_CZ;
}

static inline bool gs_routine_exists(gs_routine routine) {
    return gs_row_of(routine)->precisions >> gs_precision_of(routine) & 1;
}

static inline size_t gs_real_size(gs_precision precision) {
    return gs_is_double(precision) ? sizeof(double) : sizeof(float);
}

static inline size_t gs_element_size(gs_precision precision) {
    return gs_real_size(precision) * (gs_is_complex(precision) ? 2 : 1);
}

/* The plain name, such as "dgemm". Without its first letter it is the family's name. */
static inline const char *gs_routine_name(gs_routine routine) {
    return gs_row_of(routine)->name[gs_precision_of(routine)];
}
