/* y = alpha op(A) x + beta y. On the GPU both vectors are contiguous and in order. */
#include "src/gpu/job.h"
#include "src/routines/product.h"

gs_reason gs_describe_gemv(gs_call *call, gs_op op, int64_t m, int64_t n, const void *alpha, const void *a,
                           int64_t lda, const void *x, int64_t incx, const void *beta, void *y,
                           int64_t incy) {
    bool turned = op == GS_OP_TRANSPOSE || op == GS_OP_ADJOINT;
    call->size[GS_M] = turned ? n : m;
    call->size[GS_N] = 1;
    call->size[GS_K] = turned ? m : n;
    call->op[0] = op == GS_OP_CONJUGATE && !gs_is_complex(gs_call_precision(call)) ? GS_OP_NONE : op;
    gs_reason reason = gs_call_set_scalars(call, alpha, beta);
    bool valid = gs_call_add_matrix(call, a, lda, op, GS_M, GS_K, GS_READ) &&
                 gs_call_add_vector(call, x, incx, GS_K, GS_READ) &&
                 gs_call_add_vector(call, y, incy, GS_M, gs_call_result_access(call));
    return valid ? reason : GS_INVALID;
}

static gs_reason launch(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    gs_view a = gs_job_view(job, 0, tile);
    gs_view x = gs_job_view(job, 1, tile);
    gs_view y = gs_job_view(job, 2, tile);
    int64_t incx = x.cols > 1 ? x.ld : 1; /* a row of A shares A's copy, and its spacing */
    bool ok = false;
    if (call->op[0] == GS_OP_CONJUGATE) /* cuBLAS's gemv lacks this; as a row, y is x times A's adjoint */
        ok = GS_BLAS(gemm, job, CUBLAS_OP_N, CUBLAS_OP_C, 1, a.rows, a.cols, &call->alpha, x.data, incx,
                     a.data, a.ld, &call->beta, y.data, 1);
    else
        ok = GS_BLAS(gemv, job, gs_cublas_op(call->op[0]), a.rows, a.cols, &call->alpha, a.data, a.ld, x.data,
                     incx, &call->beta, y.data, 1);
    return ok ? GS_OK : GS_GPU_ERROR;
}

const gs_family gs_gemv = {
    .kind = GS_STREAMING, .needs = GS_STAGE_BLAS, .flops = gs_product_flops, .launch = launch};
