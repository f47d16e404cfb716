/* C = alpha op(A) op(B) + beta C */
#include "src/gpu/job.h"
#include "src/routines/product.h"

gs_reason gs_describe_gemm(gs_call *call, gs_op op_a, gs_op op_b, int64_t m, int64_t n, int64_t k,
                           const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
                           const void *beta, void *c, int64_t ldc) {
    call->size[GS_M] = m;
    call->size[GS_N] = n;
    call->size[GS_K] = k;
    call->op[0] = op_a;
    call->op[1] = op_b;
    gs_reason reason = gs_call_set_scalars(call, alpha, beta);
    bool valid = gs_call_add_matrix(call, a, lda, op_a, GS_M, GS_K, GS_READ) &&
                 gs_call_add_matrix(call, b, ldb, op_b, GS_K, GS_N, GS_READ) &&
                 gs_call_add_matrix(call, c, ldc, GS_OP_NONE, GS_M, GS_N, gs_call_result_access(call));
    return valid ? reason : GS_INVALID;
}

double gs_product_flops(const gs_call *call) {
    return 2 * (double)call->size[GS_M] * (double)call->size[GS_N] * (double)call->size[GS_K];
}

gs_reason gs_product_launch(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    gs_view a = gs_job_view(job, 0, tile);
    gs_view b = gs_job_view(job, 1, tile);
    gs_view c = gs_job_view(job, 2, tile);
    gs_scalar beta = gs_product_beta(call, tile);
    bool ok =
        GS_BLAS(gemm, job, gs_cublas_op(call->op[0]), gs_cublas_op(call->op[1]), c.rows, c.cols,
                gs_tile_size(tile, GS_K), &call->alpha, a.data, a.ld, b.data, b.ld, &beta, c.data, c.ld);
    return ok ? GS_OK : GS_GPU_ERROR;
}

const gs_family gs_gemm = {
    .kind = GS_PRODUCT, .needs = GS_STAGE_BLAS, .flops = gs_product_flops, .launch = gs_product_launch};
