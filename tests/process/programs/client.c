/* An ordinary BLAS and LAPACK user, as a program or a plug-in. It prints numbers that depend on every result.
 * -DINTEGER=long for 64-bit integers; -DNO_CBLAS or -DNO_LAPACK for libraries without them. Like most C
 * programs, it passes no string lengths. */
#include <stdio.h>

#ifndef INTEGER
#define INTEGER int
#endif
typedef INTEGER integer;
typedef const void *ref;

void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
void dgemv_(ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
void dsyrk_(ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
double ddot_(ref, ref, ref, ref, ref);
void cblas_dgemm(int, int, int, integer, integer, integer, double, ref, integer, ref, integer, double,
                 double *, integer);
void dgetrf_(ref, ref, double *, ref, integer *, integer *);
void dgetri_(ref, double *, ref, ref, double *, ref, integer *);

enum { N = 150, GUARD = -77 };
static double a[N * N], b[N * N], c[N * N];
/* A neighbour that is not zero spoils any read of the wrong width. */
static const integer n[] = {N, GUARD}, all[] = {(integer)N * N, GUARD}, one[] = {1, GUARD}, back[] = {-1, 0};

static void show(void) {
    printf("%.12e\n", ddot_(all, c, one, b, back));
}

int client(void) {
    const double alpha = 0.5;
    const double beta = -2;
    unsigned state = 1;
    for (int i = 0; i < N * N; i++) {
        state = state * 1103515245 + 12345;
        a[i] = (state >> 16) / 32768.0 - 1;
        b[i] = c[i] = i % 7 - 2;
    }
    dgemm_("N", "T", n, n, n, &alpha, a, n, b, n, &beta, c, n);
    show();
    dsyrk_("U", "T", n, n, &alpha, a, n, &beta, c, n);
    show();
    dgemv_("T", n, n, &alpha, a, n, b, back, &beta, c, one);
    show();
#ifndef NO_CBLAS
    cblas_dgemm(101, 112, 111, N, N, N, alpha, a, N, b, N, 0, c, N);
    show();
#endif
#ifndef NO_LAPACK
    integer pivots[N + 1] = {[N] = GUARD};
    integer info[] = {-1, GUARD};
    dgetrf_(n, n, a, n, pivots, info);
    printf("%ld %ld %ld\n", (long)info[0], (long)pivots[0], (long)pivots[N - 1]);
    dgetri_(n, a, n, pivots, c, all, info);
    printf("%ld %ld %ld %.12e\n", (long)info[0], (long)info[1], (long)pivots[N], ddot_(all, a, one, b, one));
#endif
    return 0;
}

int main(void) {
    return client();
}
