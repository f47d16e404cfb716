/* A = Q R with or without pivots, and Q formed or applied from its reflectors. */
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/pivoted_qr.h"

enum { LAPACK_CROSSOVER = 128 }; /* up to this many reflectors, it works without blocks */

static gs_reason describe_factors(gs_call *call, const gs_geqrf_args *x, double least_work) {
    gs_set_sizes(call, x->m, x->n, gs_min(x->m, x->n));
    bool valid = gs_call_add_array(call, x->a, x->m, x->n, x->lda, GS_READ | GS_WRITE);
    gs_call_add_list(call, x->tau, gs_min(x->m, x->n), gs_call_element(call), GS_WRITE);
    return gs_workspace_verdict(call, valid, least_work);
}

static gs_reason describe_geqrf(gs_call *call) {
    return describe_factors(call, &call->args.geqrf, (double)call->args.geqrf.n);
}

static gs_reason describe_geqp3(gs_call *call) {
    const gs_geqp3_args *x = &call->args.geqp3;
    call->lapack.pivots = x->jpvt;
    return gs_pivoted_qr_verdict(
        call, describe_factors(call, &(gs_geqrf_args){x->m, x->n, x->a, x->lda, .tau = x->tau},
                               (gs_call_is_complex(call) ? 1 : 3) * (double)x->n + 1));
}

static gs_reason describe_orgqr(gs_call *call) {
    const gs_orgqr_args *x = &call->args.orgqr;
    gs_set_sizes(call, x->m, x->n, x->k);
    bool valid = gs_call_add_array(call, x->a, x->m, x->n, x->lda, GS_READ | GS_WRITE) && x->n <= x->m &&
                 x->k >= 0 && x->k <= x->n;
    gs_call_add_list(call, x->tau, x->k, gs_call_element(call), GS_READ);
    return gs_workspace_verdict(call, valid, (double)x->n);
}

static gs_reason describe_ormqr(gs_call *call) {
    const gs_ormqr_args *x = &call->args.ormqr;
    gs_set_sizes(call, x->m, x->n, x->k);
    call->side = x->side;
    call->op[0] = x->trans;
    int64_t order = x->side == GS_LEFT ? x->m : x->n;
    bool valid = x->side != GS_SIDE_INVALID && gs_is_op_of_q(call, x->trans) && x->k <= order &&
                 gs_call_add_array(call, x->a, order, x->k, x->lda, GS_READ);
    gs_call_add_list(call, x->tau, x->k, gs_call_element(call), GS_READ);
    valid = valid && gs_call_add_array(call, x->c, x->m, x->n, x->ldc, GS_READ | GS_WRITE);
    return gs_workspace_verdict(call, valid, (double)(x->side == GS_LEFT ? x->n : x->m));
}

double gs_geqrf_flops(int64_t m, int64_t n) {
    double shorter = (double)gs_min(m, n);
    return 2 * shorter * shorter * ((double)gs_max(m, n) - shorter / 3);
}

static double geqrf_flops(const gs_call *call) {
    return gs_geqrf_flops(call->size[GS_M], call->size[GS_N]);
}

static double orgqr_flops(const gs_call *call) {
    double m = gs_extent(call, GS_M);
    double n = gs_extent(call, GS_N);
    double k = gs_extent(call, GS_K);
    return k * (4 * m * n - 2 * (m + n) * k + 4 * k * k / 3);
}

static double ormqr_flops(const gs_call *call) {
    double k = gs_extent(call, GS_K);
    return 2 * k * gs_extent(call, gs_panel_axis(call)) * (2 * gs_extent(call, gs_triangle_axis(call)) - k);
}

static void geqrf(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[0], GS_INPUT);
    gs_dev_geqrf(job, tile->view[0], tile->view[1]);
}

static void geqp3(gs_job *job, const gs_tile *tile) {
    job->notes = gs_dev_geqp3(job, tile->view[0], tile->view[1]);
}

static void set_pivots(const gs_job *job) {
    gs_set_column_order(job->call, job->notes);
}

/* What lies on and above the diagonal may be anything. */
static void clean(gs_job *job, gs_householder q) {
    gs_fill(job, q.reflectors, gs_diagonals_of(GS_UPPER, true), 1);
    gs_guard(job, q.reflectors, GS_FINITE);
    gs_guard(job, q.tau, GS_FINITE);
}

static void orgqr(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[0];
    const gs_view tau = tile->view[1];
    clean(job, (gs_householder){gs_view_columns(a, 0, tau.rows), tau});
    gs_fill(job, gs_view_columns(a, tau.rows, a.cols), gs_diagonals_of(GS_FULL, true), 0);
    gs_dev_orgqr(job, a, tau);
}

/* The reflectors may be a resident copy, which must stay as it is. */
static void ormqr(gs_job *job, const gs_tile *tile) {
    const gs_householder q = {gs_copy_of(job, GS_OP_NONE, tile->view[0]), tile->view[1]};
    clean(job, q);
    gs_guard(job, tile->view[2], GS_INPUT);
    gs_dev_ormqr(job, q, job->call->side, gs_op_turns(job->call->op[0]), tile->view[2]);
}

static void finish(const gs_job *job) {
    gs_report_unblocked_work(job->call, LAPACK_CROSSOVER);
}

const gs_family gs_geqrf = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_geqrf,
                            .flops = geqrf_flops,
                            .launch = geqrf,
                            .head = gs_first_panel,
                            .begin = gs_begin_geqrf,
                            .finish = finish};
const gs_family gs_geqp3 = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_geqp3,
                            .flops = geqrf_flops,
                            .launch = geqp3,
                            .finish = set_pivots};
const gs_family gs_orgqr = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_orgqr,
                            .flops = orgqr_flops,
                            .launch = orgqr,
                            .finish = finish};
const gs_family gs_ormqr = {
    .needs = GS_STAGE_SOLVER, .describe = describe_ormqr, .flops = ormqr_flops, .launch = ormqr};
