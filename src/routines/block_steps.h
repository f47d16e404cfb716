/* Families that have no exported name. They are steps of LAPACK calls that run in blocks, and each takes the
 * arguments of the routine that it is named after. */
#pragma once

#include "src/call/family.h"

/* In one tile, and checked as LAPACK's solves are. alpha is 1 or -1. */
extern const gs_family gs_block_trsm_or_trmm;

/* With a small X A - I, as getri and potri need, where trtri's own is A X - I. The diagonal is not a unit. */
extern const gs_family gs_block_trtri;

/* U U* or L* L in place of the triangle, described as a potri. */
extern const gs_family gs_block_lauum;
