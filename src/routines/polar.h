/* The polar decomposition A = X H, where H is Hermitian and has A's singular values for its eigenvalues. */
#pragma once

#include "src/routines/algebra.h"

/* For a square `a` that is finite and not all zeros. X is unitary, except that it may shrink the directions
 * in which A is no more than rounding. Tells whether there are none. */
bool gs_dev_polar(gs_job *job, gs_view a, gs_view x, gs_view h);
