/* A stand-in CPU library with conventions that a typed wrapper would garble. Routines echo their arguments.
 */
#include <stddef.h>

typedef const void *ref;
typedef struct {
    double part[4];
} in_memory;

/* As f2c: a real result as a double, and a complex one through a first argument. */
double sdot_(const int *n) {
    return *n + 0.25;
}

void zdotc_(double *result, const int *n) {
    result[0] = *n;
    result[1] = -*n;
}

/* Too large for registers, so the caller passes room for it: on AArch64, in a register of its own. */
in_memory zdotu_(const int *n) {
    return (in_memory){{*n, 2, 3, 4}};
}

/* Every register for arguments of either kind, and the stack beyond them. */
double cblas_drot(long i1, long i2, long i3, long i4, long i5, long i6, long i7, long i8, long i9, double x1,
                  double x2, double x3, double x4, double x5, double x6, double x7, double x8, double x9) {
    long whole = i1 + 2 * i2 + 3 * i3 + 4 * i4 + 5 * i5 + 6 * i6 + 7 * i7 + 8 * i8 + 9 * i9;
    return (double)whole + x1 + 2 * x2 + 3 * x3 + 4 * x4 + 5 * x5 + 6 * x6 + 7 * x7 + 8 * x8 + 9 * x9;
}

void dsyrk_(ref uplo, ref trans, const int *n, ref k, ref alpha, ref a, ref lda, ref beta, double *c, ref ldc,
            size_t uplo_length, size_t trans_length) {
    c[0] = uplo && trans && k && alpha && a && lda && beta && ldc ? *n : -1;
    c[1] = (double)uplo_length;
    c[2] = (double)trans_length;
}

void cblas_sgemv(int layout, int trans, int m, int n, float alpha, ref a, int lda, ref x, int incx,
                 float beta, float *y, int incy) {
    *y = a && x ? (float)(layout + trans + m + n + lda + incx + incy) + alpha + 2 * beta : -1;
}

int idamax_(const int *n) {
    return *n;
}
