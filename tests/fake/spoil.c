/* Wrong results on request: FAKE_GPU_SPOIL=ROUTINE:OUTPUT:HOW, as docs/testing.md describes. */
#include "tests/fake/fake.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = 16 };

static bool is_wanted(const char *routine, const char *output, char *how) {
    const char *setting = secure_getenv("FAKE_GPU_SPOIL");
    char wanted[2][WORD];
    if (!setting || !setting[0])
        return false;
    fake_require(sscanf(setting, "%15[^:]:%15[^:]:%15s", wanted[0], wanted[1], how) == 3,
                 "FAKE_GPU_SPOIL=%s is not ROUTINE:OUTPUT:HOW", setting);
    return strcmp(routine, wanted[0]) == 0 && strcmp(output, wanted[1]) == 0;
}

/* Rows are counted in real parts. */
static int64_t place(const fake_result *r, int64_t i, int64_t j) {
    return i + j * r->ld * (1 + r->is_complex);
}

static double get(const fake_result *r, int64_t i, int64_t j) {
    return fake_load(r->data, r->is_double, place(r, i, j));
}

static double spoilt(const fake_result *r, const char *how, int64_t i, int64_t j, double change) {
    const double value = get(r, i, j);
    if (strcmp(how, "sign") == 0)
        return -value;
    if (strcmp(how, "column") == 0)
        return value * (i % 3 ? 1.5 : 0.5);
    if (strcmp(how, "orthogonality") == 0)
        return value + get(r, i, j > 0 && r->part != 'U' ? j - 1 : (j + 1) % r->cols) / 4;
    if (strcmp(how, "nan") == 0)
        return NAN;
    fake_require(strcmp(how, "element") == 0, "FAKE_GPU_SPOIL cannot spoil by '%s'", how);
    return value + change;
}

/* One column in the middle suffers, or one element of it. A list counts as a row, so only one value does. */
void fake_spoil(const char *routine, const char *output, fake_result result) {
    char how[WORD];
    if (result.rows == 0 || result.cols == 0 || !is_wanted(routine, output, how))
        return;
    if (strcmp(output, "values") == 0)
        result = (fake_result){result.data, 1, result.rows, 1, result.is_double, result.is_complex, 0};
    const int64_t parts = 1 + result.is_complex;
    const int64_t j = result.cols / 3;
    int64_t top = result.part == 'L' ? j * parts : 0;
    int64_t bottom = (result.part == 'U' ? j + 1 : result.rows) * parts;
    double largest = 0;
    for (int64_t i = top; i < bottom; i++)
        largest = fmax(largest, fabs(get(&result, i, j)));
    if (strcmp(how, "element") == 0 || strcmp(how, "nan") == 0) {
        top = (top + bottom - 1) / 2 / parts * parts;
        bottom = top + 1;
    }
    for (int64_t i = top; i < bottom; i++)
        fake_store(result.data, result.is_double, place(&result, i, j),
                   spoilt(&result, how, i, j, largest / 4));
}

bool fake_spoils(const char *routine, const char *output) {
    char how[WORD];
    return is_wanted(routine, output, how);
}

/* One names the next row. */
void fake_spoil_pivots(const char *routine, int *pivots, int count) {
    if (fake_spoils(routine, "pivots"))
        pivots[count / 3] = pivots[count / 3] % count + 1;
}
