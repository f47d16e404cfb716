/* Complex arithmetic for the host and the kernels alike. C's own would need a run-time library. */
#pragma once

#ifdef __CUDACC__
#define GS_ANYWHERE static __device__ __forceinline__
#else
#define GS_ANYWHERE static inline
#endif

typedef struct {
    double re, im;
} gs_complex;

GS_ANYWHERE gs_complex gs_complex_of(double re, double im) {
    const gs_complex z = {re, im};
    return z;
}

GS_ANYWHERE gs_complex gs_plus(gs_complex a, gs_complex b) {
    return gs_complex_of(a.re + b.re, a.im + b.im);
}

GS_ANYWHERE gs_complex gs_minus(gs_complex a, gs_complex b) {
    return gs_complex_of(a.re - b.re, a.im - b.im);
}

GS_ANYWHERE gs_complex gs_times_real(gs_complex a, double factor) {
    return gs_complex_of(a.re * factor, a.im * factor);
}

GS_ANYWHERE gs_complex gs_product(gs_complex a, gs_complex b) {
    return gs_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

GS_ANYWHERE gs_complex gs_conjugate_if(int conjugates, gs_complex a) {
    return gs_complex_of(a.re, conjugates ? -a.im : a.im);
}

GS_ANYWHERE double gs_square(gs_complex a) {
    return a.re * a.re + a.im * a.im;
}

/* The size by which LAPACK chooses pivots. */
GS_ANYWHERE double gs_abs1(gs_complex a) {
    return __builtin_fabs(a.re) + __builtin_fabs(a.im);
}

GS_ANYWHERE gs_complex gs_reciprocal(gs_complex a) {
    if (a.im == 0)
        return gs_complex_of(1 / a.re, 0);
    const double scale = 1 / gs_abs1(a);
    const gs_complex scaled = gs_times_real(a, scale);
    return gs_times_real(gs_conjugate_if(1, scaled), scale / gs_square(scaled));
}

typedef struct {
    gs_complex at[2][2];
} gs_two_by_two;

/* Of a pivot block, whose elements off the diagonal are its largest. Dividing by them first keeps the
 * determinant in range. */
GS_ANYWHERE gs_two_by_two gs_inverse_of_pivot(gs_two_by_two d) {
    const gs_complex over_above = gs_reciprocal(d.at[0][1]);
    const gs_complex over_below = gs_reciprocal(d.at[1][0]);
    const gs_complex first = gs_product(d.at[0][0], over_above);
    const gs_complex second = gs_product(d.at[1][1], over_below);
    const gs_complex t = gs_reciprocal(gs_minus(gs_complex_of(1, 0), gs_product(first, second)));
    gs_two_by_two inverse;
    inverse.at[0][1] = gs_product(t, over_below);
    inverse.at[1][0] = gs_product(t, over_above);
    inverse.at[0][0] = gs_times_real(gs_product(second, inverse.at[1][0]), -1);
    inverse.at[1][1] = gs_times_real(gs_product(first, inverse.at[0][1]), -1);
    return inverse;
}
