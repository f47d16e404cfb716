#include "src/route/out_of_core.h"

#include "policy/decide.h"
#include "src/route/recursive.h"
#include "src/routines/footprint.h"
#include "src/routines/screen.h"
#include "src/runtime/jump.h"
#include "src/runtime/log.h"
#include "src/runtime/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* If blocks are refused down to this part of the room, the GPU is full, and smaller ones would not pay. */
static const double LEAST_SHARE_OF_ROOM = 0.25;

/* The operand of a trtri with a unit diagonal is the triangle beside that. */
static gs_matrix matrix_a(const gs_call *call) {
    const gs_trtri_args *x = &call->args.trtri;
    return gs_family_of(call->routine) == GS_TRTRI
               ? (gs_matrix){x->a, x->n, x->n, x->lda, (int64_t)gs_call_element(call)}
               : gs_matrix_of(&call->operand[0]);
}

static bool has_unit_diagonal(const gs_call *call) {
    return gs_family_of(call->routine) == GS_TRTRI ? call->args.trtri.diag == GS_UNIT : call->unit_diagonal;
}

/* Returns info. A family that has no algorithm fails its rehearsal. */
static int64_t run(gs_recursion *r) {
    const gs_call *call = r->whole;
    const gs_matrix a = matrix_a(call);
    const gs_matrix b = gs_matrix_of(gs_call_result(call));
    const gs_part part = call->operand[0].part;
    const gs_op op = call->op[0];
    void *pivots = call->lapack.pivots;
    char *tau = call->operand[1].data;
    int64_t info = 0;
    switch (gs_family_of(call->routine)) {
    case GS_GETRF:
        return gs_recursive_getrf(r, a, pivots);
    case GS_GESV:
        if ((info = gs_recursive_getrf(r, a, pivots)) == 0)
            gs_recursive_getrs(r, op, a, pivots, b);
        return info;
    case GS_GETRS:
        gs_recursive_getrs(r, op, a, pivots, b);
        return 0;
    case GS_GETRI:
        gs_recursive_getri(r, a, pivots);
        return 0;
    case GS_POTRF:
        return gs_recursive_potrf(r, a, part);
    case GS_POSV:
        if ((info = gs_recursive_potrf(r, a, part)) == 0)
            gs_recursive_potrs(r, a, part, b);
        return info;
    case GS_POTRS:
        gs_recursive_potrs(r, a, part, b);
        return 0;
    case GS_POTRI:
        gs_recursive_potri(r, a, part);
        return 0;
    case GS_TRTRS:
        gs_recursive_trsm(r, (gs_host_triangle){a, part, op, GS_LEFT, has_unit_diagonal(call)}, b);
        return 0;
    case GS_TRTRI:
        gs_recursive_trtri(r, (gs_host_triangle){a, part, GS_OP_NONE, GS_LEFT, has_unit_diagonal(call)});
        return 0;
    case GS_GEQRF:
        gs_recursive_geqrf(r, a, tau);
        return 0;
    case GS_ORGQR:
        gs_recursive_orgqr(r, a, call->size[GS_K], tau);
        return 0;
    case GS_ORMQR:
        gs_recursive_ormqr(r, call->side, op, a, tau, b);
        return 0;
    case GS_GELS:
        if (a.rows >= a.cols)
            return gs_recursive_gels(r, op, a, b);
        break;
    default:
        break;
    }
    r->seconds_left = -1;
    return 0;
}

static gs_reason screen_reflectors(const gs_call *call, void *memory) {
    const gs_reason reason = gs_screen(call, gs_columns(matrix_a(call), 0, call->size[GS_K]), GS_LOWER,
                                       GS_SCREEN_OFF_DIAGONAL, memory);
    return reason != GS_OK
               ? reason
               : gs_screen(call, gs_matrix_of(&call->operand[1]), GS_FULL, GS_SCREEN_FINITE, memory);
}

