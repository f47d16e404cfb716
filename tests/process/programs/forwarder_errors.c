/* Leaves forwarder.c's dgemm_ many times by a jump from the error handler, and prints how many calls that
 * saw. */
#include <setjmp.h>
#include <stdio.h>

typedef const void *ref;
void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref);
int forwarded_calls(void);

static jmp_buf recovery;

void xerbla_(void) {
    longjmp(recovery, 1);
}

int main(void) {
    static const int one = 1;
    static const int bad = -1;
    static double c;
    static int jumps;
    if (setjmp(recovery))
        jumps++;
    if (jumps < 100)
        dgemm_("N", "N", &one, &bad, &one, &c, &c, &one, &c, &one, &c, &c, &one);
    return printf("%d %d\n", jumps, forwarded_calls()) < 0;
}
