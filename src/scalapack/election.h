/* The ranks of a grid agree on one of them to solve a problem, or on leaving it to ScaLAPACK. Ranks that
 * disagreed would hang, so whatever may differ between them goes through a vote. All must call this together.
 */
#pragma once

#include "src/runtime/report.h"
#include "src/scalapack/gathered.h"

typedef struct {
    gs_outcome outcome; /* GS_OK on all ranks or on none. The bytes are the root's alone */
    gs_times predicted; /* by this rank */
    double gpu_seconds; /* from the gathering on; 0 if it did not come to that */
} gs_election;

/* If the outcome is GS_OK the call is done. Otherwise its inputs are untouched. */
gs_election gs_solve_on_elected_rank(gs_gathered *problem, bool rounds_to_nearest);
