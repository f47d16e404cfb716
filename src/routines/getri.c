/* The inverse from LU factors. cuSOLVER has none. LAPACK promises a small X A - I, which takes solves from
 * the right: Y U = I, then X L = Y, then the pivots on X's columns. getrs would bound A X - I instead. */
#include "src/gpu/job.h"
#include "src/gpu/kernels.h"
#include "src/routines/guard.h"

#include <string.h>

enum {
    LAPACK_BLOCK = 64, /* the reference's block size, which sets the workspace that it reports */
    PANEL_ROWS = 2048, /* narrower panels skip more of Y's zeros, but keep the GPU less busy */
};

gs_reason gs_describe_getri(gs_call *call, int64_t n, void *a, int64_t lda, const void *pivots, void *work,
                            int64_t work_length, void *info) {
    gs_reason reason = gs_describe_getrf(call, n, n, a, lda, (void *)pivots, info);
    call->work = work;
    if (reason != GS_INVALID && work_length == -1)
        return GS_WORKSPACE_QUERY;
    return work_length < gs_max(1, n) ? GS_INVALID : reason;
}

static double flops(const gs_call *call) {
    double n = (double)call->size[GS_N];
    return 4 * n * n * n / 3;
}

static bool size_scratch(gs_job *job) {
    int64_t n = job->call->size[GS_N];
    gs_scratch *order = &job->scratch[GS_SCRATCH_PIVOTS];
    order->device_bytes = order->host_bytes = (size_t)n * sizeof(int64_t);
    job->scratch[GS_SCRATCH_WORK].device_bytes =
        (size_t)job->operand[0].ld * (size_t)n * gs_call_element(job->call);
    gs_guard_size_scratch(job, n);
    return true;
}

/* Column j of the inverse is column order[j] of X. False if the pivots are not getrf's. */
static bool order_columns(const gs_call *call, int64_t *order) {
    int64_t n = call->size[GS_N];
    for (int64_t j = 0; j < n; j++)
        order[j] = j;
    for (int64_t j = n - 2; j >= 0; j--) {
        int64_t pivot = gs_get_integer(call, call->pivots, j);
        if (pivot < 1 || pivot > n)
            return false;
        int64_t swapped = order[j];
        order[j] = order[pivot - 1];
        order[pivot - 1] = swapped;
    }
    return true;
}

static bool solve(gs_job *job, gs_view factors, gs_view x) {
    gs_scalar one = gs_call_scalar(job->call, 1);
    int64_t n = x.rows;
    int64_t panels = gs_max(1, n / PANEL_ROWS);
    int64_t height = gs_round_up((n + panels - 1) / panels, 128);
    bool ok = gs_set_identity(job, x);
    for (int64_t first = 0; ok && first < n; first += height) {
        size_t corner = (size_t)(first * (x.ld + 1)) * gs_call_element(job->call);
        ok = GS_BLAS(trsm, job, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                     gs_min(height, n - first), n - first, &one, (char *)factors.data + corner, factors.ld,
                     (char *)x.data + corner, x.ld);
    }
    return ok && GS_BLAS(trsm, job, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT,
                         n, n, &one, factors.data, factors.ld, x.data, x.ld);
}

static gs_reason launch(gs_job *job, const gs_tile *tile) {
    const gs_scratch *order = &job->scratch[GS_SCRATCH_PIVOTS];
    gs_view a = gs_job_view(job, 0, tile);
    gs_view x = a;
    x.data = job->scratch[GS_SCRATCH_WORK].device;
    if (!order_columns(job->call, order->host))
        return GS_INVALID;
    gs_reason reason = gs_guard(job, a, GS_GUARD_TRIANGULAR);
    if (reason != GS_OK)
        return reason;
    if (!gs_job_write(job, order) || !solve(job, a, x) || !gs_gather_columns(job, a, x, order->device))
        return GS_GPU_ERROR;
    return gs_guard(job, a, GS_GUARD_INPUT);
}

static void finish(const gs_job *job) {
    const gs_call *call = job->call;
    int64_t n = call->size[GS_N];
    gs_scalar wanted = gs_call_scalar(call, (double)(n > LAPACK_BLOCK ? n * LAPACK_BLOCK : n));
    memcpy(call->work, &wanted, gs_call_element(call));
    gs_set_integer(call, call->info, 0, 0);
}

const gs_family gs_getri = {
    .kind = GS_INVERSION,
    .needs = GS_STAGE_SOLVER,
    .flops = flops,
    .size_scratch = size_scratch,
    .launch = launch,
    .finish = finish,
};
