#include "src/route/recursive.h"

// NOLINTBEGIN(misc-no-recursion)

/* A triangle that takes more of the room than this is halved. A smaller one is sent with each part of B. */
static const double MOST_ROOM_FOR_TRIANGLE = 0.6;

static gs_host_triangle diagonal_block(gs_host_triangle t, int64_t split, bool is_leading) {
    t.square = is_leading ? gs_diagonal_block(t.square, 0, split)
                          : gs_diagonal_block(t.square, split, t.square.rows);
    return t;
}

static gs_matrix lines(gs_matrix b, bool are_rows, int64_t split, bool is_leading) {
    const int64_t from = is_leading ? 0 : split;
    const int64_t to = is_leading ? split : are_rows ? b.rows : b.cols;
    return are_rows ? gs_rows(b, from, to) : gs_columns(b, from, to);
}

/* The `source` half of B enters the other half's result, but not the other way round. So a solve begins with
 * it, and a product ends with it. */
static void apply(gs_recursion *r, gs_step step, double alpha, gs_host_triangle t, gs_matrix b) {
    const bool left = t.side == GS_LEFT;
    const int64_t order = t.square.rows;
    const int64_t width = left ? b.cols : b.rows;
    r->args.trmm = (gs_trmm_args){t.side,
                                  t.part,
                                  t.op,
                                  t.unit_diagonal ? GS_UNIT : GS_NON_UNIT,
                                  b.rows,
                                  b.cols,
                                  gs_call_scalar(r->whole, alpha),
                                  t.square.data,
                                  t.square.ld,
                                  b.data,
                                  b.ld};
    if (gs_try_step(r, step, gs_may_halve(order) || gs_may_halve(width)))
        return;
    if (!gs_may_halve(order) ||
        (gs_may_halve(width) && gs_matrix_bytes(t.square) <= MOST_ROOM_FOR_TRIANGLE * r->room)) {
        apply(r, step, alpha, t, lines(b, !left, gs_half(width), true));
        apply(r, step, alpha, t, lines(b, !left, gs_half(width), false));
        return;
    }
    const int64_t split = gs_half(order);
    const bool solves = step == GS_STEP_TRSM;
    const bool source_leads = ((t.part == GS_LOWER) != gs_op_turns(t.op)) == left;
    const gs_matrix coupling = gs_off_diagonal_block(t.square, t.part, split);
    const gs_matrix source = lines(b, left, split, source_leads);
    const gs_matrix target = lines(b, left, split, !source_leads);
    apply(r, step, alpha, diagonal_block(t, split, source_leads == solves), solves ? source : target);
    if (left)
        gs_step_gemm(r, solves ? -1 : alpha, t.op, coupling, GS_OP_NONE, source, target);
    else
        gs_step_gemm(r, solves ? -1 : alpha, GS_OP_NONE, source, t.op, coupling, target);
    apply(r, step, alpha, diagonal_block(t, split, source_leads != solves), solves ? target : source);
}

void gs_recursive_trsm(gs_recursion *r, gs_host_triangle t, gs_matrix b) {
    apply(r, GS_STEP_TRSM, 1, t, b);
}

void gs_recursive_trmm(gs_recursion *r, double alpha, gs_host_triangle t, gs_matrix b) {
    apply(r, GS_STEP_TRMM, alpha, t, b);
}

/* The block off the diagonal is multiplied by one half's inverse, and solved with the other half. */
void gs_recursive_trtri(gs_recursion *r, gs_host_triangle t) {
    const gs_matrix a = t.square;
    r->args.trtri =
        (gs_trtri_args){t.part, t.unit_diagonal ? GS_UNIT : GS_NON_UNIT, a.rows, a.data, a.ld, &r->info};
    if (gs_try_step(r, t.side == GS_LEFT ? GS_STEP_TRTRI : GS_STEP_TRTRI_FROM_RIGHT, gs_may_halve(a.rows)))
        return;
    const int64_t split = gs_half(a.rows);
    const bool inverse_leads = (t.part == GS_LOWER) == (t.side == GS_LEFT);
    const gs_matrix coupling = gs_off_diagonal_block(a, t.part, split);
    gs_host_triangle inverse = diagonal_block(t, split, inverse_leads);
    gs_recursive_trtri(r, inverse);
    inverse.side = t.side == GS_LEFT ? GS_RIGHT : GS_LEFT;
    gs_recursive_trmm(r, -1, inverse, coupling);
    gs_recursive_trsm(r, diagonal_block(t, split, !inverse_leads), coupling);
    gs_recursive_trtri(r, diagonal_block(t, split, !inverse_leads));
}

// NOLINTEND(misc-no-recursion)
