/* One triangle of C = alpha op(A) op(A)' + beta C. It is described as a product of A with itself. */
#include "src/gpu/job.h"
#include "src/routines/product.h"

gs_reason gs_describe_syrk(gs_call *call, gs_part part, gs_op op, int64_t n, int64_t k, const void *alpha,
                           const void *a, int64_t lda, const void *beta, void *c, int64_t ldc) {
    bool conjugates = op == GS_OP_ADJOINT || op == GS_OP_CONJUGATE;
    if (part == GS_PART_INVALID || op == GS_OP_INVALID ||
        (conjugates && gs_is_complex(gs_call_precision(call))))
        return GS_INVALID;
    gs_op left = gs_op_turns(op) ? GS_OP_TRANSPOSE : GS_OP_NONE;
    gs_op right = gs_op_turns(op) ? GS_OP_NONE : GS_OP_TRANSPOSE;
    gs_reason reason = gs_describe_gemm(call, left, right, n, n, k, alpha, a, lda, a, lda, beta, c, ldc);
    call->operand[2].part = part;
    return reason;
}

static double flops(const gs_call *call) {
    return ((double)call->size[GS_N] + 1) * (double)call->size[GS_N] * (double)call->size[GS_K];
}

static gs_reason launch(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    gs_view a = gs_job_view(job, 0, tile);
    gs_view c = gs_job_view(job, 2, tile);
    /* A strip is one gemm. What that writes across the diagonal stays on the GPU. */
    if (c.rows != c.cols || tile->from[GS_M] != tile->from[GS_N])
        return gs_product_launch(job, tile);
    gs_scalar beta = gs_product_beta(call, tile);
    cublasFillMode_t fill = gs_cublas_fill(gs_call_result(call)->part);
    bool ok = GS_BLAS(syrk, job, fill, gs_cublas_op(call->op[0]), c.rows, gs_tile_size(tile, GS_K),
                      &call->alpha, a.data, a.ld, &beta, c.data, c.ld);
    return ok ? GS_OK : GS_GPU_ERROR;
}

const gs_family gs_syrk = {.kind = GS_PRODUCT, .needs = GS_STAGE_BLAS, .flops = flops, .launch = launch};
