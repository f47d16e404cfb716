#include "tests/support/exact.h"

#include "tests/support/blas.h"
#include "tests/support/cmocka.h"

void fill_with_whole_numbers(const matrix *a) {
    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t i = 0; i < a->rows; i++)
            if (matrix_stores(a, i, j))
                ((double *)a->data)[i + j * a->ld] = 1 + random_below(99);
}

gpushim_counters counters_of(const char *routine) {
    gpushim_counters counters;
    assert_int_equal(gpushim_get_counters(routine, &counters), 0);
    return counters;
}

int check_exact_product(const matrix *a, char option) {
    bool turned = option != 'N';
    product p = {.option = {option},
                 .m = (int)a->rows,
                 .n = (int)a->cols,
                 .alpha = 1,
                 .a = *a,
                 .incx = 1,
                 .incy = 1,
                 .b = matrix_untouched('d', 1, turned ? a->rows : a->cols, 1),
                 .c = matrix_untouched('d', 1, turned ? a->cols : a->rows, 1)};
    matrix expected = matrix_copy(&p.c);
    fill_with_whole_numbers(&p.b);
    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t i = a->part == 'L' ? j : 0; i < (a->part == 'U' ? j + 1 : a->rows); i++)
            ((double *)expected.data)[turned ? j : i] +=
                ((double *)a->data)[i + j * a->ld] * ((double *)p.b.data)[turned ? i : j];

    const char *routine = a->part == 'A' ? "dgemv" : "dtrmv";
    uint64_t hits = counters_of(routine).cache_hits;
    product call = p;
    if (a->part != 'A')
        call =
            (product){.option = {a->part, turned ? 'T' : 'N', 'N'}, .n = p.n, .a = *a, .c = p.b, .incy = 1};
    else if (option == 'R')
        call = (product){ROW_MAJOR, "N",      p.n,      p.m,       .alpha = 1,
                         .a = *a,   .b = p.b, .c = p.c, .incx = 1, .incy = 1};
    (a->part == 'A' ? gemv : trmv)(SHIM, &call);
    assert_matrix_close(&call.c, &expected, 0);
    matrix_free(&expected);
    matrix_free(&p.b);
    matrix_free(&p.c);
    return (int)(counters_of(routine).cache_hits - hits);
}
