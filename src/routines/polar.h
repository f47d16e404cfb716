/* The polar decomposition A = X H, where H is Hermitian and has A's singular values for its eigenvalues. */
#pragma once

#include "src/routines/algebra.h"

/* X is unitary, except that it may shrink the directions in which A is no more than rounding. */
typedef struct {
    bool is_unitary;
    int64_t nullity; /* how many of those there are */
} gs_polar;

/* For a square `a` that is finite and not all zeros. */
gs_polar gs_dev_polar(gs_job *job, gs_view a, gs_view x, gs_view h);
