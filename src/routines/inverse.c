/* Inverses of a triangle, and from the factors of a matrix, as solves with the identity. */
#include "src/routines/inverse.h"

#include "src/routines/lapack.h"
#include "src/routines/ldl.h"
#include "src/routines/solver.h"

enum {
    PANEL_WIDTH = 1024, /* narrower panels leave less to trsm, which is slow, but keep the GPU less busy */
    PANEL_ALIGNMENT = 128,
};

static gs_reason describe_getri(gs_call *call) {
    const gs_getri_args *x = &call->args.getri;
    gs_set_sizes(call, x->n, x->n, x->n);
    call->lapack.pivots = (void *)x->ipiv;
    return gs_workspace_verdict(call, gs_add_square(call, x->a, x->lda, GS_FULL, GS_READ | GS_WRITE),
                                (double)x->n);
}

static gs_reason describe_potri(gs_call *call) {
    const gs_potri_args *x = &call->args.potri;
    return gs_describe_triangle(call, x->uplo, x->n, x->a, x->lda);
}

static gs_reason describe_sytri(gs_call *call) {
    const gs_sytri_args *x = &call->args.sytri;
    call->lapack.pivots = (void *)x->ipiv;
    return gs_describe_triangle(call, x->uplo, x->n, x->a, x->lda);
}

/* A unit diagonal is not ours to write, so the operand is then the triangle beside it. */
static gs_reason describe_trtri(gs_call *call) {
    const gs_trtri_args *x = &call->args.trtri;
    gs_reason reason = gs_describe_triangle(call, x->uplo, x->n, x->a, x->lda);
    if (reason != GS_OK || x->diag != GS_UNIT)
        return x->diag == GS_DIAGONAL_INVALID ? GS_INVALID : reason;
    gs_operand *triangle = &call->operand[0];
    triangle->data += (x->uplo == GS_UPPER ? x->lda : 1) * triangle->element;
    triangle->rows = triangle->cols = x->n - 1;
    return x->n == 1 ? GS_QUICK_RETURN : GS_OK;
}

static double trtri_flops(const gs_call *call) {
    return gs_extent(call, GS_N) * gs_extent(call, GS_N) * gs_extent(call, GS_N) / 3;
}

static double potri_flops(const gs_call *call) {
    return 2 * trtri_flops(call);
}

double gs_getri_flops(const gs_call *call) {
    return 4 * trtri_flops(call);
}

/* The whole inverse, zeros included, in scratch memory. The residual is small on the side that is solved
 * from. Each panel is a solve with one block of the diagonal, once the panels before it have been subtracted.
 */
static gs_view invert(gs_job *job, gs_triangle triangle) {
    const gs_view square = triangle.square;
    const int64_t n = square.rows;
    const int64_t width = gs_round_up(gs_divide_up(n, gs_max(1, n / PANEL_WIDTH)), PANEL_ALIGNMENT);
    const bool left = triangle.side == GS_LEFT;
    const bool ascending = (triangle.part == GS_LOWER) == left;
    const gs_view x = gs_scratch_matrix(job, n, n);
    gs_set_identity(job, x);
    for (int64_t done = 0; done < n; done += width) {
        const int64_t first = ascending ? done : gs_max(0, n - done - width);
        const int64_t last = ascending ? gs_min(done + width, n) : n - done;
        const int64_t from = ascending ? 0 : last; /* of the panels before */
        const gs_block beside =
            left ? (gs_block){first, last, from, from + done} : (gs_block){from, from + done, first, last};
        const gs_view known = gs_view_block(x, (gs_block){from, from + done, from, from + done});
        if (done > 0)
            gs_dev_trmm(job, gs_call_scalar(job->call, -1),
                        (gs_triangle){known, triangle.part, .side = left ? GS_RIGHT : GS_LEFT},
                        gs_view_block(square, beside), gs_view_block(x, beside));
        triangle.square = gs_view_block(square, (gs_block){first, last, first, last});
        gs_dev_trtrs(job, triangle,
                     gs_view_block(x, (gs_block){gs_min(beside.top, first), gs_max(beside.bottom, last),
                                                 gs_min(beside.left, first), gs_max(beside.right, last)}));
    }
    return x;
}

/* LAPACK promises a small X A - I, which takes solves from the right: Y U = I, then X L = Y, then the pivots
 * on X's columns. getrs would bound A X - I instead. */
