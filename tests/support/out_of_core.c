#include "tests/support/out_of_core.h"

#include "tests/support/child.h"
#include "tests/support/route.h"

long limit_to_half(char precision, int n) {
    const long kibibytes = (long)n * n * (long)element_size(precision) / 2 >> 10;
    char text[32];
    snprintf(text, sizeof text, "%ldK", kibibytes);
    lapack_set_option("memory", text);
    alarm(900);
    return kibibytes << 10;
}

void in_child(void (*body)(long), long argument) {
    clear_trace();
    assert_int_equal(run_in_child(body, argument), 0);
}

bool nth_driver_in_blocks(long nth, int n, lapack_case *found) {
    const lapack_case drivers[] = {
        {"gesv", "", 0, n, 3},    {"getri", "", 0, n, 0},      {"posv", "U", 0, n, 3},
        {"posv", "L", 0, n, 3},   {"potri", "L", 0, n, 0},     {"potri", "U", 0, n, 0},
        {"trtri", "UU", 0, n, 0}, {"gels", "N", n, n - 40, 3}, {"orgqr", "", n, n, n - 70},
    };
    *found = drivers[(size_t)nth % COUNT(drivers)];
    return (size_t)nth < COUNT(drivers);
}
