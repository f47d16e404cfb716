/* The inverse of a triangle, as a step of a job. */
#pragma once

#include "src/routines/algebra.h"

/* Returns the whole inverse in scratch memory, guarded and checked. Its residual is small on the triangle's
 * side. */
gs_view gs_dev_trtri(gs_job *job, gs_triangle triangle);
