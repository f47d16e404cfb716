#include "src/route/recursion.h"

#include "src/cpu/inner_call.h"
#include "src/device/hardware.h"
#include "src/route/submit.h"
#include "src/routines/block_steps.h"
#include "src/routines/footprint.h"
#include "src/routines/routines.h"
#include "src/runtime/log.h"

#include <inttypes.h>
#include <math.h>

/* One step's working blocks seldom suit the next, and each check waits for the GPU. */
static const double STEP_SECONDS = 0.5e-3;

static const struct {
    gs_family_id id;
    const gs_family *family; /* if not the routine's own */
    const char *cpu_name;    /* the same, without the precision's letter */
} steps[GS_STEP_COUNT] = {
    [GS_STEP_GEMM] = {.id = GS_GEMM},
    [GS_STEP_SYRK] = {.id = GS_SYRK},
    [GS_STEP_HERK] = {.id = GS_HERK},
    [GS_STEP_TRSM] = {GS_TRSM, .family = &gs_block_trsm_or_trmm},
    [GS_STEP_TRMM] = {GS_TRMM, .family = &gs_block_trsm_or_trmm},
    [GS_STEP_TRTRI] = {.id = GS_TRTRI},
    [GS_STEP_TRTRI_FROM_RIGHT] = {GS_TRTRI, .family = &gs_block_trtri},
    [GS_STEP_LAUUM] = {GS_POTRI, &gs_block_lauum, "lauum"},
    [GS_STEP_GETRF] = {.id = GS_GETRF},
    [GS_STEP_POTRF] = {.id = GS_POTRF},
    [GS_STEP_GEQRF] = {.id = GS_GEQRF},
    [GS_STEP_ORGQR] = {.id = GS_ORGQR},
    [GS_STEP_ORMQR] = {.id = GS_ORMQR},
};

/* All of them, since a block that is halved after a refusal may take steps that the rehearsal did not. */
bool gs_find_cpu_routines(gs_recursion *r) {
    for (gs_step step = 0; step < GS_STEP_COUNT; step++) {
        const gs_routine routine = GS_ROUTINE(steps[step].id, gs_call_precision(r->whole));
        const char *name = steps[step].cpu_name ? steps[step].cpu_name : gs_routine_name(routine) + 1;
        if (gs_routine_exists(routine) && !(r->cpu_routine[step] = gs_routine_beside(r->whole, name)))
            return false;
    }
    return true;
}

static gs_reason describe(gs_recursion *r, gs_step step) {
    const gs_call *whole = r->whole;
    const gs_routine routine = GS_ROUTINE(steps[step].id, gs_call_precision(whole));
    r->info = 0;
    r->block = (gs_call){.routine = routine,
                         .family = steps[step].family ? steps[step].family : gs_family_for(routine),
                         .width = whole->width,
                         .threads = whole->threads,
                         .args = r->args,
                         .lapack = {.work = r->work, .info = &r->info, .work_length = r->work_length},
                         .binding = whole->binding,
                         .caller = whole->caller,
                         .is_block = true};
    return r->block.family->describe(&r->block);
}

/* A product in blocks sends its inputs again for each block of the result, which has about half the room. */
static double predict(const gs_recursion *r) {
    const gs_call *block = &r->block;
    gs_work work = gs_work_of(block);
    if (work.kind == GS_TRIANGULAR) /* in one tile, so its copies are not hidden */
        work.kind = GS_SOLVE;
    if (work.kind == GS_PRODUCT && gs_likely_footprint(block) > r->room) {
        const double element = (double)gs_call_element(block);
        work.bytes_up += element * block->family->flops(block) / __builtin_sqrt(r->room / 2 / element);
    }
    return STEP_SECONDS + gs_predict(gs_machine_known(), &work).gpu;
}

static gs_reason submit(gs_recursion *r) {
    const gs_request request = {.predicted_seconds = predict(r),
                                .spare_bytes = INFINITY,
                                .patience = INFINITY,
                                .most_gpus = 1,
                                .scratch_bytes =
                                    r->block.family->split == GS_WHOLE ? gs_likely_scratch(&r->block) : 0};
    const gs_outcome outcome = gs_submit(&r->block, &request, &r->routing);
    gs_release_signals(&r->routing.signals);
    r->outcome.bytes_up += outcome.bytes_up;
    r->outcome.bytes_down += outcome.bytes_down;
    return outcome.reason;
}

static void forward(gs_recursion *r, gs_step step, gs_reason reason) {
    const gs_call *block = &r->block;
    gs_log(GS_LOG_INFO, "%s leaves a block to the CPU library's %s, with m=%" PRId64 " n=%" PRId64 ": %s",
           gs_routine_name(r->whole->routine), gs_routine_name(block->routine), block->size[GS_M],
           block->size[GS_N], gs_reason_name(reason));
    r->outcome.reason = r->outcome.reason != GS_OK ? r->outcome.reason : reason;
    gs_thread_restore(r->program);
    gs_run_fortran_routine(r->cpu_routine[step], block);
    *r->program = gs_thread_save();
    r->info = gs_get_integer(block, &r->info, 0);
}

/* cuSOLVER also refuses blocks whose counts overflow, as unsupported. */
bool gs_try_step(gs_recursion *r, gs_step step, bool may_split) {
    if (describe(r, step) == GS_QUICK_RETURN || r->seconds_left < 0)
        return true;
    const bool is_whole = r->block.family->split == GS_WHOLE;
    const double footprint = gs_likely_footprint(&r->block);
    const bool fits = !is_whole || footprint <= r->room;
    if (!fits && may_split)
        return false;
    if (r->is_rehearsal) {
        r->seconds_left = fits ? r->seconds_left - predict(r) : -1;
        return true;
    }
    const gs_reason reason = submit(r);
    if (may_split && footprint > r->least_room && (reason == GS_OUT_OF_MEMORY || reason == GS_UNSUPPORTED)) {
        r->room = footprint - 1;
        return false;
    }
    if (reason != GS_OK)
        forward(r, step, reason);
    return true;
}

void gs_step_gemm(gs_recursion *r, double alpha, gs_op op_a, gs_matrix a, gs_op op_b, gs_matrix b,
                  gs_matrix c) {
    r->args.gemm = (gs_gemm_args){
        op_a,   op_b, c.rows, c.cols, gs_op_turns(op_a) ? a.rows : a.cols, gs_call_scalar(r->whole, alpha),
        a.data, a.ld, b.data, b.ld,   gs_call_scalar(r->whole, 1),         c.data,
        c.ld};
    gs_try_step(r, GS_STEP_GEMM, false);
}

void gs_step_herk(gs_recursion *r, double alpha, gs_op op, gs_matrix a, gs_part part, gs_matrix c) {
    r->args.syrk = (gs_syrk_args){part,
                                  op,
                                  c.rows,
                                  gs_op_turns(op) ? a.rows : a.cols,
                                  gs_call_scalar(r->whole, alpha),
                                  a.data,
                                  a.ld,
                                  gs_call_scalar(r->whole, 1),
                                  c.data,
                                  c.ld};
    gs_try_step(r, gs_call_is_complex(r->whole) ? GS_STEP_HERK : GS_STEP_SYRK, false);
}

bool gs_may_sweep(gs_recursion *r, gs_matrix a) {
    if (r->is_rehearsal)
        r->seconds_left -= 2 * gs_matrix_bytes(a) / gs_machine_known()->hash_bandwidth;
    return !r->is_rehearsal;
}
