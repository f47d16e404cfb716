/* Calls forwarder.c's routines from THREADS threads, and prints their results and how many calls it saw. Then
 * the same again for each LIBRARY, after pointing the forwarder at it. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef const void *ref;
void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
double cblas_ddot(int, ref, int, ref, int);
void cblas_dscal(int, double, double *, int);
void point_at(const char *path);
int forwarded_calls(void);

enum { MOST_THREADS = 8 };
static pthread_barrier_t together;

static void *compute(void *result) {
    const int n = 2;
    const double one = 1;
    const double zero = 0;
    const double a[] = {1, 2, 3, 4};
    double c[4];
    pthread_barrier_wait(&together);
    for (int i = 0; i < 3; i++)
        dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n);
    cblas_dscal(4, 0.5, c, 1);
    *(double *)result = cblas_ddot(4, a, 1, c, 1);
    return NULL;
}

int main(int argc, char **argv) {
    const unsigned count = (unsigned)strtoul(argv[1], NULL, 10);
    pthread_barrier_init(&together, NULL, count);
    for (int round = 1; round < argc; round++) {
        pthread_t threads[MOST_THREADS];
        double results[MOST_THREADS];
        if (round > 1)
            point_at(argv[round]);
        for (unsigned i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, compute, &results[i]);
        for (unsigned i = 0; i < count; i++) {
            pthread_join(threads[i], NULL);
            printf("%g ", results[i]);
        }
        printf("%d\n", forwarded_calls());
    }
    return 0;
}
