/* Calls lone_driver.c. Prints its info, and whether dlsym finds that driver but no other. */
#include <dlfcn.h>
#include <stdio.h>

void pzhegvx_(const int *first, ...);

int main(void) {
    int x[48];
    for (int i = 0; i < 48; i++)
        x[i] = 200;
#define SIX(p) (p), (p) + 1, (p) + 2, (p) + 3, (p) + 4, (p) + 5
    pzhegvx_(SIX(x), SIX(x + 6), SIX(x + 12), SIX(x + 18), SIX(x + 24), SIX(x + 30), 1L, 2L, 3L);
    printf("%d %d\n", x[35], dlsym(RTLD_DEFAULT, "pzhegvx_") && !dlsym(RTLD_DEFAULT, "pdgetrf_"));
    return 0;
}
