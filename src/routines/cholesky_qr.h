/* geqrf of a tall panel from products, which cuSOLVER does a column at a time. */
#pragma once

#include "src/routines/solver.h"

/* The width of the next such panel of `a`; 0 if cuSOLVER would be as quick. */
int64_t gs_cholesky_qr_width(const gs_job *job, gs_view a);

/* Leaves LAPACK's reflectors and R in `panel`, unchecked. False if the panel does not suit the method, or
 * memory is short; it is then as it was. */
bool gs_dev_cholesky_qr(gs_job *job, gs_view panel, gs_view tau);
