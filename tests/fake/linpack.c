/* A stand-in for the least squares in R's library, with the same arguments and the same form of results. */
#include <math.h>
#include <stddef.h>
#include <string.h>

double ddot_(const int *n, const double *x, const int *incx, const double *y, const int *incy);
double dnrm2_(const int *n, const double *x, const int *incx);

static const int ONE = 1;

typedef struct {
    double *data, *firsts; /* each reflector's first element is kept apart */
    int m;
} factors;

static double *column(factors f, int j) {
    return f.data + (size_t)j * (size_t)f.m;
}

static double length_from(factors f, int j, int row) {
    return dnrm2_(&(int){f.m - row}, column(f, j) + row, &ONE);
}

static void reflect(factors f, int j, double *y) {
    const double *u = column(f, j);
    const double weight = y[j] + ddot_(&(int){f.m - j - 1}, u + j + 1, &ONE, y + j + 1, &ONE) / f.firsts[j];
    for (int i = j; i < f.m; i++)
        y[i] -= weight * (i == j ? f.firsts[j] : u[i]);
}

static void move_to_end(factors f, int n, int j, int *pivots) {
    for (; j + 1 < n; j++) {
        for (int i = 0; i < f.m; i++) {
            const double moved = column(f, j)[i];
            column(f, j)[i] = column(f, j + 1)[i];
            column(f, j + 1)[i] = moved;
        }
        const int pivot = pivots[j];
        pivots[j] = pivots[j + 1];
        pivots[j + 1] = pivot;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): they are written through `f`
void dqrdc2_(double *a, const int *m, const int *n, const double *tol, int *rank, double *qraux,
             int *pivots) {
    const factors f = {a, qraux, *m};
    *rank = *n;
    for (int j = 0; j < *rank;) {
        const double length = copysign(length_from(f, j, j), column(f, j)[j]);
        if (length == 0 || fabs(length) < *tol * length_from(f, j, 0)) {
            move_to_end(f, *n, j, pivots);
            --*rank;
            continue;
        }
        for (int i = j; i < *m; i++)
            column(f, j)[i] /= length;
        qraux[j] = 1 + column(f, j)[j];
        column(f, j)[j] = -length;
        for (int later = j + 1; later < *n; later++)
            reflect(f, j, column(f, later));
        j++;
    }
}

void dqrls_(double *a, const int *m, const int *n, const double *y, const int *sides, const double *tol,
            double *x, double *rsd, double *qty, int *rank, int *pivots, double *qraux) {
    const factors f = {a, qraux, *m};
    dqrdc2_(a, m, n, tol, rank, qraux, pivots);
    for (int side = 0; side < *sides; side++, y += *m, x += *n, rsd += *m, qty += *m) {
        memcpy(qty, y, (size_t)*m * sizeof *y);
        for (int j = 0; j < *rank; j++)
            reflect(f, j, qty);
        for (int i = 0; i < *m; i++)
            rsd[i] = i < *rank ? 0 : qty[i];
        memset(x, 0, (size_t)*n * sizeof *x);
        for (int j = *rank - 1; j >= 0; j--) {
            reflect(f, j, rsd);
            x[j] = (qty[j] - ddot_(&(int){*rank - j - 1}, column(f, j) + *m + j, m, x + j + 1, &ONE)) /
                   column(f, j)[j];
        }
    }
}
