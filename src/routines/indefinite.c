/* Factors of a symmetric or Hermitian matrix that need not be definite, and solves with them. */
#include "src/routines/guard.h"
#include "src/routines/lapack.h"
#include "src/routines/ldl.h"

enum { A, B };

static gs_reason describe_sytrf(gs_call *call) {
    const gs_sytrf_args *x = &call->args.sytrf;
    gs_set_sizes(call, x->n, x->n, x->n);
    call->lapack.pivots = x->ipiv;
    return gs_workspace_verdict(call, gs_add_square(call, x->a, x->lda, x->uplo, GS_READ | GS_WRITE), 1);
}

static bool add_system(gs_call *call, const gs_sytrs_args *x, int access) {
    gs_set_sizes(call, x->n, x->nrhs, x->n);
    call->lapack.pivots = (void *)x->ipiv;
    return gs_add_square(call, x->a, x->lda, x->uplo, access) &&
           gs_call_add_array(call, x->b, x->n, x->nrhs, x->ldb, GS_READ | GS_WRITE);
}

static gs_reason describe_sytrs(gs_call *call) {
    return gs_lapack_verdict(call, add_system(call, &call->args.sytrs, GS_READ));
}

static gs_reason describe_sysv(gs_call *call) {
    const gs_sysv_args *x = &call->args.sysv;
    const gs_sytrs_args system = {x->uplo, x->n, x->nrhs, x->a, x->lda, x->ipiv, x->b, x->ldb, x->info};
    return gs_workspace_verdict(call, add_system(call, &system, GS_READ | GS_WRITE), 1);
}

static void sytrf(gs_job *job, const gs_tile *tile) {
    job->notes = gs_dev_sytrf(job, tile->view[A], job->call->operand[A].part).partners;
}

static void solve(gs_job *job, const gs_ldl *ldl, gs_view b) {
    gs_permute(job, b, ldl->order, true);
    gs_solve(job, &ldl->system, b);
    gs_permute(job, b, gs_inverse_order(job, ldl->order, b.rows), true);
}

static void sytrs(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[B], GS_INPUT);
    const gs_ldl ldl = gs_ldl_from_factors(job, tile->view[A], job->call->operand[A].part);
    solve(job, &ldl, tile->view[B]);
}

static void sysv(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[B], GS_INPUT);
    const gs_ldl ldl = gs_dev_sytrf(job, tile->view[A], job->call->operand[A].part);
    solve(job, &ldl, tile->view[B]);
    job->notes = ldl.partners;
}

static void set_pivots(const gs_job *job) {
    gs_set_ldl_pivots(job->call, job->notes, job->call->operand[A].part);
}

#define FACTORING(name, count)                                                                      \
    {                                                                                               \
        .needs = GS_STAGE_KERNELS, .describe = describe_##name, .flops = (count), .launch = (name), \
        .keeps_result = true, .finish = set_pivots                                                  \
    }
#define SOLVING \
    { .needs = GS_STAGE_KERNELS, .describe = describe_sytrs, .flops = gs_potrs_flops, .launch = sytrs }
const gs_family gs_sytrf = FACTORING(sytrf, gs_potrf_flops);
const gs_family gs_hetrf = FACTORING(sytrf, gs_potrf_flops);
const gs_family gs_sysv = FACTORING(sysv, gs_posv_flops);
const gs_family gs_hesv = FACTORING(sysv, gs_posv_flops);
const gs_family gs_sytrs = SOLVING;
const gs_family gs_hetrs = SOLVING;
