/* A = P L U with partial pivoting, and solves with those factors. */
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/system.h"

static gs_reason describe_getrf(gs_call *call) {
    const gs_getrf_args *x = &call->args.getrf;
    gs_set_sizes(call, x->m, x->n, gs_min(x->m, x->n));
    call->lapack.pivots = x->ipiv;
    return gs_lapack_verdict(call, gs_call_add_array(call, x->a, x->m, x->n, x->lda, GS_READ | GS_WRITE));
}

static gs_reason describe_solve(gs_call *call, const gs_getrs_args *x, int access) {
    gs_set_sizes(call, x->n, x->nrhs, x->n);
    call->op[0] = x->trans;
    call->lapack.pivots = (void *)x->ipiv;
    return gs_lapack_verdict(
        call, x->trans != GS_OP_INVALID && gs_add_square(call, x->a, x->lda, GS_FULL, access) &&
                  gs_call_add_array(call, x->b, x->n, x->nrhs, x->ldb, GS_READ | GS_WRITE));
}

static gs_reason describe_getrs(gs_call *call) {
    return describe_solve(call, &call->args.getrs, GS_READ);
}

static gs_reason describe_gesv(gs_call *call) {
    const gs_gesv_args *x = &call->args.gesv;
    return describe_solve(
        call, &(gs_getrs_args){GS_OP_NONE, x->n, x->nrhs, x->a, x->lda, x->ipiv, x->b, x->ldb, x->info},
        GS_READ | GS_WRITE);
}

double gs_getrf_flops(const gs_call *call) {
    double shorter = gs_extent(call, GS_K);
    return shorter * shorter * ((double)gs_max(call->size[GS_M], call->size[GS_N]) - shorter / 3);
}

static double getrs_flops(const gs_call *call) {
    return 2 * gs_extent(call, GS_M) * gs_extent(call, GS_M) * gs_extent(call, GS_N);
}

static double gesv_flops(const gs_call *call) {
    return getrs_flops(call) * (1 + gs_extent(call, GS_M) / (3 * gs_extent(call, GS_N)));
}

const int64_t *gs_send_order(gs_job *job, const int64_t *found, int64_t count, int64_t rows, bool inverse) {
    const size_t bytes = (size_t)rows * sizeof(int64_t);
    int64_t *order = gs_host_scratch(job, bytes);
    for (int64_t i = 0; order && i < rows; i++)
        order[i] = i;
    for (int64_t step = 0; order && step < count; step++) {
        int64_t i = inverse ? count - 1 - step : step;
        int64_t pivot = found ? found[i] : gs_get_integer(job->call, job->call->lapack.pivots, i);
        if (!gs_require(job, pivot >= 1 && pivot <= rows, found ? GS_CHECK_FAILED : GS_INVALID))
            break;
        int64_t swapped = order[i];
        order[i] = order[pivot - 1];
        order[pivot - 1] = swapped;
    }
    return gs_send(job, order, bytes);
}

static void getrf(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[0], GS_FINITE); /* cuSOLVER can turn a NaN into finite factors */
    job->notes = gs_dev_getrf(job, tile->view[0]);
}

/* The pivots apply before a plain solve, and after a transposed one. */
static void solve(gs_job *job, const gs_tile *tile) {
    const gs_op op = job->call->op[0];
    const gs_view b = tile->view[1];
    const gs_view x = gs_scratch_matrix(job, b.rows, b.cols);
    const int64_t *order = gs_send_order(job, job->notes, b.rows, b.rows, gs_op_turns(op));
    const gs_system system = gs_lu_system(job, tile->view[0], op, GS_LEFT);
    if (gs_op_turns(op))
        gs_solve(job, &system, b);
    gs_gather(job, x, b, order, true);
    if (!gs_op_turns(op))
        gs_solve(job, &system, x);
    gs_job_deliver(job, 1, x, GS_FULL);
}

static void getrs(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[0], GS_INVERTIBLE);
    gs_guard(job, tile->view[1], GS_INPUT);
    solve(job, tile);
}

static void gesv(gs_job *job, const gs_tile *tile) {
    gs_guard(job, tile->view[1], GS_INPUT);
    getrf(job, tile);
    solve(job, tile);
}

static void set_pivots(const gs_job *job) {
    const int64_t *pivots = job->notes;
    for (int64_t i = 0; i < job->call->size[GS_K]; i++)
        gs_set_integer(job->call, job->call->lapack.pivots, i, pivots[i]);
}

const gs_family gs_getrf = {.needs = GS_STAGE_SOLVER,
                            .describe = describe_getrf,
                            .flops = gs_getrf_flops,
                            .launch = getrf,
                            .head = gs_first_panel,
                            .begin = gs_begin_getrf,
                            .keeps_result = true,
                            .finish = set_pivots};
const gs_family gs_getrs = {
    .needs = GS_STAGE_KERNELS, .describe = describe_getrs, .flops = getrs_flops, .launch = getrs};
const gs_family gs_gesv = {.needs = GS_STAGE_SOLVER,
                           .describe = describe_gesv,
                           .flops = gesv_flops,
                           .launch = gesv,
                           .head = gs_first_panel,
                           .begin = gs_begin_getrf,
                           .keeps_result = true,
                           .finish = set_pivots};
