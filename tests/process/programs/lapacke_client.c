/* A program that reaches LAPACK only through LAPACKE. */
#include <lapacke.h>
#include <stdio.h>

int main(void) {
    enum { N = 80 };
    static double a[N * N];
    double eigenvalues[N];
    lapack_int pivots[N];
    for (int i = 0; i < N * N; i++)
        a[i] = i * i % 11 + (i % (N + 1) == 0 ? 50 : 0);
    int info = LAPACKE_dgetrf(LAPACK_ROW_MAJOR, N, N, a, N, pivots);
    info += LAPACKE_dgetri(LAPACK_ROW_MAJOR, N, a, N, pivots);
    info += LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'U', N, a, N, eigenvalues);
    printf("%d %.12e %.12e\n", info, eigenvalues[0], eigenvalues[N - 1]);
    return 0;
}
