/* Times ScaLAPACK on random matrices over a grid of all the ranks, and checks the answer.
 * Usage: mpirun bench_scalapack WORK N BLOCK CALLS
 * Prints the error, in units that are below 1 if the answer is right, and then the seconds of each call. */
#include "bench/common.h"
#include "bench/grid.h"

#include <float.h>
#include <string.h>

typedef const void *ref;
void Cblacs_exit(int keep_mpi);
void pdgemm_(ref transa, ref transb, ref m, ref n, ref k, ref alpha, ref a, ref ia, ref ja, ref desca, ref b,
             ref ib, ref jb, ref descb, ref beta, double *c, ref ic, ref jc, ref descc);
void pdgetrf_(ref m, ref n, double *a, ref ia, ref ja, ref desca, int *pivots, int *info);
void pdpotrf_(ref uplo, ref n, double *a, ref ia, ref ja, ref desca, int *info, size_t);
void pdsyevd_(ref jobz, ref uplo, ref n, double *a, ref ia, ref ja, ref desca, double *w, double *z, ref iz,
              ref jz, ref descz, double *work, ref lwork, int *iwork, ref liwork, int *info, size_t, size_t);
void pzheevd_(ref jobz, ref uplo, ref n, double *a, ref ia, ref ja, ref desca, double *w, double *z, ref iz,
              ref jz, ref descz, double *work, ref lwork, double *rwork, ref lrwork, int *iwork, ref liwork,
              int *info, size_t, size_t);

enum { THIN = 32 };
static const int one = 1;

typedef struct {
    grid g;
    double *a, *b, *result; /* each call finds a copy of A in the result */
    double *values;
    int *pivots;
    int info;
} problem;

#define MATRIX(p, array) (p)->array, &one, &one, (p)->g.descriptor

static void multiply(problem *p, int k) {
    const int *n = &p->g.n;
    pdgemm_("N", "N", n, n, &k, &(double){1}, MATRIX(p, a), MATRIX(p, b), &(double){0}, MATRIX(p, result));
}

static void product(problem *p) {
    multiply(p, p->g.n);
}

static void thin_product(problem *p) {
    multiply(p, p->g.n < THIN ? p->g.n : THIN);
}

static double error_of_first_terms(const problem *p, int k) {
    vector inner = times(&p->g, p->b, WHOLE, probe(&p->g));
    for (int i = k; i < p->g.n; i++)
        inner[i] = 0;
    return relative_distance(&p->g, times(&p->g, p->result, WHOLE, probe(&p->g)),
                             times(&p->g, p->a, WHOLE, inner));
}

static double product_error(const problem *p) {
    return error_of_first_terms(p, p->g.n);
}

static double thin_product_error(const problem *p) {
    return error_of_first_terms(p, THIN);
}

static void lu(problem *p) {
    pdgetrf_(&p->g.n, &p->g.n, MATRIX(p, result), p->pivots, &p->info);
}

static double lu_error(const problem *p) {
    const grid *g = &p->g;
    return relative_distance(g, times(g, p->result, UNIT_LOWER, times(g, p->result, UPPER, probe(g))),
                             interchanged(g, times(g, p->a, WHOLE, probe(g)), p->pivots));
}

static void cholesky(problem *p) {
    pdpotrf_("L", &p->g.n, MATRIX(p, result), &p->info, 1);
}

static double cholesky_error(const problem *p) {
    const grid *g = &p->g;
    return relative_distance(g, times(g, p->result, LOWER, adjoint_times(g, p->result, LOWER, probe(g))),
                             times(g, p->a, WHOLE, probe(g)));
}

