/* Least squares and minimum norm: by QR for a matrix of full rank, and by pivoted QR or the SVD for any. */
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/pivoted_qr.h"
#include "src/routines/rank.h"
#include "src/routines/svd.h"
#include "src/routines/system.h"

#include <math.h>

enum { A, B, S };

enum { LAPACK_LEAF = 25 }; /* the size at which its divide and conquer ends, which sets its workspace */

/* The trace has the shorter side as k, and that is what the steps follow. */
static bool add_operands(gs_call *call, int64_t m, int64_t n, int64_t nrhs, void *a, int64_t lda, int access,
                         void *b, int64_t ldb) {
    gs_set_sizes(call, gs_max(m, n), nrhs, gs_min(m, n));
    return gs_call_add_array(call, a, m, n, lda, GS_READ | access) &&
           gs_call_add_array(call, b, gs_max(m, n), nrhs, ldb, GS_READ | GS_WRITE);
}

static gs_reason describe_gels(gs_call *call) {
    const gs_gels_args *x = &call->args.gels;
    call->op[0] = x->trans;
    bool valid = gs_is_op_of_q(call, x->trans) &&
                 add_operands(call, x->m, x->n, x->nrhs, x->a, x->lda, GS_WRITE, x->b, x->ldb);
    return gs_workspace_verdict(call, valid,
                                gs_extent(call, GS_K) + (double)gs_max(call->size[GS_K], x->nrhs));
}

static gs_reason describe_gelsy(gs_call *call) {
    const gs_gelsy_args *x = &call->args.gelsy;
    call->lapack.pivots = x->jpvt;
    const bool valid = add_operands(call, x->m, x->n, x->nrhs, x->a, x->lda, GS_WRITE, x->b, x->ldb);
    const double k = gs_extent(call, GS_K);
    const double for_pivots = gs_larger(2 * k, (gs_call_is_complex(call) ? 1 : 3) * (double)x->n + 1);
    const gs_reason reason = gs_pivoted_qr_verdict(
        call, gs_workspace_verdict(call, valid, k + gs_larger(for_pivots, k + (double)x->nrhs)));
    return reason == GS_OK && isnan(gs_get_real(call, x->rcond, 0)) ? GS_SPECIAL_VALUES : reason;
}

static gs_reason describe_gelsd(gs_call *call) {
    const gs_gelsd_args *x = &call->args.gelsd;
    bool valid = add_operands(call, x->m, x->n, x->nrhs, x->a, x->lda, GS_SPEND, x->b, x->ldb);
    gs_add_reals(call, x->s, gs_min(x->m, x->n));
    const double k = gs_extent(call, GS_K);
    int levels = 1;
    for (int64_t size = call->size[GS_K] / (LAPACK_LEAF + 1); size > 1; size /= 2)
        levels++;
    double least = gs_call_is_complex(call)
                       ? 2 * k + gs_larger(gs_extent(call, GS_M), k * (double)x->nrhs)
                       : gs_larger(3 * k + gs_extent(call, GS_M),
                                   k * (12 + 2 * LAPACK_LEAF + 8 * levels + (double)x->nrhs) +
                                       (LAPACK_LEAF + 1) * (LAPACK_LEAF + 1));
    gs_reason reason = gs_workspace_verdict(call, valid, least);
    return reason == GS_OK && isnan(gs_get_real(call, x->rcond, 0)) ? GS_SPECIAL_VALUES : reason;
}

static double solve_flops(const gs_call *call) {
    return 4 * gs_extent(call, GS_M) * gs_extent(call, GS_K) * gs_extent(call, GS_N);
}

static double gels_flops(const gs_call *call) {
    return gs_geqrf_flops(call->size[GS_M], call->size[GS_K]) + solve_flops(call);
}

/* LAPACK forms no vectors, which saves it half. */
static double gelsd_flops(const gs_call *call) {
    return (gs_svd_flops(call->size[GS_M], call->size[GS_K]) +
            gs_geqrf_flops(call->size[GS_M], call->size[GS_K])) /
               2 +
           solve_flops(call);
}

/* Takes the first rows of `b` through Q. */
static void expand(gs_job *job, gs_householder q, gs_view b) {
    gs_fill(job, gs_view_rows(b, q.reflectors.cols, b.rows), gs_diagonals_of(GS_FULL, true), 0);
    gs_dev_ormqr(job, q, GS_LEFT, false, b);
}

/* A wide matrix is factored as its adjoint. */
static void gels(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[A];
    const gs_view b = tile->view[B];
    const int64_t k = job->call->size[GS_K];
    const bool wide = a.rows < a.cols;
    const bool overdetermined = wide == gs_op_turns(job->call->op[0]);
    gs_guard(job, a, GS_INPUT);
    gs_guard(job, overdetermined ? b : gs_view_rows(b, 0, k), GS_INPUT);
    const gs_view tall = wide ? gs_copy_of(job, gs_adjoint(job), a) : a;
    const gs_householder q = gs_dev_geqrf(job, tall, gs_scratch_matrix(job, k, 1));
    const gs_triangle r = {gs_view_rows(tall, 0, k), GS_UPPER, overdetermined ? GS_OP_NONE : gs_adjoint(job),
                           GS_LEFT, false};
    gs_guard(job, r.square, GS_PIVOTS);
    if (overdetermined)
        gs_dev_ormqr(job, q, GS_LEFT, true, b);
    gs_checked_trsm(job, r, gs_view_rows(b, 0, k));
    if (!overdetermined)
        expand(job, q, b);
    gs_guard(job, b, GS_FINITE);
    if (wide) /* which is the form of LAPACK's LQ */
        gs_copy(job, gs_adjoint(job), tall, a);
}

