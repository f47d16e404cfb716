/* Calls odd_blas.c, each routine more than once: the first call takes another path. Needs no other BLAS. */
#include <stddef.h>
#include <stdio.h>

typedef const void *ref;
typedef struct {
    double part[4];
} in_memory;

double sdot_(ref);
void zdotc_(double *, ref);
in_memory zdotu_(ref);
double cblas_drot(long, long, long, long, long, long, long, long, long, double, double, double, double,
                  double, double, double, double, double);
void dsyrk_(ref, ref, ref, ref, ref, ref, ref, ref, double *, ref, size_t, size_t);
void cblas_sgemv(int, int, int, int, float, ref, int, ref, int, float, float *, int);

int client(void) {
    /* Below the gate and above it. The stand-in touches only the start of an array. */
    static const int sizes[] = {2, 2, 300, 2};
    static double a[300 * 300];
    static double c[300 * 300];
    for (int round = 0; round < 4; round++) {
        const int *n = &sizes[round];
        double z[2];
        float y[300] = {0};
        zdotc_(z, n);
        printf("%g %g %g %g ", sdot_(n), z[0], z[1], zdotu_(n).part[0]);
        printf("%g ", cblas_drot(*n, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5));
        dsyrk_("Upper", "No", n, n, &(double){1}, a, n, &(double){0}, c, n, 5, 2);
        cblas_sgemv(102, 111, *n, *n, 0.5F, a, *n, c, 1, 0.125F, y, 1);
        printf("%g %g %g %g\n", c[0], c[1], c[2], y[0]);
    }
    return 0;
}

int main(void) {
    return client();
}
