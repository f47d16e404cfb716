#include "tests/support/lapack_algebra.h"

#include "tests/support/cmocka.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef const void *ref;

/* For routines that have no row. The lengths of strings follow `arguments`, which end at a NULL. */
static void call_cpu(char precision, const char *stem, ref arguments[GS_MOST_ARGUMENTS]) {
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%c%s_", precision, stem);
    for (int i = 0; i < GS_MOST_ARGUMENTS; i++)
        arguments[i] = arguments[i] ? arguments[i] : (ref)1;
    gs_call_fortran(find_symbol(CPU, symbol), arguments);
}

#define CALL_CPU(precision, stem, ...) call_cpu(precision, stem, (ref[GS_MOST_ARGUMENTS]){__VA_ARGS__})

char real_precision(char precision) {
    return precision == 'd' || precision == 'z' ? 'd' : 's';
}

/* Huge pages, since page faults would otherwise take longer than the arithmetic. */
matrix roomy(char precision, int64_t rows, int64_t cols, int64_t ld) {
    matrix a = matrix_untouched(precision, rows, cols > 0 ? cols + 1 : 0, ld);
    a.cols = cols;
    size_t offset = (uintptr_t)a.data % (size_t)getpagesize();
    madvise(a.data - offset, a.bytes + offset, MADV_HUGEPAGE);
    return a;
}

matrix zeros(char precision, int64_t rows, int64_t cols) {
    return roomy(precision, rows, cols, rows > 0 ? rows : 1);
}

matrix identity(char precision, int64_t n) {
    matrix a = zeros(precision, n, n);
    for (int64_t i = 0; i < n; i++)
        matrix_set(&a, i, i, 1);
    return a;
}

void copy_part(char part, const matrix *from, const matrix *to) {
    CALL_CPU(from->precision, "lacpy", &part, INTEGER(from->rows), INTEGER(from->cols), from->data,
             INTEGER(from->ld), to->data, INTEGER(to->ld));
}

matrix part_of(char part, const matrix *a) {
    matrix copy = zeros(a->precision, a->rows, a->cols);
    copy_part(part, a, &copy);
    return copy;
}

matrix hermitian_from(char part, const matrix *a) {
    matrix whole = part_of(part, a);
    for (int64_t j = 0; j < a->cols; j++) {
        for (int64_t i = part == 'U' ? 0 : j + 1; i < (part == 'U' ? j : a->rows); i++)
            matrix_set(&whole, j, i, conj(matrix_get(a, i, j)));
        matrix_set(&whole, j, j, creal(matrix_get(a, j, j)));
    }
    return whole;
}

static void multiply(const char *ops, const matrix *a, const matrix *b, double beta, const matrix *c) {
    gemm(CPU, &(product){.option = {ops[0], ops[1]},
                         .m = (int)c->rows,
                         .n = (int)c->cols,
                         .k = (int)(ops[0] == 'N' ? a->cols : a->rows),
                         .alpha = 1,
                         .beta = beta,
                         .a = *a,
                         .b = *b,
                         .c = *c});
}

matrix times(const char *ops, const matrix *a, const matrix *b) {
    matrix c = zeros(a->precision, ops[0] == 'N' ? a->rows : a->cols, ops[1] == 'N' ? b->cols : b->rows);
    multiply(ops, a, b, 0, &c);
    return c;
}

void rescale(const matrix *a, double factor) {
    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t i = 0; i < a->rows; i++)
            if (matrix_stores(a, i, j))
                matrix_set(a, i, j, factor * matrix_get(a, i, j));
}

void rescale_columns(const matrix *a, const matrix *factors) {
    for (int64_t j = 0; j < a->cols; j++) {
        double complex factor;
        matrix_set(&(matrix){.precision = a->precision, .data = (char *)&factor}, 0, 0,
                   matrix_get(factors, j, 0));
        CALL_CPU(a->precision, "scal", INTEGER(a->rows), &factor, matrix_block(a, 0, j, a->rows, 1).data,
                 INTEGER(1));
    }
}

double norm(const matrix *a) {
    void *lange = find_symbol(CPU, (char[]){a->precision, 'l', 'a', 'n', 'g', 'e', '_', 0});
    const int shape[] = {(int)a->rows, (int)a->cols, (int)a->ld};
    if (real_precision(a->precision) == 'd')
        return ((double (*)(ref, ...))lange)("1", &shape[0], &shape[1], a->data, &shape[2], NULL, (size_t)1);
    return ((float (*)(ref, ...))lange)("1", &shape[0], &shape[1], a->data, &shape[2], NULL, (size_t)1);
}

