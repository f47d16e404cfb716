/* A CPU library with no threads, no buffers and no exit handler, so that any crash near exit or fork is the
 * shim's own. It has only what lifetime.c calls, and what tells the width of its integers. */
#include <stddef.h>

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc) {
    if (*transa != 'N' || *transb != 'N' || *beta != 0)
        return;
    for (ptrdiff_t j = 0; j < *n; j++)
        for (ptrdiff_t l = 0; l < *k; l++)
            for (ptrdiff_t i = 0; i < *m; i++)
                c[i + j * *ldc] = (l > 0 ? c[i + j * *ldc] : 0) + *alpha * a[i + l * *lda] * b[l + j * *ldb];
}

void ilaver_(int *major, int *minor, int *patch) {
    *major = *minor = *patch = 3;
}
