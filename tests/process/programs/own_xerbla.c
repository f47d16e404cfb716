/* A program whose error handler does not return, like R's. Prints what the handler was told. */
#include <setjmp.h>
#include <stddef.h>
#include <stdio.h>

typedef const void *ref;
void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref, size_t, size_t);
void dger_(ref, ref, ref, ref, ref, ref, ref, double *, ref);

static jmp_buf recovery;

void xerbla_(const char *routine, const int *argument, size_t length) {
    printf("%.4s %d\n", length > 0 ? routine : "", *argument);
    longjmp(recovery, 1);
}

int main(void) {
    static const int one = 1;
    static const int bad = -1;
    static double a = 3;
    static double c = 0;
    if (!setjmp(recovery))
        dgemm_("N", "N", &one, &bad, &one, &a, &a, &one, &a, &one, &a, &c, &one, 1, 1);
    if (!setjmp(recovery))
        dger_(&bad, &one, &a, &a, &one, &a, &one, &c, &one);
    dgemm_("N", "N", &one, &one, &one, &a, &a, &one, &a, &one, &a, &c, &one, 1, 1);
    printf("%g\n", c);
    return 0;
}