double distance(const matrix *a, const matrix *b) {
    matrix difference = zeros(a->precision, a->rows, a->cols);
    for (int64_t j = 0; j < a->cols; j++)
        for (int64_t i = 0; i < a->rows; i++)
            matrix_set(&difference, i, j, matrix_get(a, i, j) - matrix_get(b, i, j));
    double size = norm(&difference);
    matrix_free(&difference);
    return size;
}

double product_distance(const char *ops, const matrix *a, const matrix *b, const matrix *c) {
    multiply(ops, a, b, -1, c);
    return norm(c);
}

static matrix orthonormal_columns(char precision, int rows, int cols) {
    matrix random = matrix_random(precision, rows, cols, 0);
    matrix q = part_of('A', &random);
    matrix_free(&random);
    matrix tau = zeros(precision, cols, 1);
    matrix work = zeros(precision, 64L * cols, 1);
    int info = 0;
    CALL_CPU(precision, "geqrf", &rows, &cols, q.data, &rows, tau.data, work.data, INTEGER(work.rows), &info);
    CALL_CPU(precision, is_complex(precision) ? "ungqr" : "orgqr", &rows, &cols, &cols, q.data, &rows,
             tau.data, work.data, INTEGER(work.rows), &info);
    matrix_free(&work);
    matrix_free(&tau);
    return q;
}

static double graded_condition(char precision) {
    return real_precision(precision) == 'd' ? 1e14 : 1e6;
}

static double singular_value(matrix_kind kind, char precision, double condition, int i, int count) {
    if (kind == GRADED)
        return pow(1 / condition, (double)i / most(count - 1, 1));
    if (kind == RANK_DEFICIENT)
        return 2 * i < count ? 1 - (double)i / count : 0;
    return (1 + i % 3) * (1 + 4 * epsilon(precision) * random_real());
}

static matrix with_spectrum(matrix_kind kind, char precision, int m, int n, double condition,
                            bool is_hermitian) {
    matrix left = orthonormal_columns(precision, m, least(m, n));
    matrix right = is_hermitian ? part_of('A', &left) : orthonormal_columns(precision, n, least(m, n));
    matrix values = zeros(precision, left.cols, 1);
    for (int i = 0; i < values.rows; i++)
        matrix_set(&values, i, 0, singular_value(kind, precision, condition, i, (int)values.rows));
    rescale_columns(&left, &values);
    matrix a = times("NC", &left, &right);
    matrix_free(&values);
    matrix_free(&right);
    matrix_free(&left);
    if (!is_hermitian)
        return a;
    matrix whole = hermitian_from('L', &a);
    matrix_free(&a);
    return whole;
}

matrix conditioned_sample(char precision, int m, int n, double condition, bool is_hermitian) {
    return with_spectrum(GRADED, precision, m, n, condition, is_hermitian);
}

/* The smooth one has low numerical rank; the rough one is safely positive definite. */
static matrix kernel(matrix_kind kind, char precision, int m, int n) {
    matrix a = zeros(precision, m, n);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            double gap = 10 * fabs((double)i / m - (double)j / n);
            matrix_set(&a, i, j, exp(kind == SMOOTH_KERNEL ? -gap * gap / 4 : -gap));
        }
    }
    return a;
}

matrix general_sample(matrix_kind kind, char precision, int m, int n) {
    if (kind == RANDOM)
        return matrix_random(precision, m, n, 0);
    if (kind == SMOOTH_KERNEL || kind == ROUGH_KERNEL)
        return kernel(kind, precision, m, n);
    return with_spectrum(kind, precision, m, n, graded_condition(precision), false);
}

matrix definite_sample(matrix_kind kind, char precision, int n) {
    if (kind == SMOOTH_KERNEL || kind == ROUGH_KERNEL)
        return kernel(kind, precision, n, n);
    if (kind != RANDOM)
        return with_spectrum(kind, precision, n, n, graded_condition(precision), true);
    matrix a = matrix_random_part(precision, 'L', n, n, n);
    for (int i = 0; i < n; i++)
        matrix_set(&a, i, i, matrix_get(&a, i, i) + 2 * sqrt(n) + 2); /* beyond the spectrum's edge */
    matrix whole = hermitian_from('L', &a);
    matrix_free(&a);
    return whole;
}

matrix symmetric_from(char part, const matrix *a) {
    matrix whole = part_of(part, a);
    for (int j = 0; j < whole.cols; j++)
        for (int i = 0; i < whole.rows; i++)
            if (part == 'L' ? i > j : i < j)
                matrix_set(&whole, j, i, matrix_get(&whole, i, j));
    return whole;
}
