/* The drivers of scalapack.def. Options and reports number them after the routines of routine.h. */
#pragma once

#include "src/call/routine.h"

typedef enum {
#define DRIVER(id, ...) id,
#include "src/call/scalapack.def"
    GS_DRIVER_COUNT
} gs_driver_id;

#define GS_DRIVER(id, precision) (GS_ROUTINE_COUNT + GS_ROUTINE(id, precision))
enum { GS_NAMED_COUNT = GS_DRIVER(GS_DRIVER_COUNT, 0) };

static inline bool gs_is_driver(gs_routine routine) {
    return routine >= GS_ROUTINE_COUNT;
}

static inline gs_driver_id gs_driver_of(gs_routine driver) {
    return (gs_driver_id)gs_family_of(driver - GS_ROUTINE_COUNT);
}

/* LAPACK's routine of the same name. */
static inline gs_routine gs_lapack_twin(gs_routine driver) {
    static const gs_family_id families[] = {
#define DRIVER(id, name, complex_name, family, ...) family,
#include "src/call/scalapack.def"
    };
    return GS_ROUTINE(families[gs_driver_of(driver)], gs_precision_of(driver));
}

/* The name of a routine or a driver, such as "dgemm" or "pdsyevd"; empty if there is none in that precision.
 */
static inline const char *gs_plain_name(gs_routine routine) {
    static const char names[][GS_PRECISION_COUNT][8] = {
#define DRIVER(id, name, complex_name, ...) {"ps" #name, "pd" #name, "pc" #complex_name, "pz" #complex_name},
#include "src/call/scalapack.def"
    };
    if (gs_is_driver(routine))
        return names[gs_driver_of(routine)][gs_precision_of(routine)];
    return gs_routine_exists(routine) ? gs_routine_name(routine) : "";
}
