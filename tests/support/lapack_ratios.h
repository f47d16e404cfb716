/* The test ratios that the entries of lapack_families.c name, and their parts. */
#pragma once

#include "tests/support/lapack.h"

/* `error` in units of `scale` roundings for each row or column. */
double in_roundings(const lapack_call *call, double error, double scale);

/* The larger ratio, or NaN if either is. */
double worse(double a, double b);

/* Of the columns for "CN", and of the rows for "NC". */
double orthogonality_ratio(const lapack_call *call, const char *ops, const matrix *q);

/* How far an operand is from the one that the CPU library leaves. */
double ratio_to_cpu(const lapack_call *before, const lapack_call *after, operand_name which);

double cholesky_ratio(const lapack_call *call, const matrix *whole, const matrix *factor);

typedef double test_ratio(const lapack_call *before, const lapack_call *after);
test_ratio factor_ratio, solve_ratio, lu_inverse_ratio, triangle_inverse_ratio, condition_ratio;
test_ratio ldl_ratio, sylvester_ratio;
test_ratio qr_ratio, pivoted_qr_ratio, linear_model_ratio, product_with_q_ratio, least_squares_ratio;
test_ratio symmetric_eigen_ratio, general_eigen_ratio, schur_ratio, svd_ratio;
