/* A = P L U, with partial pivoting */
#include "src/gpu/job.h"
#include "src/routines/guard.h"

gs_reason gs_describe_getrf(gs_call *call, int64_t m, int64_t n, void *a, int64_t lda, void *pivots,
                            void *info) {
    call->size[GS_M] = m;
    call->size[GS_N] = n;
    call->size[GS_K] = gs_min(m, n);
    call->pivots = pivots;
    call->info = info;
    if (!gs_call_add_matrix(call, a, lda, GS_OP_NONE, GS_M, GS_N, GS_READ | GS_WRITE))
        return GS_INVALID;
    return m == 0 || n == 0 ? GS_QUICK_RETURN : GS_OK;
}

static double flops(const gs_call *call) {
    double shorter = (double)call->size[GS_K];
    return shorter * shorter * ((double)gs_max(call->size[GS_M], call->size[GS_N]) - shorter / 3);
}

static cudaDataType data_type(const gs_call *call) {
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    return types[gs_call_precision(call)];
}

/* The pivots are followed by one more slot, for cuSOLVER's info. */
static bool size_scratch(gs_job *job) {
    const gs_call *call = job->call;
    gs_scratch *pivots = &job->scratch[GS_SCRATCH_PIVOTS];
    gs_scratch *work = &job->scratch[GS_SCRATCH_WORK];
    pivots->device_bytes = pivots->host_bytes = (size_t)(call->size[GS_K] + 1) * sizeof(int64_t);
    gs_guard_size_scratch(job, call->size[GS_N]);
    return GS_CUDA(cusolverDnXgetrf_bufferSize, gs_device.solver, gs_device.solver_params, call->size[GS_M],
                   call->size[GS_N], data_type(call), NULL, job->operand[0].ld, data_type(call),
                   &work->device_bytes, &work->host_bytes);
}

static gs_reason launch(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    const gs_scratch *pivots = &job->scratch[GS_SCRATCH_PIVOTS];
    const gs_scratch *work = &job->scratch[GS_SCRATCH_WORK];
    gs_view a = gs_job_view(job, 0, tile);
    /* cuSOLVER can turn a NaN into finite factors, so the input is checked as well. */
    gs_reason reason = gs_guard(job, a, GS_GUARD_INPUT);
    if (reason != GS_OK)
        return reason;
    size_t info_offset = (size_t)call->size[GS_K] * sizeof(int64_t);
    if (!GS_CUDA(cusolverDnXgetrf, gs_device.solver, gs_device.solver_params, a.rows, a.cols, data_type(call),
                 a.data, a.ld, pivots->device, data_type(call), work->device, work->device_bytes, work->host,
                 work->host_bytes, (int *)((char *)pivots->device + info_offset)) ||
        !gs_job_read(job, pivots))
        return GS_GPU_ERROR;
    int info = *(const int *)((const char *)pivots->host + info_offset);
    return info != 0 ? GS_SINGULAR : gs_guard(job, a, GS_GUARD_FACTORS);
}

static void finish(const gs_job *job) {
    const gs_call *call = job->call;
    const int64_t *pivots = job->scratch[GS_SCRATCH_PIVOTS].host;
    for (int64_t i = 0; i < call->size[GS_K]; i++)
        gs_set_integer(call, call->pivots, i, pivots[i]);
    gs_set_integer(call, call->info, 0, 0);
}

const gs_family gs_getrf = {
    .kind = GS_FACTORISATION,
    .needs = GS_STAGE_SOLVER,
    .keeps_result = true,
    .flops = flops,
    .size_scratch = size_scratch,
    .launch = launch,
    .finish = finish,
};
