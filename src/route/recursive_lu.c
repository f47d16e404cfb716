#include "src/route/recursive.h"

/* getri keeps a panel of L on the host, and sends the rest of the inverse once for each. So a panel is as
 * large as the GPU's room, but at most this part of the matrix. */
enum { LEAST_PANELS = 4 };

static void interchange(gs_recursion *r, gs_matrix a, gs_interchanges list) {
    list.width = r->whole->width;
    if (gs_may_sweep(r, a))
        gs_interchange(r->whole->threads, a, list);
}

static gs_host_triangle unit_lower(gs_matrix square, gs_op op, gs_side side) {
    return (gs_host_triangle){square, GS_LOWER, op, side, true};
}

/* As LAPACK's getrf2, which goes on after a zero pivot. */
// NOLINTNEXTLINE(misc-no-recursion)
int64_t gs_recursive_getrf(gs_recursion *r, gs_matrix a, char *pivots) {
    r->args.getrf = (gs_getrf_args){a.rows, a.cols, a.data, a.ld, pivots, &r->info};
    if (gs_try_step(r, GS_STEP_GETRF, a.cols > a.rows || gs_may_halve(a.cols)))
        return r->info;
    const int64_t split = gs_first_panel(a);
    const gs_matrix lower = gs_off_diagonal_block(a, GS_LOWER, split);
    const gs_matrix upper = gs_off_diagonal_block(a, GS_UPPER, split);
    const gs_matrix rest = gs_submatrix(a, split, a.rows, split, a.cols);
    const gs_interchanges later = {pivots + split * r->whole->width, .count = gs_min(rest.rows, rest.cols)};
    const int64_t info = gs_recursive_getrf(r, gs_columns(a, 0, split), pivots);
    interchange(r, gs_columns(a, split, a.cols), (gs_interchanges){pivots, .count = split});
    gs_recursive_trsm(r, unit_lower(gs_diagonal_block(a, 0, split), GS_OP_NONE, GS_LEFT), upper);
    gs_step_gemm(r, -1, GS_OP_NONE, lower, GS_OP_NONE, upper, rest);
    const int64_t later_info = gs_recursive_getrf(r, rest, pivots + split * r->whole->width);
    interchange(r, lower, later);
    for (int64_t i = split; !r->is_rehearsal && i < split + later.count; i++)
        gs_set_integer(r->whole, pivots, i, gs_get_integer(r->whole, pivots, i) + split);
    return info == 0 && later_info > 0 ? split + later_info : info;
}

void gs_recursive_getrs(gs_recursion *r, gs_op op, gs_matrix a, const void *pivots, gs_matrix b) {
    const bool turns = gs_op_turns(op);
    const gs_interchanges list = {pivots, .count = a.rows, .backwards = turns};
    const gs_host_triangle factor[] = {unit_lower(a, op, GS_LEFT), {a, GS_UPPER, op, GS_LEFT, false}};
    if (!turns)
        interchange(r, b, list);
    gs_recursive_trsm(r, factor[turns], b);
    gs_recursive_trsm(r, factor[!turns], b);
    if (turns)
        interchange(r, b, list);
}

/* As LAPACK's: X L = inverse(U), from the last columns to the first. X takes L's place, so each panel of L
 * moves out of the way. */
void gs_recursive_getri(gs_recursion *r, gs_matrix a, const void *pivots) {
    const int64_t n = a.rows;
    const int64_t width =
        gs_max(1, gs_min(gs_divide_up(n, LEAST_PANELS), (int64_t)r->room / (n * a.element)));
    if (r->is_rehearsal)
        r->memory_bytes = (size_t)gs_max((int64_t)r->memory_bytes, n * width * a.element);
    gs_recursive_trtri(r, (gs_host_triangle){a, GS_UPPER, .side = GS_RIGHT});
    for (int64_t end = n, first = 0; end > 0; end = first) {
        first = gs_max(0, end - width);
        const gs_matrix panel = {r->memory, n - first, end - first, n - first, a.element};
        const gs_matrix x = gs_columns(a, first, end);
        if (gs_may_sweep(r, panel))
            gs_clear(r->whole->threads, gs_rows(x, first, n), true, panel.data);
        gs_step_gemm(r, -1, GS_OP_NONE, gs_columns(a, end, n), GS_OP_NONE,
                     gs_rows(panel, panel.cols, panel.rows), x);
        gs_recursive_trsm(r, unit_lower(gs_rows(panel, 0, panel.cols), GS_OP_NONE, GS_RIGHT), x);
    }
    interchange(r, a, (gs_interchanges){pivots, .count = n, .backwards = true, .of_columns = true});
}
