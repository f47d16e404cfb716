/* Takes on the user's locale, makes COUNT products of order N, changes folder, and lists what is mapped.
 * Usage: settings_user N COUNT */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int, double,
                 double *, int);

int main(int argc, char **argv) {
    if (argc != 3 || !setlocale(LC_ALL, ""))
        return 2;
    int n = (int)strtol(argv[1], NULL, 10);
    double *a = calloc(2 * (size_t)n * (size_t)n, sizeof *a);
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--)
        cblas_dgemm(102, 111, 111, n, n, n, 1, a, n, a, n, 0, a + (size_t)n * (size_t)n, n);
    free(a);
    printf("%.1f\n", 0.5);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; maps && (c = getc(maps)) != EOF;)
        putchar(c);
    return chdir("/");
}
