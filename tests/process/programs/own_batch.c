/* A plug-in with its own cblas_dgemm_batch, which it calls with no groups. Prints whether that ran. */
#include <stdio.h>

typedef const void *ref;
static int ran;

void cblas_dgemm_batch(int layout, ref transa, ref transb, ref m, ref n, ref k, ref alpha, ref a, ref lda,
                       ref b, ref ldb, ref beta, ref c, ref ldc, int groups, ref sizes) {
    ran = layout && !(transa || transb || m || n || k || alpha || a || lda || b || ldb || beta || c || ldc ||
                      groups || sizes);
}

int client(void) {
    cblas_dgemm_batch(102, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0,
                      NULL);
    return printf("%d\n", ran) < 0;
}
