/* Reduces a Hermitian pair to a standard eigenproblem, given the Cholesky factor L of its B, or U = L*.
 * Type 1 makes A into inverse(L) A inverse(L*), and types 2 and 3 into L* A L. cuSOLVER documents no such
 * routine. */
#include "src/exec/scratch.h"
#include "src/routines/guard.h"
#include "src/routines/lapack.h"
#include "src/routines/system.h"

enum { A, B };

static gs_reason describe(gs_call *call) {
    const gs_sygst_args *x = &call->args.sygst;
    gs_set_sizes(call, x->n, x->n, x->n);
    return gs_lapack_verdict(call, x->itype >= 1 && x->itype <= 3 &&
                                       gs_add_square(call, x->a, x->lda, x->uplo, GS_READ | GS_WRITE) &&
                                       gs_add_square(call, x->b, x->ldb, x->uplo, GS_READ));
}

/* LAPACK's, which uses the symmetry. The GPU does twice as many. */
static double flops(const gs_call *call) {
    return gs_extent(call, GS_N) * gs_extent(call, GS_N) * gs_extent(call, GS_N);
}

/* Some of LAPACK's steps ignore an imaginary part there, and others do not. potrf leaves none. */
static void require_real_diagonal(gs_job *job, gs_view factor) {
    if (!gs_call_is_complex(job->call))
        return;
    const void *diagonal = gs_fetch_diagonal(job, gs_diagonal_of(factor));
    for (int64_t i = 0; diagonal && i < factor.rows; i++)
        gs_require(job, gs_get_real(job->call, diagonal, 2 * i + 1) == 0, GS_UNSUPPORTED);
}

/* Rounding leaves the two triangles different. Their mean has a real diagonal, and a residual no larger than
 * the one that was checked; for one triangle alone that bound grows with the factor's condition. */
static gs_view hermitian_part(gs_job *job, gs_view a) {
    const gs_scalar half = gs_call_scalar(job->call, 0.5);
    const gs_view mean = gs_scratch_matrix(job, a.rows, a.cols);
    GS_BLAS(geam, job, CUBLAS_OP_N, gs_cublas_op(gs_adjoint(job)), a.rows, a.cols, &half, a.data, a.ld, &half,
            a.data, a.ld, mean.data, mean.ld);
    return mean;
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[A];
    const gs_view b = tile->view[B];
    const gs_part part = job->call->args.sygst.uplo;
    const bool solves = job->call->args.sygst.itype == 1;
    const bool adjoint_on_left = solves == (part == GS_UPPER);
    void (*const step)(gs_job *, gs_triangle, gs_view) = solves ? gs_checked_trsm : gs_checked_trmm;
    gs_complete_hermitian(job, a, part);
    gs_guard(job, a, GS_INPUT);
    gs_guard_triangle(job, b, part, false);
    require_real_diagonal(job, b);
    step(job, (gs_triangle){b, part, adjoint_on_left ? gs_adjoint(job) : GS_OP_NONE, GS_LEFT, false}, a);
    step(job, (gs_triangle){b, part, adjoint_on_left ? GS_OP_NONE : gs_adjoint(job), GS_RIGHT, false}, a);
    gs_guard(job, a, GS_INPUT); /* the result may have come near underflow */
    gs_job_deliver(job, A, hermitian_part(job, a), part);
}

const gs_family gs_sygst = {
    .needs = GS_STAGE_KERNELS, .describe = describe, .flops = flops, .launch = launch};