typedef struct {
    const int64_t *order;
    int64_t rank;
} pivoting;

/* Leaves LAPACK's RZ factors in the trapezoid `r`. They are the QR factors of its adjoint, once the triangle
 * in that is flipped. */
static void solve_with_trapezoid(gs_job *job, gs_view r, gs_view b) {
    const int64_t rank = r.rows;
    const gs_view tall = gs_copy_of(job, gs_adjoint(job), r);
    const gs_view triangle = gs_view_rows(tall, 0, rank);
    const gs_view head = gs_view_rows(b, 0, rank);
    gs_fill(job, tall, gs_diagonals_of(GS_UPPER, false), 0);
    gs_reverse(job, tall, false);
    gs_reverse(job, triangle, true);
    const gs_householder q = gs_dev_geqrf(job, tall, gs_scratch_matrix(job, rank, 1));
    gs_reverse(job, head, true);
    gs_checked_trsm(job, (gs_triangle){triangle, GS_UPPER, gs_adjoint(job), GS_LEFT, false}, head);
    expand(job, q, b);
    gs_reverse(job, head, true);
    gs_reverse(job, triangle, true);
    gs_reverse(job, tall, false);
    gs_set_upper_triangle(job, gs_view_columns(r, 0, rank), triangle);
    gs_copy(job, gs_adjoint(job), gs_view_rows(tall, rank, tall.rows), gs_view_columns(r, rank, r.cols));
}

static void gelsy(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[A];
    const gs_view b = gs_view_rows(tile->view[B], 0, a.rows);
    const gs_view x = gs_view_rows(tile->view[B], 0, a.cols);
    const int64_t k = job->call->size[GS_K];
    const gs_householder q = {gs_view_columns(a, 0, k), gs_scratch_matrix(job, k, 1)};
    gs_guard(job, b, GS_INPUT);
    const int64_t *order = gs_dev_geqp3(job, a, q.tau);
    const int64_t rank = gs_rank_of_triangle(job, gs_view_block(a, (gs_block){0, k, 0, k}),
                                             gs_get_real(job->call, job->call->args.gelsy.rcond, 0));
    pivoting *found = gs_host_scratch(job, sizeof *found);
    if (!found)
        return;
    *found = (pivoting){order, rank};
    job->notes = found;
    gs_dev_ormqr(job, q, GS_LEFT, true, b);
    if (rank == a.cols)
        gs_checked_trsm(job, (gs_triangle){gs_view_rows(a, 0, rank), GS_UPPER, .side = GS_LEFT}, x);
    else
        solve_with_trapezoid(job, gs_view_rows(a, 0, rank), x);
    gs_permute(job, x, gs_inverse_order(job, order, a.cols), true);
}

static void set_pivots_and_rank(const gs_job *job) {
    const pivoting *found = job->notes;
    gs_set_column_order(job->call, found->order);
    gs_set_integer(job->call, job->call->args.gelsy.rank, 0, found->rank);
}

static void gelsd(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[A];
    const gs_view b = tile->view[B];
    const gs_view head = gs_view_rows(b, 0, job->call->size[GS_K]);
    const bool wide = a.rows < a.cols;
    gs_guard(job, gs_view_rows(b, 0, a.rows), GS_INPUT);
    gs_guard(job, a, GS_INPUT);
    const gs_svd svd = gs_dev_svd(job, a, tile->view[S], true);
    int64_t *rank = gs_host_scratch(job, sizeof *rank);
    void *values = gs_fetch(job, tile->view[S]);
    if (!values)
        return;
    *rank = gs_rank_of_values(job, values, head.rows, gs_get_real(job->call, job->call->args.gelsd.rcond, 0));
    job->notes = rank;
    if (a.rows > a.cols)
        gs_dev_ormqr(job, svd.q, GS_LEFT, true, b);
    const gs_view weights = gs_scratch_matrix(job, *rank, b.cols);
    gs_dev_matmul(job, gs_adjoint(job), gs_view_columns(wide ? svd.v : svd.u, 0, *rank), GS_OP_NONE, head,
                  weights);
    for (int64_t i = 0; i < *rank; i++) /* the guard and the rank's margin keep these far from overflow */
        gs_set_real(job->call, values, i, 1 / gs_get_real(job->call, values, i));
    gs_dev_dgmm(job, GS_LEFT, values, weights, weights);
    gs_dev_matmul(job, GS_OP_NONE, gs_view_columns(wide ? svd.u : svd.v, 0, *rank), GS_OP_NONE, weights,
                  head);
    if (wide)
        expand(job, svd.q, b);
    gs_guard(job, b, GS_FINITE);
}

static void set_rank(const gs_job *job) {
    gs_set_integer(job->call, job->call->args.gelsd.rank, 0, *(const int64_t *)job->notes);
}

const gs_family gs_gels = {
    .needs = GS_STAGE_SOLVER, .describe = describe_gels, .flops = gels_flops, .launch = gels};
const gs_family gs_gelsy = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_gelsy,
                            .flops = gels_flops,
                            .launch = gelsy,
                            .finish = set_pivots_and_rank};
const gs_family gs_gelsd = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_gelsd,
                            .flops = gelsd_flops,
                            .launch = gelsd,
                            .finish = set_rank};
