#include "bench/grid.h"

#include "bench/common.h"

#include <math.h>
#include <string.h>

typedef const void *ref;
void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_barrier(int context, const char *scope);
void Czgsum2d(int context, const char *scope, const char *topology, int m, int n, vector a, int lda,
              int to_row, int to_col);
int numroc_(ref n, ref block, ref place, ref first, ref places);
void descinit_(int *descriptor, ref m, ref n, ref mb, ref nb, ref first_row, ref first_col, ref context,
               ref ld, int *info);

static void lay_out(const grid *g, side *s) {
    s->count = numroc_(&g->n, &g->block, &s->place, &(int){0}, &s->places);
    s->global = allocate(sizeof *s->global * (size_t)(s->count + 1));
    for (int i = 0; i < s->count; i++)
        s->global[i] = (i / g->block * s->places + s->place) * g->block + i % g->block;
}

grid make_grid(int n, int block, bool is_complex) {
    grid g = {n, block, .parts = is_complex ? 2 : 1};
    int ranks = 0;
    Cblacs_pinfo(&(int){0}, &ranks);
    int height = (int)sqrt(ranks);
    while (ranks % height != 0)
        height--;
    Cblacs_get(-1, 0, &g.context);
    Cblacs_gridinit(&g.context, "R", height, ranks / height);
    Cblacs_gridinfo(g.context, &g.rows.places, &g.cols.places, &g.rows.place, &g.cols.place);
    lay_out(&g, &g.rows);
    lay_out(&g, &g.cols);
    descinit_(g.descriptor, &n, &n, &block, &block, &(int){0}, &(int){0}, &g.context,
              &(int){g.rows.count > 0 ? g.rows.count : 1}, &(int){0});
    return g;
}

double clock_of_all(const grid *g) {
    Cblacs_barrier(g->context, "A");
    return now();
}

static size_t index_of(const grid *g, int i, int j) {
    return ((size_t)i + (size_t)j * (size_t)g->rows.count) * (size_t)g->parts;
}

/* A rank may hold no element. */
static void *zeros(size_t bytes) {
    return memset(allocate(bytes + 1), 0, bytes + 1);
}

double *new_local_array(const grid *g) {
    return zeros(sizeof(double) * index_of(g, 0, g->cols.count));
}

void copy_local_array(const grid *g, const double *from, double *to) {
    memcpy(to, from, sizeof(double) * index_of(g, 0, g->cols.count));
}

static double random_at(int row, int col, int seed) {
    uint64_t state = (uint64_t)seed << 48 ^ (uint64_t)row << 24 ^ (uint64_t)col;
    for (int round = 0; round < 2; round++) {
        next_random(&state);
        state ^= state >> 32;
    }
    return next_random(&state);
}

void fill_general(const grid *g, double *a, int seed) {
    for (int j = 0; j < g->cols.count; j++)
        for (int i = 0; i < g->rows.count; i++)
            for (int k = 0; k < g->parts; k++)
                *a++ = random_at(g->rows.global[i], g->cols.global[j], 2 * seed + k);
}

void fill_hermitian(const grid *g, double *a, double shift) {
    for (int j = 0; j < g->cols.count; j++) {
        for (int i = 0; i < g->rows.count; i++) {
            const int row = g->rows.global[i];
            const int col = g->cols.global[j];
            const int low = row < col ? row : col;
            *a++ = random_at(low, row + col - low, 0) + (row == col ? shift : 0);
            if (g->parts == 2)
                *a++ = ((row > col) - (row < col)) * random_at(low, row + col - low, 1);
        }
    }
}

static vector new_vector(const grid *g) {
    return zeros(sizeof(double complex) * (size_t)g->n);
}

vector probe(const grid *g) {
    vector x = new_vector(g);
    for (int i = 0; i < g->n; i++)
        x[i] = random_at(i, 0, 99);
    return x;
}

static vector sum_over_ranks(const grid *g, vector x) {
    Czgsum2d(g->context, "A", " ", g->n, 1, x, g->n, -1, -1);
    return x;
}

static vector multiply(const grid *g, const double *a, part used, bool is_adjoint, vector x) {
    vector y = new_vector(g);
    for (int j = 0; j < g->cols.count; j++) {
        const int col = g->cols.global[j];
        for (int i = 0; i < g->rows.count; i++, a += g->parts) {
            const int row = g->rows.global[i];
            if (used == UPPER ? row > col : used != WHOLE && row < col)
                continue;
            const double complex element = used == UNIT_LOWER && row == col ? 1
                                           : g->parts == 2                  ? a[0] + I * a[1]
                                                                            : a[0];
            if (is_adjoint)
                y[col] += conj(element) * x[row];
            else
                y[row] += element * x[col];
        }
    }
    free(x);
    return sum_over_ranks(g, y);
}

vector times(const grid *g, const double *a, part used, vector x) {
    return multiply(g, a, used, false, x);
}

vector adjoint_times(const grid *g, const double *a, part used, vector x) {
    return multiply(g, a, used, true, x);
}

/* Each column of the grid holds all the pivots, spread like the rows. */
vector interchanged(const grid *g, vector x, const int *pivots) {
    vector all = new_vector(g);
    for (int i = 0; g->cols.place == 0 && i < g->rows.count; i++)
        all[g->rows.global[i]] = pivots[i] - 1;
    sum_over_ranks(g, all);
    for (int i = 0; i < g->n; i++) {
        const int other = (int)creal(all[i]);
        const double complex own = x[i];
        x[i] = x[other];
        x[other] = own;
    }
    free(all);
    return x;
}

double relative_distance(const grid *g, vector x, vector y) {
    double error = 0;
    double size = 0;
    for (int i = 0; i < g->n; i++) {
        error += pow(cabs(x[i] - y[i]), 2);
        size += pow(cabs(y[i]), 2);
    }
    free(x);
    free(y);
    return sqrt(error / size);
}