static void getri(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[0];
    const int64_t *order = gs_send_order(job, NULL, a.cols, a.cols, true);
    gs_guard(job, a, GS_INVERTIBLE);
    const gs_system system = gs_lu_system(job, a, GS_OP_NONE, GS_RIGHT);
    const gs_view x = invert(job, system.factor[0]);
    gs_dev_trtrs(job, system.factor[1], x);
    gs_guard(job, x, GS_FINITE);
    gs_check_inverse(job, &system, x);
    gs_gather(job, a, x, order, false);
}

static void finish_getri(const gs_job *job) {
    gs_report_unblocked_work(job->call, GS_GETRI_BLOCK);
}

/* With Y L = I solved from the right, Y* Y leaves a small residual on both sides. From the left it does not.
 */
static void potri(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[0];
    const gs_part part = job->call->operand[0].part;
    gs_guard_triangle(job, a, part, false);
    const gs_system system = gs_cholesky_system(job, a, part);
    const gs_view x = invert(job, (gs_triangle){a, part, .side = part == GS_UPPER ? GS_LEFT : GS_RIGHT});
    gs_dev_herk(job, 1, part == GS_UPPER ? GS_OP_NONE : gs_adjoint(job), x, 0, a, part);
    gs_complete_hermitian(job, a, part);
    gs_guard(job, a, GS_FINITE);
    gs_check_inverse(job, &system, a);
}

/* The same with the inverse of D between the two. */
static void sytri(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[0];
    const gs_ldl ldl = gs_ldl_from_factors(job, a, job->call->operand[0].part);
    const gs_view y =
        invert(job, (gs_triangle){ldl.system.factor[0].square, GS_LOWER, .side = GS_RIGHT, true});
    const gs_view mixed = gs_copy_of(job, GS_OP_NONE, y);
    gs_mix_rows(job, mixed, ldl.system.between);
    gs_dev_matmul(job, ldl.system.factor[1].op, y, GS_OP_NONE, mixed, a);
    gs_complete_symmetric(job, a, GS_LOWER, gs_is_hermitian(job->call->routine));
    gs_guard(job, a, GS_FINITE);
    gs_check_inverse(job, &ldl.system, a);
    const int64_t *order = gs_inverse_order(job, ldl.order, a.rows);
    gs_permute(job, a, order, true);
    gs_permute(job, a, order, false);
}

gs_view gs_dev_trtri(gs_job *job, gs_triangle triangle) {
    gs_guard_triangle(job, triangle.square, triangle.part, triangle.unit_diagonal);
    const gs_system system = gs_triangular_system(job, triangle);
    const gs_view x = invert(job, triangle);
    gs_guard(job, x, GS_FINITE);
    gs_check_inverse(job, &system, x);
    return x;
}

static void trtri(gs_job *job, const gs_tile *tile) {
    const gs_part part = job->call->operand[0].part;
    const int64_t n = job->call->size[GS_N];
    const int64_t unit = n - tile->view[0].rows;
    const gs_block stored =
        part == GS_UPPER ? (gs_block){0, n - unit, unit, n} : (gs_block){unit, n, 0, n - unit};
    const gs_view square = unit ? gs_scratch_matrix(job, n, n) : tile->view[0];
    if (unit)
        gs_copy(job, GS_OP_NONE, tile->view[0], gs_view_block(square, stored));
    const gs_view x = gs_dev_trtri(job, (gs_triangle){square, part, .side = GS_LEFT, .unit_diagonal = unit});
    gs_job_deliver(job, 0, gs_view_block(x, stored), part);
}

const gs_family gs_getri = {.needs = GS_STAGE_KERNELS,
                            .describe = describe_getri,
                            .flops = gs_getri_flops,
                            .launch = getri,
                            .finish = finish_getri};
const gs_family gs_potri = {
    .needs = GS_STAGE_KERNELS, .describe = describe_potri, .flops = potri_flops, .launch = potri};
const gs_family gs_sytri = {
    .needs = GS_STAGE_KERNELS, .describe = describe_sytri, .flops = potri_flops, .launch = sytri};
const gs_family gs_hetri = {
    .needs = GS_STAGE_KERNELS, .describe = describe_sytri, .flops = potri_flops, .launch = sytri};
const gs_family gs_trtri = {
    .needs = GS_STAGE_KERNELS, .describe = describe_trtri, .flops = trtri_flops, .launch = trtri};
