/* What the entries of lapack_families.c complete a new call with. */
#pragma once

#include "tests/support/lapack.h"

void add_right_hand_sides(lapack_call *call);
void add_sides_and_threshold(lapack_call *call); /* gelsd's, at machine precision */
void add_multiplicand(lapack_call *call);        /* ormqr's C */
void add_free_columns(lapack_call *call);
void add_sides_and_free_columns(lapack_call *call);
void add_linear_model(lapack_call *call);
void add_sylvester_operands(lapack_call *call);
void add_schur_operands(lapack_call *call);
void add_definite_b(lapack_call *call);
void add_singular_vectors(lapack_call *call);
void add_general_eigen(lapack_call *call);
void add_selection(lapack_call *call); /* ranges that hold some of a random matrix's eigenvalues */
void set_norm(lapack_call *call);
