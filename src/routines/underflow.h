/* cuSOLVER's reduction to tridiagonal form takes a column's length from plain squares. If those are
 * subnormal, its reflector is not orthogonal. This keeps a Hermitian matrix's columns away from there. */
#pragma once

#include "src/exec/kernels.h"

double gs_power_of_two_below(double value);

/* Scales `a`, whose columns have these sizes, and drops elements that are far below rounding. In a job's
 * second try it adds noise at the level of rounding too. Returns the factor, which is a power of two. */
double gs_avoid_underflow(gs_job *job, gs_view a, const gs_column_sizes *columns);
