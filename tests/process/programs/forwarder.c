/* A BLAS that only forwards. point_at() names the library that it forwards to; until then that is the one in
 * FORWARD_TO. With -DBY_JUMP it leaves no frame, and with -DOWN_XERBLA it looks like a whole BLAS. */
#include <dlfcn.h>
#include <stdlib.h>

typedef const void *ref;
typedef void gemm(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
typedef double dot(int, ref, int, ref, int);
typedef void scal(int, double, double *, int);

static gemm *next_gemm;
static dot *next_dot;
static scal *next_scal;
static _Atomic int calls;

#ifdef BY_JUMP
#define AFTERWARDS
#else
#define AFTERWARDS __asm__ volatile("")
#endif

void point_at(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        abort();
    next_gemm = dlsym(library, "dgemm_");
    next_dot = dlsym(library, "cblas_ddot");
    next_scal = dlsym(library, "cblas_dscal");
}

__attribute__((constructor)) static void start(void) {
    point_at(getenv("FORWARD_TO"));
}

int forwarded_calls(void) {
    return calls;
}

void dgemm_(ref ta, ref tb, ref m, ref n, ref k, ref alpha, ref a, ref lda, ref b, ref ldb, ref beta,
            double *c, ref ldc) {
    calls++;
    next_gemm(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    AFTERWARDS;
}

double cblas_ddot(int n, ref x, int incx, ref y, int incy) {
    calls++;
    const double sum = next_dot(n, x, incx, y, incy);
    AFTERWARDS;
    return sum;
}

void cblas_dscal(int n, double alpha, double *x, int incx) {
    calls++;
    next_scal(n, alpha, x, incx);
    AFTERWARDS;
}

#ifdef OWN_XERBLA
void xerbla_(void) {
    abort();
}
#endif
