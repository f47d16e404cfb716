#include "src/routines/block_steps.h"

#include "src/routines/guard.h"
#include "src/routines/inverse.h"
#include "src/routines/lapack.h"
#include "src/routines/system.h"

static gs_reason describe(gs_call *call) {
    return gs_family_for(call->routine)->describe(call);
}

static double flops(const gs_call *call) {
    return gs_family_for(call->routine)->flops(call);
}

/* B may have zero or tiny columns, since it is only a part of the program's matrix. */
static void apply_triangle(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    const gs_triangle triangle = {tile->view[0], call->operand[0].part, call->op[0], call->side,
                                  call->unit_diagonal};
    if (gs_family_of(call->routine) == GS_TRMM)
        gs_checked_trmm(job, triangle, tile->view[1]);
    else if (gs_guard_triangle(job, triangle.square, triangle.part, triangle.unit_diagonal))
        gs_checked_trsm(job, triangle, tile->view[1]);
    if (gs_get_real(call, &call->alpha, 0) < 0)
        gs_rescale(job, tile->view[1], (gs_rescaling){.factor = -1});
}

static void trtri(gs_job *job, const gs_tile *tile) {
    const gs_part part = job->call->operand[0].part;
    gs_job_deliver(job, 0, gs_dev_trtri(job, (gs_triangle){tile->view[0], part, .side = GS_RIGHT}), part);
}

static void lauum(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[0];
    const gs_part part = job->call->operand[0].part;
    gs_fill(job, a, gs_diagonals_of(part == GS_UPPER ? GS_LOWER : GS_UPPER, false), 0);
    const gs_view x = gs_copy_of(job, GS_OP_NONE, a);
    gs_checked_trmm(job,
                    (gs_triangle){a, part, gs_adjoint(job), part == GS_UPPER ? GS_RIGHT : GS_LEFT, false}, x);
    gs_make_diagonal_real(job, x, (gs_block){0, x.rows, 0, x.cols});
    gs_job_deliver(job, 0, x, part);
}

#define FAMILY(step) \
    { .needs = GS_STAGE_KERNELS, .describe = describe, .flops = flops, .launch = (step) }
const gs_family gs_block_trsm_or_trmm = FAMILY(apply_triangle);
const gs_family gs_block_trtri = FAMILY(trtri);
const gs_family gs_block_lauum = FAMILY(lauum);
