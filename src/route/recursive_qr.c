#include "src/route/recursive.h"

// NOLINTBEGIN(misc-no-recursion)

static void clear(gs_recursion *r, gs_matrix a) {
    if (gs_may_sweep(r, a))
        gs_clear(r->whole->threads, a, false, NULL);
}

void gs_recursive_geqrf(gs_recursion *r, gs_matrix a, char *tau) {
    r->args.geqrf = (gs_geqrf_args){a.rows, a.cols, a.data, a.ld, .tau = tau};
    if (gs_try_step(r, GS_STEP_GEQRF, a.cols > a.rows || gs_may_halve(a.cols)))
        return;
    const int64_t split = gs_first_panel(a);
    const gs_matrix panel = gs_columns(a, 0, split);
    gs_recursive_geqrf(r, panel, tau);
    gs_recursive_ormqr(r, GS_LEFT, gs_adjoint_op(r), panel, tau, gs_columns(a, split, a.cols));
    gs_recursive_geqrf(r, gs_submatrix(a, split, a.rows, split, a.cols), tau + split * a.element);
}

/* Reflectors take up to three times their size on the GPU, and C travels both ways. So traffic is least when
 * a block has about as many of one as of the other. */
void gs_recursive_ormqr(gs_recursion *r, gs_side side, gs_op op, gs_matrix reflectors, const char *tau,
                        gs_matrix c) {
    const bool left = side == GS_LEFT;
    const int64_t count = reflectors.cols;
    const int64_t width = left ? c.cols : c.rows;
    r->args.ormqr = (gs_ormqr_args){side,          op,  c.rows, c.cols,     count, reflectors.data,
                                    reflectors.ld, tau, c.data, .ldc = c.ld};
    if (gs_try_step(r, GS_STEP_ORMQR, gs_may_halve(gs_max(count, width))))
        return;
    const int64_t split = gs_half(gs_max(count, width));
    if (width > count) {
        gs_recursive_ormqr(r, side, op, reflectors, tau,
                           left ? gs_columns(c, 0, split) : gs_rows(c, 0, split));
        gs_recursive_ormqr(r, side, op, reflectors, tau,
                           left ? gs_columns(c, split, width) : gs_rows(c, split, width));
        return;
    }
    const bool ascends = left == gs_op_turns(op);
    for (int half = 0; half < 2; half++) {
        const int64_t from = (half == 0) == ascends ? 0 : split;
        gs_recursive_ormqr(
            r, side, op, gs_submatrix(reflectors, from, reflectors.rows, from, from ? count : split),
            tau + from * c.element, left ? gs_rows(c, from, c.rows) : gs_columns(c, from, c.cols));
    }
}

/* The later columns come first, while the earlier reflectors are still there to be applied to them. */
void gs_recursive_orgqr(gs_recursion *r, gs_matrix a, int64_t reflectors, const char *tau) {
    r->args.orgqr = (gs_orgqr_args){a.rows, a.cols, reflectors, a.data, a.ld, .tau = tau};
    if (gs_try_step(r, GS_STEP_ORGQR, reflectors < a.cols || gs_may_halve(a.cols)))
        return;
    const int64_t split = reflectors < a.cols ? reflectors : gs_half(a.cols);
    const gs_matrix panel = gs_columns(a, 0, split);
    const gs_matrix later = gs_columns(a, split, a.cols);
    clear(r, gs_rows(later, 0, split < reflectors ? split : a.rows));
    for (int64_t j = reflectors; !r->is_rehearsal && j < a.cols; j++)
        gs_set_real(r->whole, gs_matrix_at(a, j, j), 0, 1);
    if (split < reflectors)
        gs_recursive_orgqr(r, gs_rows(later, split, a.rows), reflectors - split, tau + split * a.element);
    gs_recursive_ormqr(r, GS_LEFT, GS_OP_NONE, panel, tau, later);
    gs_recursive_orgqr(r, panel, split, tau);
}

// NOLINTEND(misc-no-recursion)

static int64_t first_zero_on_diagonal(const gs_recursion *r, gs_matrix square) {
    for (int64_t j = 0; !r->is_rehearsal && j < square.cols; j++)
        if (gs_get_real(r->whole, gs_matrix_at(square, j, j), 0) == 0) /* R's diagonal is real */
            return j + 1;
    return 0;
}

/* As LAPACK's, which keeps tau at the start of its workspace. */
int64_t gs_recursive_gels(gs_recursion *r, gs_op op, gs_matrix a, gs_matrix b) {
    const gs_lapack *lapack = &r->whole->lapack;
    const gs_matrix square = gs_rows(a, 0, a.cols);
    char *tau = lapack->work;
    r->work = tau + a.cols * a.element;
    r->work_length = lapack->work_length - a.cols;
    gs_recursive_geqrf(r, a, tau);
    if (op == GS_OP_NONE)
        gs_recursive_ormqr(r, GS_LEFT, gs_adjoint_op(r), a, tau, b);
    const int64_t info = first_zero_on_diagonal(r, square);
    if (info != 0)
        return info;
    gs_recursive_trsm(r, (gs_host_triangle){square, GS_UPPER, op, GS_LEFT, false}, gs_rows(b, 0, a.cols));
    if (op != GS_OP_NONE) {
        clear(r, gs_rows(b, a.cols, b.rows));
        gs_recursive_ormqr(r, GS_LEFT, GS_OP_NONE, a, tau, b);
    }
    return 0;
}
