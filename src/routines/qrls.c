/* The least squares of R's lm and glm. Its QR is LINPACK's, changed to move a column to the end if it nearly
 * depends on those before. Unless that happens, it differs from LAPACK's only in how reflectors are scaled.
 */
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/system.h"

enum { A, QRAUX, Y, X, RSD, QTY };

static const double TOLERANCE_MARGIN = 2;

/* R's routine checks no argument. The last row of a matrix that is not tall gets no reflector there. */
static gs_reason describe(gs_call *call) {
    const gs_qrls_args *x = &call->args.qrls;
    gs_set_sizes(call, x->m, x->nrhs, x->n);
    if (!call->helper || x->n < 1 || x->m <= x->n || x->nrhs < 1)
        return GS_UNSUPPORTED;
    gs_call_add_array(call, x->a, x->m, x->n, x->m, GS_READ | GS_WRITE);
    gs_add_reals(call, x->qraux, x->n);
    gs_call_add_array(call, x->y, x->m, x->nrhs, x->m, GS_READ);
    gs_call_add_array(call, x->x, x->n, x->nrhs, x->n, GS_WRITE);
    gs_call_add_array(call, x->rsd, x->m, x->nrhs, x->m, GS_WRITE);
    gs_call_add_array(call, x->qty, x->m, x->nrhs, x->m, GS_WRITE);
    return GS_OK;
}

static double flops(const gs_call *call) {
    return gs_geqrf_flops(call->size[GS_M], call->size[GS_K]) +
           8 * gs_extent(call, GS_M) * gs_extent(call, GS_K) * gs_extent(call, GS_N);
}

/* R moves a column if less than `tol` of its length is left. It updates the square of that share as it goes,
 * which adds as much noise as a pivot has. */
static void require_full_rank(gs_job *job, gs_view r) {
    const double tol = TOLERANCE_MARGIN * *(const double *)job->call->args.qrls.tol;
    const double least = tol * tol + gs_pivot_noise(job->call, r.cols);
    const gs_column_sizes *column = gs_guard_part(job, r, gs_diagonals_of(GS_UPPER, true), GS_INVERTIBLE);
    for (int64_t j = 0; column && j < r.cols; j++)
        gs_require(job, column[j].diagonal * column[j].diagonal > least * column[j].sum * column[j].whole,
                   GS_SINGULAR);
}

/* Where there is nothing below the diagonal, LAPACK does not reflect, and LINPACK does. Returns tau on the
 * host. */
static const double *require_reflections(gs_job *job, gs_householder q) {
    const double *tau = gs_fetch(job, q.tau);
    for (int64_t j = 0; tau && j < q.tau.rows; j++)
        gs_require(job, tau[j] > 0.5, GS_UNSUPPORTED);
    return tau;
}

/* LINPACK's vector is LAPACK's times tau. Its first element, which qraux holds, is therefore tau. */
static void scale_reflectors(gs_job *job, gs_view a, const double *tau) {
    const gs_view r = gs_view_rows(a, 0, a.cols);
    const gs_view turned = gs_copy_of(job, GS_OP_TRANSPOSE, r);
    gs_dev_dgmm(job, GS_RIGHT, tau, a, a);
    gs_set_upper_triangle(job, r, turned);
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_view *view = tile->view;
    const int64_t n = view[A].cols;
    const gs_view r = gs_view_rows(view[A], 0, n);
    gs_guard(job, view[A], GS_INPUT);
    gs_guard(job, view[Y], GS_INPUT);
    const gs_householder q = gs_dev_geqrf(job, view[A], view[QRAUX]);
    require_full_rank(job, r);
    const double *tau = require_reflections(job, q);
    gs_copy(job, GS_OP_NONE, view[Y], view[QTY]);
    gs_dev_ormqr(job, q, GS_LEFT, true, view[QTY]);
    gs_copy(job, GS_OP_NONE, gs_view_rows(view[QTY], 0, n), view[X]);
    gs_checked_trsm(job, (gs_triangle){r, GS_UPPER, .side = GS_LEFT}, view[X]);
    gs_copy(job, GS_OP_NONE, view[QTY], view[RSD]);
    gs_fill(job, gs_view_rows(view[RSD], 0, n), gs_diagonals_of(GS_FULL, true), 0);
    gs_dev_ormqr(job, q, GS_LEFT, false, view[RSD]);
    scale_reflectors(job, view[A], tau);
}

/* No column has moved, so the caller's pivots stand. */
static void set_rank(const gs_job *job) {
    gs_set_integer(job->call, job->call->args.qrls.rank, 0, job->call->size[GS_K]);
}

const gs_family gs_qrls = {
    .needs = GS_STAGE_SOLVER, .describe = describe, .flops = flops, .launch = launch, .finish = set_rank};
