/* Rounds of malloc, fill with new values, sgemm, check, free.
 * Usage: bench_churn ROUNDS N   Prints "round MILLISECONDS RESIDENT_MIB PINNED_MIB" after each. */
#include "bench/common.h"
#include "bench/square.h"

#include <string.h>
#include <unistd.h>

static double resident_mebibytes(void) {
    FILE *file = fopen("/proc/self/statm", "r");
    char line[128] = "";
    if (file && fgets(line, sizeof line, file))
        fclose(file);
    return strtod(strchrnul(line, ' '), NULL) * getpagesize() / 0x1p20;
}

/* The driver maps pinned memory, its own included, as shared memory or from its control device. */
static double pinned_mebibytes(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    double bytes = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        unsigned long start = strtoul(line, &rest, 16);
        if (strstr(line, "/dev/zero") || strstr(line, "/dev/nvidiactl"))
            bytes += (double)(strtoul(rest + 1, NULL, 16) - start);
    }
    if (maps)
        fclose(maps);
    return bytes / 0x1p20;
}

int main(int argc, char **argv) {
    long rounds = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    int n = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (rounds < 1 || n < 1) {
        fprintf(stderr, "usage: bench_churn ROUNDS N\n");
        return 2;
    }
    for (long round = 0; round < rounds; round++) {
        square a = square_random(n, false);
        square b = square_random(n, false);
        square c = square_new(n, false);
        double start = now();
        square_multiply(a, b, c);
        double seconds = now() - start;
        if (!(product_error(a, b, c) < 1)) {
            fprintf(stderr, "round %ld is wrong\n", round);
            return EXIT_FAILURE;
        }
        free(a.data);
        free(b.data);
        free(c.data);
        printf("round %.4f %.1f %.1f\n", 1e3 * seconds, resident_mebibytes(), pinned_mebibytes());
        fflush(stdout); /* keeps its place among the log's lines */
    }
    return EXIT_SUCCESS;
}
