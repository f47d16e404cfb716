/* The sorting of a finished Schur form, on the calling thread, since the caller's function selects the
 * values. */
#pragma once

#include "src/call/call.h"

/* Reorders with the CPU library's trsen, which is the call's helper. Sets sdim, the condition numbers and
 * info as geesx does. The workspaces must suffice for any selection. */
void gs_sort_schur_form(const gs_call *call, const gs_geesx_args *x);
