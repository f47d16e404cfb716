/* The routines that can be offloaded: each family in four precisions. */
#pragma once

#include "policy/model.h"

#include <stddef.h>

/* Each with its name for real matrices, and for complex ones. */
// clang-format off
#define GS_FAMILIES(X) \
    X(GS_GEMM, gemm, gemm) X(GS_SYRK, syrk, syrk) \
    X(GS_GEMV, gemv, gemv) X(GS_SYMV, symv, hemv) X(GS_GBMV, gbmv, gbmv) X(GS_SBMV, sbmv, hbmv) \
    X(GS_TRMV, trmv, trmv) X(GS_TRSV, trsv, trsv) \
    X(GS_GETRF, getrf, getrf) X(GS_GETRI, getri, getri)
// clang-format on

#define GS_FAMILY_ID(id, name, complex_name) id,
typedef enum { GS_FAMILIES(GS_FAMILY_ID) GS_FAMILY_COUNT } gs_family_id;

typedef int gs_routine;
#define GS_ROUTINE(family, precision) ((gs_routine)(family)*GS_PRECISION_COUNT + (gs_routine)(precision))
enum { GS_ROUTINE_COUNT = GS_ROUTINE(GS_FAMILY_COUNT, 0) };

static inline gs_family_id gs_family_of(gs_routine routine) {
    return (gs_family_id)(routine / GS_PRECISION_COUNT);
}

static inline gs_precision gs_precision_of(gs_routine routine) {
    return (gs_precision)(routine % GS_PRECISION_COUNT);
}

static inline size_t gs_element_size(gs_precision precision) {
    return (gs_is_double(precision) ? sizeof(double) : sizeof(float)) * (gs_is_complex(precision) ? 2 : 1);
}

/* The plain name, such as "dgemm". Without its first letter it is the family's name. */
static inline const char *gs_routine_name(gs_routine routine) {
#define GS_FAMILY_NAMES(id, name, complex_name) "s" #name, "d" #name, "c" #complex_name, "z" #complex_name,
    static const char names[][12] = {GS_FAMILIES(GS_FAMILY_NAMES)};
    return names[routine];
}
