#include "src/route/recursive.h"

// NOLINTBEGIN(misc-no-recursion)

/* As LAPACK's potrf2, which stops at the first pivot that is not positive. */
int64_t gs_recursive_potrf(gs_recursion *r, gs_matrix a, gs_part part) {
    r->args.potrf = (gs_potrf_args){part, a.rows, a.data, a.ld, &r->info};
    if (gs_try_step(r, GS_STEP_POTRF, gs_may_halve(a.rows)))
        return r->info;
    const int64_t split = gs_half(a.rows);
    const bool lower = part == GS_LOWER;
    const gs_matrix leading = gs_diagonal_block(a, 0, split);
    const gs_matrix coupling = gs_off_diagonal_block(a, part, split);
    const gs_matrix rest = gs_diagonal_block(a, split, a.rows);
    const int64_t info = gs_recursive_potrf(r, leading, part);
    if (info != 0)
        return info;
    gs_recursive_trsm(
        r, (gs_host_triangle){leading, part, gs_adjoint_op(r), lower ? GS_RIGHT : GS_LEFT, false}, coupling);
    gs_step_herk(r, -1, lower ? GS_OP_NONE : gs_adjoint_op(r), coupling, part, rest);
    const int64_t later_info = gs_recursive_potrf(r, rest, part);
    return later_info > 0 ? split + later_info : 0;
}

void gs_recursive_potrs(gs_recursion *r, gs_matrix a, gs_part part, gs_matrix b) {
    const gs_op op[] = {GS_OP_NONE, gs_adjoint_op(r)};
    gs_recursive_trsm(r, (gs_host_triangle){a, part, op[part == GS_UPPER], GS_LEFT, false}, b);
    gs_recursive_trsm(r, (gs_host_triangle){a, part, op[part == GS_LOWER], GS_LEFT, false}, b);
}

/* U U* or L* L, in place. */
static void lauum(gs_recursion *r, gs_matrix a, gs_part part) {
    r->args.potri = (gs_potri_args){part, a.rows, a.data, a.ld, &r->info};
    if (gs_try_step(r, GS_STEP_LAUUM, gs_may_halve(a.rows)))
        return;
    const int64_t split = gs_half(a.rows);
    const bool lower = part == GS_LOWER;
    const gs_matrix leading = gs_diagonal_block(a, 0, split);
    const gs_matrix coupling = gs_off_diagonal_block(a, part, split);
    const gs_matrix rest = gs_diagonal_block(a, split, a.rows);
    lauum(r, leading, part);
    gs_step_herk(r, 1, lower ? gs_adjoint_op(r) : GS_OP_NONE, coupling, part, leading);
    gs_recursive_trmm(
        r, 1, (gs_host_triangle){rest, part, gs_adjoint_op(r), lower ? GS_LEFT : GS_RIGHT, false}, coupling);
    lauum(r, rest, part);
}

// NOLINTEND(misc-no-recursion)

/* From the same sides as a potri that fits. */
void gs_recursive_potri(gs_recursion *r, gs_matrix a, gs_part part) {
    gs_recursive_trtri(r, (gs_host_triangle){a, part, .side = part == GS_UPPER ? GS_LEFT : GS_RIGHT});
    lauum(r, a, part);
}
