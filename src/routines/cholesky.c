/* A = L L* or U* U, and solves with that factor or any other triangle. */
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/system.h"

gs_reason gs_describe_triangle(gs_call *call, gs_part part, int64_t n, void *a, int64_t lda) {
    gs_set_sizes(call, n, n, n);
    return gs_lapack_verdict(call, gs_add_square(call, a, lda, part, GS_READ | GS_WRITE));
}

static gs_reason describe_potrf(gs_call *call) {
    const gs_potrf_args *x = &call->args.potrf;
    return gs_describe_triangle(call, x->uplo, x->n, x->a, x->lda);
}

static gs_reason describe_solve(gs_call *call, const gs_potrs_args *x, int access) {
    gs_set_sizes(call, x->n, x->nrhs, x->n);
    return gs_lapack_verdict(call,
                             gs_add_square(call, x->a, x->lda, x->uplo, access) &&
                                 gs_call_add_array(call, x->b, x->n, x->nrhs, x->ldb, GS_READ | GS_WRITE));
}

static gs_reason describe_potrs(gs_call *call) {
    return describe_solve(call, &call->args.potrs, GS_READ);
}

static gs_reason describe_posv(gs_call *call) {
    const gs_posv_args *x = &call->args.posv;
    return describe_solve(call, &(gs_potrs_args){x->uplo, x->n, x->nrhs, x->a, x->lda, x->b, x->ldb, x->info},
                          GS_READ | GS_WRITE);
}

static gs_reason describe_trtrs(gs_call *call) {
    const gs_trtrs_args *x = &call->args.trtrs;
    call->op[0] = x->trans;
    call->unit_diagonal = x->diag == GS_UNIT;
    gs_reason reason = describe_solve(
        call, &(gs_potrs_args){x->uplo, x->n, x->nrhs, x->a, x->lda, x->b, x->ldb, x->info}, GS_READ);
    return x->trans == GS_OP_INVALID || x->diag == GS_DIAGONAL_INVALID ? GS_INVALID : reason;
}

double gs_potrf_flops(const gs_call *call) {
    return gs_extent(call, GS_M) * gs_extent(call, GS_M) * gs_extent(call, GS_M) / 3;
}

static double trtrs_flops(const gs_call *call) {
    return gs_extent(call, GS_M) * gs_extent(call, GS_M) * gs_extent(call, GS_N);
}

double gs_potrs_flops(const gs_call *call) {
    return 2 * trtrs_flops(call);
}

double gs_posv_flops(const gs_call *call) {
    return gs_potrf_flops(call) + gs_potrs_flops(call);
}

/* SciPy tries potrf on every symmetric matrix. Most that are not definite show it before they have travelled.
 */
static gs_reason require_positive_diagonal(gs_call *call) {
    const gs_operand *a = &call->operand[0];
    for (int64_t i = 0; i < a->rows; i++)
        if (gs_get_complex(call, a->data, i * (a->ld + 1)).re <= 0)
            return GS_SINGULAR;
    return GS_OK;
}

static void potrf(gs_job *job, const gs_tile *tile) {
    gs_dev_potrf(job, tile->view[0], job->call->operand[0].part);
}

static void solve(gs_job *job, const gs_tile *tile) {
    const gs_system system = gs_cholesky_system(job, tile->view[0], job->call->operand[0].part);
    gs_solve(job, &system, tile->view[1]);
}

static void guard_inputs(gs_job *job, const gs_tile *tile) {
    gs_guard_triangle(job, tile->view[0], job->call->operand[0].part, job->call->unit_diagonal);
    gs_guard(job, tile->view[1], GS_INPUT);
}

static void potrs(gs_job *job, const gs_tile *tile) {
    guard_inputs(job, tile);
    solve(job, tile);
}

static void posv(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[1], GS_INPUT);
    potrf(job, tile);
    solve(job, tile);
}

static void trtrs(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    guard_inputs(job, tile);
    gs_checked_trsm(
        job, (gs_triangle){tile->view[0], call->operand[0].part, call->op[0], GS_LEFT, call->unit_diagonal},
        tile->view[1]);
}

const gs_family gs_potrf = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_potrf,
                            .flops = gs_potrf_flops,
                            .launch = potrf,
                            .head = gs_first_panel,
                            .begin = gs_begin_potrf,
                            .prepare = require_positive_diagonal,
                            .keeps_result = true};
const gs_family gs_potrs = {
    .needs = GS_STAGE_KERNELS, .describe = describe_potrs, .flops = gs_potrs_flops, .launch = potrs};
const gs_family gs_posv = {.needs = GS_STAGE_SOLVER,
                           .describe = describe_posv,
                           .flops = gs_posv_flops,
                           .launch = posv,
                           .head = gs_first_panel,
                           .begin = gs_begin_potrf,
                           .prepare = require_positive_diagonal,
                           .keeps_result = true};
const gs_family gs_trtrs = {
    .needs = GS_STAGE_KERNELS, .describe = describe_trtrs, .flops = trtrs_flops, .launch = trtrs};
