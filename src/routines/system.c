#include "src/routines/system.h"

#include "src/exec/scratch.h"
#include "src/routines/guard.h"

static gs_op adjoint_of(gs_op op) {
    return op == GS_OP_NONE ? GS_OP_ADJOINT : op == GS_OP_ADJOINT ? GS_OP_NONE : GS_OP_CONJUGATE;
}

static gs_system with_norm(gs_job *job, gs_system system) {
    const gs_probe *image = gs_fetch_probes(job, system.sketch.image);
    if (!gs_job_wait(job))
        return system;
    for (int64_t j = 0; j < system.sketch.image.rows; j++)
        system.norm = gs_larger(system.norm, gs_probe_distance(&image[j], 0, &image[j]));
    return system;
}

static gs_system with_sketch(gs_job *job, gs_system system) {
    gs_sketch *sketch = &system.sketch;
    *sketch = gs_begin_sketch(job, system.factor[0].square.rows);
    if (gs_is_empty(*sketch))
        return system;
    for (const gs_triangle *t = system.factor; t < system.factor + system.count; t++)
        sketch->image = gs_part_times(job, t->side == GS_LEFT ? adjoint_of(t->op) : t->op, t->square, t->part,
                                      t->unit_diagonal, sketch->image);
    return with_norm(job, system);
}

gs_system gs_triangular_system(gs_job *job, gs_triangle triangle) {
    return with_sketch(job, (gs_system){{triangle}, .count = 1});
}

/* Partial pivoting lets U grow, and a solve's error with it. On random matrices of order 1000 to 12,000, this
 * keeps the error near a tenth of what is allowed. */
double gs_lu_growth(int64_t order) {
    return 1 + __builtin_sqrt((double)order) / 32;
}

gs_system gs_lu_system(gs_job *job, gs_view factors, gs_op op, gs_side side) {
    const bool upper_first = gs_op_turns(op) == (side == GS_LEFT);
    gs_system system = {.count = 2};
    system.factor[upper_first] = (gs_triangle){factors, GS_LOWER, op, side, true};
    system.factor[!upper_first] = (gs_triangle){factors, GS_UPPER, op, side, false};
    system = with_sketch(job, system);
    system.norm *= gs_lu_growth(factors.rows);
    return system;
}

gs_system gs_cholesky_system(gs_job *job, gs_view factor, gs_part part) {
    gs_system system = {.count = 2};
    system.factor[part == GS_UPPER] = (gs_triangle){factor, part, GS_OP_NONE, GS_LEFT, false};
    system.factor[part == GS_LOWER] = (gs_triangle){factor, part, gs_adjoint(job), GS_LEFT, false};
    return with_sketch(job, system);
}

/* Its pivots allow as much growth as LU's. */
gs_system gs_ldl_system(gs_job *job, gs_view l, gs_op op, gs_view upper, const gs_block_row *inverse_of_d) {
    gs_system system = {{{l, GS_LOWER, GS_OP_NONE, GS_LEFT, true}, {l, GS_LOWER, op, GS_LEFT, true}},
                        .count = 2,
                        .between = inverse_of_d,
                        .sketch = gs_begin_sketch(job, l.rows)};
    if (gs_is_empty(system.sketch))
        return system;
    system.sketch.image = gs_ldl_adjoint_times(job, l, upper, system.sketch.w);
    system = with_norm(job, system);
    system.norm *= gs_lu_growth(l.rows);
    return system;
}

/* The products of X and of B with the probes, which are the same if A X = B. Empty if there is no check. */
static gs_probes probe(gs_job *job, const gs_system *system, gs_view matrix, gs_probes by) {
    return gs_is_empty(system->sketch)
               ? (gs_probes){0}
               : gs_matrix_times(job, gs_op_for_lines(system->factor[0].side), matrix, by);
}

/* `result` is whichever of X and B has been computed. */
static void check_equation(gs_job *job, const gs_system *system, gs_probes of_x, gs_probes of_b,
                           gs_view result) {
    const gs_probe *expected = of_b.rows > 0 ? gs_fetch_probes(job, of_b) : NULL;
    const gs_probe *found = of_x.rows > 0 ? gs_fetch_probes(job, of_x) : NULL;
    const double tolerance = gs_tolerance(job->call, system->sketch.w.rows);
    /* A block of a larger problem may have lines that are wholly subnormal. */
    const double underflow =
        (1 + system->norm) * (gs_is_double(gs_call_precision(job->call)) ? DBL_MIN : FLT_MIN);
    if (!gs_guard(job, result, GS_FINITE) || !expected || !found) /* the guard is the wait too */
        return;
    for (int64_t j = 0; j < of_x.rows; j++)
        gs_check_error(job, "a line of B - A X", gs_probe_distance(&expected[j], 1, &found[j]),
                       underflow + tolerance * (system->norm * gs_line_length(&found[j]) +
                                                gs_line_length(&expected[j])));
}

void gs_solve(gs_job *job, const gs_system *system, gs_view b) {
    const size_t mark = gs_scratch_mark(job);
    const gs_probes of_b = probe(job, system, b, system->sketch.w);
    gs_dev_trtrs(job, system->factor[0], b);
    if (system->between)
        gs_mix_rows(job, b, system->between);
    if (system->count > 1)
        gs_dev_trtrs(job, system->factor[1], b);
    check_equation(job, system, probe(job, system, b, system->sketch.image), of_b, b);
    gs_scratch_rewind(job, mark);
}

void gs_checked_trsm(gs_job *job, gs_triangle triangle, gs_view b) {
    const size_t mark = gs_scratch_mark(job);
    const gs_system system = gs_triangular_system(job, triangle);
    gs_solve(job, &system, b);
    gs_scratch_rewind(job, mark);
}

void gs_checked_trmm(gs_job *job, gs_triangle triangle, gs_view x) {
    const size_t mark = gs_scratch_mark(job);
    const gs_system system = gs_triangular_system(job, triangle);
    const gs_probes of_x = probe(job, &system, x, system.sketch.image);
    gs_dev_trmm(job, gs_call_scalar(job->call, 1), triangle, x, x);
    check_equation(job, &system, of_x, probe(job, &system, x, system.sketch.w), x);
    gs_scratch_rewind(job, mark);
}

void gs_check_inverse(gs_job *job, const gs_system *system, gs_view inverse) {
    if (gs_is_empty(system->sketch))
        return;
    const gs_probes y =
        gs_matrix_times(job, gs_op_for_lines(system->factor[0].side), inverse, system->sketch.image);
    const gs_probe *expected = gs_fetch_probes(job, system->sketch.w);
    const gs_probe *found = gs_fetch_probes(job, y);
    if (!gs_job_wait(job))
        return;
    const double most = gs_tolerance(job->call, y.rows) * system->norm * gs_longest_line(found, y.rows);
    for (int64_t j = 0; j < y.rows; j++)
        gs_check_error(job, "a line of an inverse's residual", gs_probe_distance(&expected[j], 1, &found[j]),
                       most);
}
