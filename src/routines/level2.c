#include "src/routines/level2.h"

#include "src/gpu/kernels.h"

bool gs_level2_add_vectors(gs_call *call, const void *x, int64_t incx, void *y, int64_t incy) {
    return gs_call_add_vector(call, x, incx, GS_K, GS_READ) &&
           gs_call_add_vector(call, y, incy, GS_M, gs_call_result_access(call));
}

void gs_level2_set_op(gs_call *call, gs_op op) {
    call->op[0] = op == GS_OP_CONJUGATE ? GS_OP_NONE : op;
    call->conjugated = op == GS_OP_CONJUGATE && gs_is_complex(gs_call_precision(call));
}

static gs_scalar conjugate(const gs_call *call, gs_scalar value) {
    if (gs_is_double(gs_call_precision(call)))
        value.d[1] = -value.d[1];
    else
        value.s[1] = -value.s[1];
    return value;
}

/* Row-major calls can ask for conj(A), which cuBLAS lacks. conj(A) x is the conjugate of A conj(x), so the
 * vectors are conjugated instead, and the matrix keeps one copy for both layouts. */
gs_reason gs_level2_launch(gs_job *job, const gs_tile *tile, bool (*routine)(gs_job *, const gs_level2 *)) {
    const gs_call *call = job->call;
    const int result = call->operand_count - 1;
    gs_level2 arguments = {gs_job_view(job, 0, tile), job->operand[1].device, job->operand[result].device,
                           call->alpha, call->beta};
    if (!call->conjugated)
        return routine(job, &arguments) ? GS_OK : GS_GPU_ERROR;
    arguments.alpha = conjugate(call, call->alpha);
    arguments.beta = conjugate(call, call->beta);
    bool ok = true;
    for (int i = 1; ok && i <= result; i++)
        ok = !(call->operand[i].access & GS_READ) ||
             gs_conjugate(job, job->operand[i].device, call->size[i == result ? GS_M : GS_K]);
    return ok && routine(job, &arguments) && gs_conjugate(job, arguments.y, call->size[GS_M]) ? GS_OK
                                                                                              : GS_GPU_ERROR;
}