static gs_reason screen_a(const gs_call *call, void *memory) {
    const gs_work_kind kind = gs_kind_of(call->routine);
    const gs_matrix a = matrix_a(call);
    if (kind == GS_REFLECTION)
        return screen_reflectors(call, memory);
    if (kind != GS_SOLVE && kind != GS_INVERSION)
        return gs_screen(call, a, call->operand[0].part,
                         gs_family_of(call->routine) == GS_GEQRF ? GS_SCREEN_INPUT : GS_SCREEN_DISTINCT,
                         memory);
    for (int64_t i = 0; call->lapack.pivots && i < a.rows; i++)
        if (gs_get_integer(call, call->lapack.pivots, i) < 1 ||
            gs_get_integer(call, call->lapack.pivots, i) > a.rows)
            return GS_INVALID;
    return gs_screen(call, a, call->operand[0].part,
                     has_unit_diagonal(call) ? GS_SCREEN_OFF_DIAGONAL : GS_SCREEN_INVERTIBLE, memory);
}

/* The right-hand sides, or ormqr's C, as far as they are read. Without rows if there are none. */
static gs_matrix matrix_b(const gs_call *call) {
    const gs_operand *last = gs_call_result(call);
    const bool is_short = gs_family_of(call->routine) == GS_GELS && gs_op_turns(call->op[0]);
    if (last == call->operand || last->access != (GS_READ | GS_WRITE))
        return (gs_matrix){0};
    return gs_rows(gs_matrix_of(last), 0, is_short ? call->size[GS_K] : last->rows);
}

static gs_reason screen(const gs_call *call, void *memory) {
    const gs_matrix b = matrix_b(call);
    const gs_reason reason = screen_a(call, memory);
    return reason != GS_OK || b.rows == 0 ? reason : gs_screen(call, b, GS_FULL, GS_SCREEN_INPUT, memory);
}

/* Tells whether every block fits, and the whole is soon enough. */
static bool rehearse(gs_recursion *r, double most_seconds) {
    const gs_matrix a = matrix_a(r->whole);
    const gs_matrix b = matrix_b(r->whole);
    r->is_rehearsal = true;
    r->seconds_left = most_seconds;
    r->memory_bytes = (size_t)gs_max((int64_t)gs_screen_bytes(a), (int64_t)gs_screen_bytes(b));
    gs_may_sweep(r, gs_rows(a, 0, a.rows / 2)); /* the screen, which only reads */
    run(r);
    r->is_rehearsal = false;
    return r->seconds_left >= 0;
}

/* The blocks use the workspace, whose start has the answer to a query. */
static void complete(gs_recursion *r) {
    const gs_call *call = r->whole;
    const size_t bytes = call->lapack.work ? gs_call_element(call) : 0;
    gs_scalar answer;
    gs_log(GS_LOG_INFO, "%s does not fit in GPU memory, and runs in blocks of up to %.0f bytes",
           gs_routine_name(call->routine), r->room);
    if (bytes > 0)
        memcpy(&answer, call->lapack.work, bytes);
    gs_set_integer(call, call->lapack.info, 0, run(r));
    if (bytes > 0)
        memcpy(call->lapack.work, &answer, bytes);
    r->outcome.is_mended = r->outcome.reason != GS_OK;
}

/* Also if a handler jumps. */
static void free_memory(void *recursion) {
    gs_recursion *r = recursion;
    const sigset_t mask = gs_block_signals();
    free(r->memory);
    r->memory = NULL;
    gs_restore_signals(&mask);
}

/* The call's own footprint bounds the room too, or it would be tried whole again. */
void gs_run_out_of_core(gs_routing *routing, const gs_call *call, gs_thread_state *program) {
    const double start = gs_now();
    gs_recursion r = {.whole = call,
                      .program = program,
                      .room = gs_smaller(routing->outcome.room, gs_likely_footprint(call) - 1),
                      .work = call->lapack.work,
                      .work_length = call->lapack.work_length,
                      .outcome = routing->outcome};
    r.least_room = LEAST_SHARE_OF_ROOM * r.room;
    if (!rehearse(&r, routing->learns ? routing->predicted.cpu / GS_MARGIN : INFINITY) ||
        !gs_find_cpu_routines(&r))
        return;
    gs_jump_guard guard;
    gs_begin_jump_guard(&guard, free_memory, &r);
    const sigset_t mask = gs_block_signals();
    r.memory = malloc(r.memory_bytes);
    gs_restore_signals(&mask);
    r.outcome.reason = r.memory ? screen(call, r.memory) : GS_OUT_OF_MEMORY;
    if (r.outcome.reason == GS_OK)
        complete(&r);
    free_memory(&r);
    gs_end_jump_guard(&guard);
    routing->outcome = r.outcome;
    routing->gpu_seconds += gs_now() - start;
}
