#include "bench/routines.h" /* first, since the next takes a name that this one uses */

#include "bench/lapack_work.h"

#include "bench/lapack_probe.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

/* The hidden length of an option. */
#define LETTER ((size_t)1)

static const int ONE = 1;

typedef struct {
    const problem *p;
    void (*visit)(const problem *, int j);
    int from, to;
} share;

static void *visit_share(void *argument) {
    const share *s = argument;
    for (int j = s->from; j < s->to; j++)
        s->visit(s->p, j);
    return NULL;
}

/* On several threads if the matrix is large, since one takes seconds to touch gigabytes. */
static void for_each_column(const problem *p, void (*visit)(const problem *, int j)) {
    enum { THREADS = 16, LARGE = 1 << 23 };
    if ((int64_t)p->m * p->n < LARGE) {
        visit_share(&(share){p, visit, 0, p->n});
        return;
    }
    share shares[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] = (share){p, visit, p->n * i / THREADS, p->n * (i + 1) / THREADS};
        if (pthread_create(&threads[i], NULL, visit_share, &shares[i]) != 0) {
            fputs("cannot start a thread\n", stderr);
            exit(EXIT_FAILURE);
        }
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* From -1 to 1, by SplitMix64, so that any thread can make any element. */
static double random_element(int i, int j) {
    uint64_t bits = (((uint64_t)j << 32) + (uint64_t)i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)(int64_t)(bits ^ bits >> 31) * 0x1p-63;
}

static void general_column(const problem *p, int j) {
    for (int i = 0; i < p->m; i++)
        column(p, p->original, j)[i] = random_element(i, j);
}

static void fill_general(problem *p) {
    for_each_column(p, general_column);
}

static void symmetric_column(const problem *p, int j) {
    for (int i = 0; i < p->m; i++)
        column(p, p->original, j)[i] = i < j ? random_element(j, i) : random_element(i, j);
}

static void fill_symmetric(problem *p) {
    for_each_column(p, symmetric_column);
}

static void fill_definite(problem *p) {
    fill_symmetric(p);
    for (int i = 0; i < p->n; i++)
        column(p, p->original, i)[i] += 2 * sqrt(p->n) + 2; /* beyond the spectrum's edge */
}

/* Multiplies from the right by a random orthogonal butterfly: a sweep of rotations at every stride. */
static void mix(problem *p) {
    for (int stride = 1; stride < p->n; stride *= 2) {
        double *angles = random_vector(p->n);
        for (int j = 0; j + stride < p->n; j++) {
            double *x = column(p, p->original, j);
            double *y = column(p, p->original, j + stride);
            const double c = cos(3 * angles[j]);
            const double s = sin(3 * angles[j]);
            for (int i = 0; !(j & stride) && i < p->n; i++) {
                double rotated = c * x[i] + s * y[i];
                y[i] = c * y[i] - s * x[i];
                x[i] = rotated;
            }
        }
        free(angles);
    }
}

/* Singular values from 1 to 1e-14 in even ratios. */
static double graded_value(const problem *p, int i) {
    return pow(1e-14, (double)i / (p->n - 1));
}

/* Half of them fall from 1 towards 0 in even steps, as a random matrix's roughly do. The others are 0. */
static double half_rank_value(const problem *p, int i) {
    return fmax(0, 1 - 2.0 * i / p->n);
}

static void fill_with_values(problem *p, double (*value)(const problem *, int i)) {
    memset(p->original, 0, (size_t)p->n * (size_t)p->n * sizeof(double));
    for (int i = 0; i < p->n; i++)
        column(p, p->original, i)[i] = value(p, i);
    mix(p);
    for (int j = 0; j < p->n; j++) {
        for (int i = 0; i < j; i++) {
            double upper = column(p, p->original, j)[i];
            column(p, p->original, j)[i] = column(p, p->original, i)[j];
            column(p, p->original, i)[j] = upper;
        }
    }
    mix(p);
}

static void fill_graded(problem *p) {
    fill_with_values(p, graded_value);
}

static void fill_half_rank(problem *p) {
    fill_with_values(p, half_rank_value);
}

static void fill_factors(problem *p) {
    fill_general(p);
    for (int j = 0; j < p->n; j++) {
        double sum = 0;
        for (int i = 0; i < p->n; i++)
            sum += fabs(column(p, p->original, j)[i]);
        p->norm = fmax(p->norm, sum);
    }
    dgetrf_(&p->n, &p->n, p->original, &p->n, p->more_integers, &p->info);
}

static void cholesky_lower(problem *p) {
    dpotrf_("L", &p->n, p->a, &p->n, &p->info, LETTER);
}

static double check_lower(const problem *p) {
    return product_error(p, times(p, 'L', 'N', p->a, times(p, 'L', 'T', p->a, probe(p))));
}

static void cholesky_upper(problem *p) {
    dpotrf_("U", &p->n, p->a, &p->n, &p->info, LETTER);
}

static double check_upper(const problem *p) {
    return product_error(p, times(p, 'U', 'T', p->a, times(p, 'U', 'N', p->a, probe(p))));
}

static void lu(problem *p) {
    dgetrf_(&p->n, &p->n, p->a, &p->n, p->more_integers, &p->info);
}

static double check_lu(const problem *p) {
    double *y = times(p, 'U', 'N', p->a, probe(p));
    for (int j = p->n - 1; j >= 0; j--)
        add(p->n - 1 - j, y[j], column(p, p->a, j) + j + 1, y + j + 1);
    for (int j = p->n - 1; j >= 0; j--) {
        const double moved = y[j];
        y[j] = y[p->more_integers[j] - 1];
        y[p->more_integers[j] - 1] = moved;
    }
    return product_error(p, y);
}

static void solve(problem *p) {
    dgesv_(&p->n, &ONE, p->a, &p->n, p->more_integers, p->x, &p->n, &p->info);
}

static double check_solution(const problem *p) {
    return mismatch(p, times(p, 'A', 'N', p->original, copy_of(p->n, p->x)), probe(p),
                    sqrt(p->n) * length_of(p->n, p->x));
}

static void estimate_condition(problem *p) {
    dgecon_("1", &p->n, p->a, &p->n, &p->norm, &p->rcond, p->work, p->integers, &p->info, LETTER);
}

/* One step of the estimator by plain loops: the column of (LU)⁻¹ that a solve with the transpose marks as the
 * heaviest. A random matrix's inverse is nearly of rank one, so that is close to its norm. */
static double check_condition(const problem *p) {
    const int n = p->n;
    double *x = probe(p);
    for (int j = 0; j < n; j++)
        x[j] = (x[j] - dot(j, column(p, p->a, j), x)) / column(p, p->a, j)[j];
    int heaviest = n - 1;
    for (int j = n - 1; j >= 0; j--) {
        x[j] -= dot(n - 1 - j, column(p, p->a, j) + j + 1, x + j + 1);
        heaviest = fabs(x[j]) > fabs(x[heaviest]) ? j : heaviest;
    }
    memset(x, 0, (size_t)n * sizeof *x);
    x[heaviest] = 1;
    for (int j = heaviest; j < n; j++)
        add(n - 1 - j, -x[j], column(p, p->a, j) + j + 1, x + j + 1);
    double sum = 0;
    for (int j = n - 1; j >= 0; j--) {
        x[j] /= column(p, p->a, j)[j];
        add(j, -x[j], column(p, p->a, j), x);
        sum += fabs(x[j]);
    }
    free(x);
    return fabs(log(p->rcond * p->norm * sum)) / log(5);
}

static void qr(problem *p) {
    dgeqrf_(&p->m, &p->n, p->a, &p->m, p->values, p->work, &p->work_length, &p->info);
}

static double check_qr(const problem *p) {
    double *y = times(p, 'U', 'N', p->a, probe(p));
    for (int j = p->n - 1; j >= 0; j--) {
        const double *below = column(p, p->a, j) + j + 1;
        double along = p->values[j] * (y[j] + dot(p->m - 1 - j, below, y + j + 1));
        y[j] -= along;
        add(p->m - 1 - j, -along, below, y + j + 1);
    }
    return product_error(p, y);
}

static void divide_and_conquer(problem *p) {
    dsyevd_("V", "L", &p->n, p->a, &p->n, p->values, p->work, &p->work_length, p->integers,
            &p->integer_length, &p->info, LETTER, LETTER);
}

static double eigenvector_error(const problem *p, double *z) {
    return product_error(p, times(p, 'A', 'N', z, weighted(p, times(p, 'A', 'T', z, probe(p))))) +
           orthogonality_error(p, z);
}

static double check_vectors_in_a(const problem *p) {
    return eigenvector_error(p, p->a);
}

static void robust_representations(problem *p) {
    const double zero = 0;
    int found = 0;
    dsyevr_("V", "A", "L", &p->n, p->a, &p->n, &zero, &zero, &ONE, &p->n, &zero, &found, p->values, p->v,
            &p->n, p->more_integers, p->work, &p->work_length, p->integers, &p->integer_length, &p->info,
            LETTER, LETTER, LETTER);
}

static double check_vectors_in_v(const problem *p) {
    return eigenvector_error(p, p->v);
}

static void svd(problem *p) {
    dgesdd_("A", &p->n, &p->n, p->a, &p->n, p->values, p->u, &p->n, p->v, &p->n, p->work, &p->work_length,
            p->more_integers, &p->info, LETTER);
}

static double check_svd(const problem *p) {
    return product_error(p, times(p, 'A', 'N', p->u, weighted(p, times(p, 'A', 'N', p->v, probe(p))))) +
           orthogonality_error(p, p->u) + orthogonality_error(p, p->v);
}

/* Full accuracy: every singular value is within n roundings of the largest. */
static double check_svd_with_values(const problem *p, double (*value)(const problem *, int i)) {
    double error = 0;
    for (int i = 0; i < p->n; i++)
        error = fmax(error, fabs(p->values[i] - value(p, i)));
    return check_svd(p) + error / ((p->n + 30) * DBL_EPSILON);
}

static double check_graded_svd(const problem *p) {
    return check_svd_with_values(p, graded_value);
}

static double check_half_rank_svd(const problem *p) {
    return check_svd_with_values(p, half_rank_value);
}

static void general_eigen(problem *p) {
    dgeev_("N", "V", &p->n, p->a, &p->n, p->values, p->more_values, p->u, &ONE, p->v, &p->n, p->work,
           &p->work_length, &p->info, LETTER, LETTER);
}

/* A V = V D, where a complex pair is a block of D. */
static double check_general_eigen(const problem *p) {
    double *x = weighted(p, probe(p));
    for (int j = 0; j < p->n; j++)
        if (p->more_values[j] != 0)
            x[j] += p->more_values[j] * p->b[p->more_values[j] > 0 ? j + 1 : j - 1];
    double *y = times(p, 'A', 'N', p->original, times(p, 'A', 'N', p->v, probe(p)));
    return mismatch(p, times(p, 'A', 'N', p->v, x), y, length_of(p->n, y));
}

static void least_squares(problem *p) {
    int rank = 0;
    dgelsd_(&p->m, &p->n, &ONE, p->a, &p->m, p->x, &p->m, p->values, &(double){-1}, &rank, p->work,
            &p->work_length, p->integers, &p->info);
}

/* The normal equations hold. */
static double check_least_squares(const problem *p) {
    double *fitted = times(p, 'A', 'T', p->original, times(p, 'A', 'N', p->original, copy_of(p->n, p->x)));
    return mismatch(p, fitted, times(p, 'A', 'T', p->original, probe(p)), sqrt(p->m) * length_of(p->m, p->b));
}

typedef void linpack_dqrls(double *x, const int *n, const int *p, const double *y, const int *ny,
                           const double *tol, double *b, double *rsd, double *qty, int *k, int *jpvt,
                           double *qraux, double *work);

/* As R's stats.so finds it: in libR.so, unless a preload comes first. */
static linpack_dqrls *find_dqrls(void) {
    linpack_dqrls *found = dlopen("libR.so", RTLD_LAZY | RTLD_GLOBAL) ? dlsym(RTLD_DEFAULT, "dqrls_") : NULL;
    if (!found) {
        fprintf(stderr, "dqrls needs R's library, from r-base-core: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return found;
}

/* As R's lm calls it. The residuals and then the effects go to `u`, and the coefficients to `x`. */
static void linear_model(problem *p) {
    int rank = 0;
    for (int j = 0; j < p->n; j++)
        p->more_integers[j] = j + 1;
    find_dqrls()(p->a, &p->m, &p->n, p->b, &ONE, &(double){1e-7}, p->x, p->u, p->u + p->m, &rank,
                 p->more_integers, p->values, p->work);
    p->info = p->n - rank;
}

/* The coefficients solve the normal equations, and the residuals are theirs. */
static double check_linear_model(const problem *p) {
    double *difference = times(p, 'A', 'N', p->original, copy_of(p->n, p->x));
    add(p->m, 1, p->u, difference);
    add(p->m, -1, p->b, difference);
    const double error = length_of(p->m, difference) / (30 * p->n * DBL_EPSILON * length_of(p->m, p->b));
    free(difference);
    return error + check_least_squares(p);
}

const work works[] = {
    {"dpotrf-lower", 1, fill_definite, cholesky_lower, check_lower},
    {"dpotrf-upper", 1, fill_definite, cholesky_upper, check_upper},
    {"dgetrf", 1, fill_general, lu, check_lu},
    {"dgesv", 1, fill_general, solve, check_solution},
    {"dgecon", 1, fill_factors, estimate_condition, check_condition},
    {"dgeqrf", 1, fill_general, qr, check_qr},
    {"dsyevd", 1, fill_symmetric, divide_and_conquer, check_vectors_in_a},
    {"dsyevr", 1, fill_symmetric, robust_representations, check_vectors_in_v},
    {"dgesdd", 1, fill_general, svd, check_svd},
    {"dgesdd-graded", 1, fill_graded, svd, check_graded_svd},
    {"dgesdd-half-rank", 1, fill_half_rank, svd, check_half_rank_svd},
    {"dgeev", 1, fill_general, general_eigen, check_general_eigen},
    {"dgelsd", 50, fill_general, least_squares, check_least_squares},
    {"dgeqrf-tall", 100, fill_general, qr, check_qr},
    {"dqrls", 100, fill_general, linear_model, check_linear_model},
    {0},
};

const work *work_named(const char *name) {
    for (const work *w = works; w->name; w++)
        if (strcmp(w->name, name) == 0)
            return w;
    return NULL;
}

static bool asks_for_workspace(const work *w) {
    return w->run != cholesky_lower && w->run != cholesky_upper && w->run != lu && w->run != solve &&
           w->run != estimate_condition && w->run != linear_model;
}

/* Outputs and workspaces are touched beforehand, so that no route is timed with their page faults. */
problem problem_new(const work *w, int n) {
    const size_t size = (size_t)n;
    const size_t elements = size * size * (size_t)w->rows_per_column;
    const bool has_vectors = w->run == robust_representations || w->run == svd || w->run == general_eigen;
    problem p = {.m = n * w->rows_per_column, .n = n, .work_length = 4 * n, .integer_length = n};
    p.original = allocate(elements * sizeof(double));
    p.a = allocate(elements * sizeof(double)); /* problem_reset() touches it */
    p.u = touched(w->run == svd ? elements : 2 * (size_t)p.m);
    p.v = touched(has_vectors ? elements : 1);
    p.b = random_vector(p.m);
    p.x = reals((size_t)p.m);
    p.values = reals(size);
    p.more_values = reals(size);
    p.more_integers = allocate(8 * size * sizeof(int));
    if (asks_for_workspace(w)) {
        problem query = p;
        query.work = &(double){0};
        query.integers = &p.integer_length;
        query.work_length = query.integer_length = -1;
        w->run(&query);
        p.work_length = (int)*query.work;
    }
    p.work = touched((size_t)p.work_length);
    p.integers = allocate((size_t)p.integer_length * sizeof(int));
    w->fill(&p);
    return p;
}

static void restore_column(const problem *p, int j) {
    memcpy(column(p, p->a, j), column(p, p->original, j), (size_t)p->m * sizeof(double));
}

void problem_reset(problem *p) {
    for_each_column(p, restore_column);
    memcpy(p->x, p->b, (size_t)p->m * sizeof(double));
    memset(p->values, 0xff, (size_t)p->n * sizeof(double)); /* NaN, so that the check is of the last call */
    p->rcond = NAN;
}

void problem_free(problem *p) {
    void *all[] = {p->original, p->a, p->b,    p->x,        p->values,       p->more_values,
                   p->u,        p->v, p->work, p->integers, p->more_integers};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        free(all[i]);
}