/* The vectors go to B. The workspaces are more than the documented ones, which p?ormtr can exceed. */
static void diagonalise(problem *p) {
    const grid *g = &p->g;
    const int length = 3 * (g->rows.count + 2 * g->block) * (g->cols.count + 2 * g->block) + 16 * g->n;
    const int integers = 7 * g->n + 8 * g->cols.places + 2;
    double *work = allocate(sizeof *work * (size_t)length * (size_t)g->parts);
    double *reals = allocate(sizeof *reals * (size_t)length);
    int *iwork = allocate(sizeof *iwork * (size_t)integers);
    if (g->parts == 1)
        pdsyevd_("V", "L", &g->n, MATRIX(p, result), p->values, MATRIX(p, b), work, &length, iwork, &integers,
                 &p->info, 1, 1);
    else
        pzheevd_("V", "L", &g->n, MATRIX(p, result), p->values, MATRIX(p, b), work, &(int){length}, reals,
                 &(int){length}, iwork, &(int){integers}, &p->info, 1, 1);
    free(iwork);
    free(reals);
    free(work);
}

static double spectrum_error(const problem *p) {
    const grid *g = &p->g;
    vector x = adjoint_times(g, p->b, WHOLE, probe(g));
    for (int i = 0; i < g->n; i++)
        x[i] *= p->values[i];
    return relative_distance(g, times(g, p->b, WHOLE, x), times(g, p->a, WHOLE, probe(g)));
}

typedef enum { GENERAL, HERMITIAN, POSITIVE } shape;

typedef struct {
    const char *name;
    shape given;
    void (*call)(problem *);
    double (*error)(const problem *);
} work;

static const work works[] = {{"pdgemm", GENERAL, product, product_error},
                             {"pdgemm-thin", GENERAL, thin_product, thin_product_error},
                             {"pdgetrf", GENERAL, lu, lu_error},
                             {"pdpotrf", POSITIVE, cholesky, cholesky_error},
                             {"pdsyevd", HERMITIAN, diagonalise, spectrum_error},
                             {"pzheevd", HERMITIAN, diagonalise, spectrum_error},
                             {0}};

static problem new_problem(const work *w, int n, int block) {
    problem p = {.g = make_grid(n, block, w->name[1] == 'z')};
    p.a = new_local_array(&p.g);
    p.b = new_local_array(&p.g);
    p.result = new_local_array(&p.g);
    p.values = allocate(sizeof *p.values * (size_t)n);
    p.pivots = allocate(sizeof *p.pivots * (size_t)(p.g.rows.count + block));
    fill_general(&p.g, p.b, 2);
    if (w->given == GENERAL)
        fill_general(&p.g, p.a, 1);
    else
        fill_hermitian(&p.g, p.a, w->given == POSITIVE ? n : 0);
    return p;
}

int main(int argc, char **argv) {
    const work *w = works;
    while (argc == 5 && w->name && strcmp(w->name, argv[1]) != 0)
        w++;
    int numbers[3] = {0};
    for (int i = 0; argc == 5 && i < 3; i++)
        numbers[i] = (int)strtol(argv[2 + i], NULL, 10);
    const int calls = numbers[2];
    if (!w->name || numbers[0] < 1 || numbers[1] < 1 || calls < 1) {
        fputs("usage: mpirun bench_scalapack pdgemm|pdgemm-thin|pdgetrf|pdpotrf|pdsyevd|pzheevd N BLOCK "
              "CALLS\n",
              stderr);
        return 2;
    }
    problem p = new_problem(w, numbers[0], numbers[1]);
    double *seconds = allocate(sizeof *seconds * (size_t)calls);
    for (int call = 0; call < calls; call++) {
        copy_local_array(&p.g, p.a, p.result);
        const double start = clock_of_all(&p.g);
        w->call(&p);
        seconds[call] = clock_of_all(&p.g) - start;
    }
    const double error = w->error(&p) / (30 * p.g.n * DBL_EPSILON); /* which LAPACK's testers pass */
    if (p.g.rows.place == 0 && p.g.cols.place == 0) {
        printf("%.2g", error);
        for (int call = 0; call < calls; call++)
            printf(" %.6f", seconds[call]);
        putchar('\n');
    }
    void *all[] = {p.a, p.b, p.result, p.values, p.pivots, p.g.rows.global, p.g.cols.global, seconds};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        free(all[i]);
    Cblacs_exit(0);
    return p.info == 0 && error < 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
