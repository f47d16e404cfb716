/* Stands for a ScaLAPACK with one driver, the one with the most arguments, and no BLACS. */
#include <stdarg.h>

enum { ARGUMENTS = 36, OPTIONS = 3 };

/* Sets info to whether the last arguments are consecutive integers, and the lengths of the options follow. */
void pzhegvx_(const int *first, ...) {
    va_list rest;
    va_start(rest, first);
    int *words[ARGUMENTS] = {0};
    for (int i = 1; i < ARGUMENTS; i++)
        words[i] = va_arg(rest, int *);
    int is_whole = words[ARGUMENTS - 1] == first + ARGUMENTS - 1;
    for (long length = 1; length <= OPTIONS; length++)
        is_whole &= va_arg(rest, long) == length;
    va_end(rest);
    *words[ARGUMENTS - 1] = is_whole;
}
