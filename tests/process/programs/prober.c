/* Squares 3 with dgemm_64_ if dlsym finds that, and else with dgemm_. It probes the global scope, or the
 * library that it is given. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef const void *ref;
typedef void gemm(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
gemm dgemm_;

int main(int argc, char **argv) {
    const int64_t n = 1; /* in either width */
    const double one = 1;
    const double three = 3;
    double c = 0;
    gemm *wide = dlsym(argc > 1 ? dlopen(argv[1], RTLD_LAZY) : RTLD_DEFAULT, "dgemm_64_");
    (wide ? wide : dgemm_)("N", "N", &n, &n, &n, &one, &three, &n, &three, &n, &one, &c, &n);
    return printf("%g\n", c) < 0;
}
