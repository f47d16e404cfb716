/* The reciprocal condition number from the factors of a matrix. The norm of the inverse is estimated as
 * LAPACK does it, by Higham's form of Hager's method: the solves run on the GPU, and the steps between them
 * on the host. */
#include "src/routines/lapack.h"
#include "src/routines/ldl.h"
#include "src/routines/solver.h"

#include <math.h>

enum { MOST_ROUNDS = 4, USUAL_SOLVES = 5 };

/* LAPACK's latdf reads a null vector out of gecon's workspace, which we do not fill. */
enum { LARGEST_FROM_LATDF = 8 };

static bool is_indefinite(const gs_call *call) {
    return gs_family_of(call->routine) == GS_SYCON || gs_family_of(call->routine) == GS_HECON;
}

typedef struct {
    char norm;
    gs_sycon_args rest;
} arguments;

static arguments arguments_of(const gs_call *call) {
    const gs_gecon_args *g = &call->args.gecon;
    const gs_pocon_args *p = &call->args.pocon;
    if (gs_family_of(call->routine) == GS_GECON)
        return (arguments){g->norm, {GS_FULL, g->n, g->a, g->lda, .anorm = g->anorm, g->rcond}};
    return is_indefinite(call) ? (arguments){'1', call->args.sycon}
                               : (arguments){'1', {p->uplo, p->n, p->a, p->lda, .anorm = p->anorm, p->rcond}};
}

static gs_reason describe(gs_call *call) {
    const gs_sycon_args x = arguments_of(call).rest;
    const double size = gs_get_real(call, x.anorm, 0);
    gs_set_sizes(call, x.n, 1, x.n);
    call->lapack.pivots = (void *)x.ipiv;
    gs_reason reason =
        gs_lapack_verdict(call, gs_is_one_of(arguments_of(call).norm, "1OI") &&
                                    gs_add_square(call, x.a, x.lda, x.uplo, GS_READ) && !(size < 0));
    if (reason != GS_OK || size == 0)
        return reason != GS_OK ? reason : GS_QUICK_RETURN;
    if (x.uplo == GS_FULL && x.n <= LARGEST_FROM_LATDF)
        return GS_UNSUPPORTED;
    return isfinite(size) ? GS_OK : GS_SPECIAL_VALUES;
}

static double flops(const gs_call *call) {
    return USUAL_SOLVES * 2 * gs_extent(call, GS_M) * gs_extent(call, GS_M);
}

typedef struct {
    gs_job *job;
    gs_system system[2]; /* the matrix whose inverse has the wanted 1-norm, and its adjoint */
    gs_view device;
    void *x; /* the same vector on the host */
} estimator;

static void set(const estimator *e, int64_t i, double real, double imaginary) {
    const gs_call *call = e->job->call;
    if (gs_call_is_complex(call))
        gs_set_real(call, e->x, 2 * i + 1, imaginary);
    gs_set_real(call, e->x, gs_call_is_complex(call) ? 2 * i : i, real);
}

static double part_of(const estimator *e, int64_t i, int imaginary) {
    const gs_call *call = e->job->call;
    return gs_call_is_complex(call) ? gs_get_real(call, e->x, 2 * i + imaginary)
           : imaginary              ? 0
                                    : gs_get_real(call, e->x, i);
}

static double magnitude(const estimator *e, int64_t i) {
    return gs_modulus(part_of(e, i, 0), part_of(e, i, 1));
}

/* Multiplies x by the inverse or its adjoint, and returns its 1-norm. Pivots change no norm. */
static double solve(const estimator *e, bool adjoint) {
    gs_job *job = e->job;
    const size_t bytes = (size_t)(e->device.rows * e->device.element);
    gs_job_write(job, e->device.data, e->x, bytes);
    gs_solve(job, &e->system[adjoint], e->device);
    gs_job_read(job, e->x, e->device.data, bytes);
    double sum = 0;
    for (int64_t i = 0; i < e->device.rows; i++)
        sum += magnitude(e, i);
    gs_require(job, sum <= gs_largest_safe(job->call) && sum >= 1 / gs_largest_safe(job->call),
               GS_SPECIAL_VALUES);
    return sum;
}

/* The column of the inverse along which the norm grows fastest from x. */
static int64_t steepest_column(const estimator *e) {
    for (int64_t i = 0; i < e->device.rows; i++) {
        double size = magnitude(e, i);
        set(e, i, size > 0 ? part_of(e, i, 0) / size : 1, size > 0 ? part_of(e, i, 1) / size : 0);
    }
    solve(e, true);
    int64_t best = 0;
    for (int64_t i = 1; i < e->device.rows; i++)
        best = magnitude(e, i) > magnitude(e, best) ? i : best;
    return best;
}

static double norm_of_inverse(const estimator *e) {
    const int64_t n = e->device.rows;
    for (int64_t i = 0; i < n; i++)
        set(e, i, 1 / (double)n, 0);
    double estimate = solve(e, false);
    if (n == 1)
        return estimate;
    for (int64_t round = 0, column = -1; round < MOST_ROUNDS; round++) {
        int64_t next = steepest_column(e);
        if (column >= 0 && magnitude(e, column) == magnitude(e, next))
            break;
        column = next;
        for (int64_t i = 0; i < n; i++)
            set(e, i, i == column, 0);
        double before = estimate;
        estimate = solve(e, false);
        if (estimate <= before)
            break;
    }
    /* A vector that alternates and grows catches the matrices that mislead the search. */
    for (int64_t i = 0; i < n; i++)
        set(e, i, (i % 2 ? -1 : 1) * (1 + (double)i / (double)(n - 1)), 0);
    double alternative = 2 * solve(e, false) / (3 * (double)n);
    return alternative > estimate ? alternative : estimate;
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_view factors = tile->view[0];
    const gs_part part = job->call->operand[0].part;
    const bool by_rows = arguments_of(job->call).norm == 'I';
    estimator e = {job, .device = gs_scratch_matrix(job, factors.rows, 1)};
    if (is_indefinite(job->call)) { /* for a complex symmetric matrix, LAPACK too does without the adjoint */
        e.system[0] = e.system[1] = gs_ldl_from_factors(job, factors, part).system;
    } else if (part == GS_FULL) {
        gs_guard(job, factors, GS_INVERTIBLE);
        e.system[by_rows] = gs_lu_system(job, factors, GS_OP_NONE, GS_LEFT);
        e.system[!by_rows] = gs_lu_system(job, factors, gs_adjoint(job), GS_LEFT);
    } else {
        gs_guard_triangle(job, factors, part, false);
        e.system[0] = e.system[1] = gs_cholesky_system(job, factors, part);
    }
    double *rcond = gs_host_scratch(job, sizeof *rcond);
    e.x = gs_host_scratch(job, gs_view_bytes(e.device, 1));
    if (e.x)
        *rcond = 1 / norm_of_inverse(&e) / gs_get_real(job->call, arguments_of(job->call).rest.anorm, 0);
    job->notes = rcond;
}

static void finish(const gs_job *job) {
    gs_set_real(job->call, arguments_of(job->call).rest.rcond, 0, *(const double *)job->notes);
}

#define FAMILY \
    { .needs = GS_STAGE_KERNELS, .describe = describe, .flops = flops, .launch = launch, .finish = finish }
const gs_family gs_gecon = FAMILY;
const gs_family gs_pocon = FAMILY;
const gs_family gs_sycon = FAMILY;
const gs_family gs_hecon = FAMILY;
