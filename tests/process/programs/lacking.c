/* Prints the sum of the eigenvalues of a pair of order N, from its Schur form, which has no GPU route. */
#include <stdio.h>
#include <stdlib.h>

typedef const void *ref;
void dgges_(ref, ref, ref, ref, ref, double *, ref, double *, ref, int *, double *, double *, double *,
            double *, ref, double *, ref, double *, ref, ref, int *, size_t, size_t, size_t);

enum { MOST = 400 };

static int print_sum(int n) {
    static double a[MOST * MOST];
    static double b[MOST * MOST];
    static double vectors[MOST * MOST];
    static double work[MOST * MOST];
    static double values[3][MOST];
    for (int i = 0; i < n * n; i++) {
        a[i] = drand48();
        b[i] = drand48() + (i % (n + 1) ? 0 : n);
    }
    int info = 0;
    for (int length = -1, round = 0; round < 2; round++, length = (int)work[0])
        dgges_("V", "N", "N", NULL, &n, a, &n, b, &n, &(int){0}, values[0], values[1], values[2], vectors, &n,
               NULL, &n, work, &length, NULL, &info, 1, 1, 1);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += values[0][i] / values[2][i];
    printf("%.12g\n", sum);
    return info;
}

/* For plugin_host.c. */
int client(void) {
    return print_sum(1);
}

int main(int argc, char **argv) {
    return print_sum(argc > 1 ? (int)strtol(argv[1], NULL, 10) : MOST);
}
