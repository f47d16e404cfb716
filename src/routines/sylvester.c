/* op(A) X + sign X op(B) = C, for A and B in Schur form. Flips make every call one of A* X + sign X B = C,
 * which is solved from the top left corner: by halves and gemm, and within a leaf by waves of cells. */
#include "src/exec/scratch.h"
#include "src/routines/check.h"
#include "src/routines/guard.h"
#include "src/routines/lapack.h"

enum { A, B, C };

/* Diagonal blocks on each side. A larger leaf takes fewer launches, and leaves less to gemm. */
enum { LEAF = 512 };

/* LAPACK perturbs a pivot below one epsilon of the largest element, and says so in info. */
static const double PIVOT_MARGIN = 8;

static bool is_op(const gs_call *call, gs_op op) {
    return op != GS_OP_INVALID && !(op == GS_OP_TRANSPOSE && gs_call_is_complex(call));
}

static gs_reason describe(gs_call *call) {
    const gs_trsyl_args *x = &call->args.trsyl;
    gs_set_sizes(call, x->m, x->n, gs_max(x->m, x->n));
    return gs_lapack_verdict(call, is_op(call, x->trana) && is_op(call, x->tranb) &&
                                       (x->isgn == 1 || x->isgn == -1) &&
                                       gs_call_add_array(call, x->a, x->m, x->m, x->lda, GS_READ) &&
                                       gs_call_add_array(call, x->b, x->n, x->n, x->ldb, GS_READ) &&
                                       gs_call_add_array(call, x->c, x->m, x->n, x->ldc, GS_READ | GS_WRITE));
}

static double flops(const gs_call *call) {
    return gs_extent(call, GS_M) * gs_extent(call, GS_N) * (gs_extent(call, GS_M) + gs_extent(call, GS_N));
}

/* A or B, and some of its diagonal blocks. */
typedef struct {
    gs_view matrix;
    double largest;
    const int64_t *starts, *sent_starts; /* on the host and on the GPU; one more than there are blocks */
    int64_t blocks;
} side;

/* Two neighbours below the diagonal are no Schur form. What LAPACK makes of them is its own affair. */
static void find_blocks(gs_job *job, side *s) {
    const int64_t n = s->matrix.rows;
    const bool has_pairs = !gs_call_is_complex(job->call) && n > 1;
    const void *below = has_pairs ? gs_fetch_diagonal(job, gs_next_diagonal(s->matrix, GS_LOWER)) : NULL;
    int64_t *starts = gs_host_scratch(job, (size_t)(n + 1) * sizeof *starts);
    for (int64_t k = 0; starts && k <= n; k++) {
        if (below && k > 0 && k < n && gs_get_real(job->call, below, k - 1) != 0)
            gs_require(job, starts[s->blocks] == k - 1, GS_UNSUPPORTED);
        else
            starts[s->blocks += k > 0] = k;
    }
    s->starts = starts;
    s->sent_starts = gs_send(job, starts, (size_t)(s->blocks + 1) * sizeof *starts);
}

static side side_of(gs_job *job, gs_view given, bool flips) {
    const gs_column_sizes *columns = gs_guard(job, given, GS_FINITE);
    side s = {.matrix = gs_copy_of(job, flips ? gs_adjoint(job) : GS_OP_NONE, given)};
    for (int64_t j = 0; columns && j < given.cols; j++)
        s.largest = gs_larger(s.largest, columns[j].whole);
    if (flips)
        gs_flip(job, s.matrix);
    gs_fill(job, s.matrix, (gs_diagonals){INT64_MIN, gs_call_is_complex(job->call) ? -1 : -2}, 0);
    find_blocks(job, &s);
    return s;
}

static side half_of(side s, bool second) {
    const int64_t skipped = second ? s.blocks / 2 : 0;
    s.starts += skipped;
    s.sent_starts += skipped;
    s.blocks = second ? s.blocks - skipped : s.blocks / 2;
    return s;
}

static gs_view block_of(gs_view matrix, side rows, side columns) {
    return gs_view_block(matrix, (gs_block){rows.starts[0], rows.starts[rows.blocks], columns.starts[0],
                                            columns.starts[columns.blocks]});
}

static void solve_leaf(gs_job *job, side a, side b, gs_view x, gs_sylvester_wave wave) {
    wave.row_starts = a.sent_starts;
    wave.column_starts = b.sent_starts;
    for (wave.wave = 0; wave.wave < a.blocks + b.blocks - 1; wave.wave++) {
        wave.first_row = gs_max(0, wave.wave - (b.blocks - 1));
        wave.cells = gs_min(wave.wave + 1, a.blocks) - wave.first_row;
        gs_launch(job, GS_SOLVE_SYLVESTER_WAVE, wave.cells, x, &wave);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves a side
static void solve(gs_job *job, side a, side b, gs_view x, const gs_sylvester_wave *wave) {
    if (a.blocks <= LEAF && b.blocks <= LEAF) {
        solve_leaf(job, a, b, x, *wave);
        return;
    }
    const gs_scalar one = gs_call_scalar(job->call, 1);
    const side first = half_of(a.blocks >= b.blocks ? a : b, false);
    const side second = half_of(a.blocks >= b.blocks ? a : b, true);
    const gs_view coupling = block_of(first.matrix, first, second);
    if (a.blocks >= b.blocks) {
        solve(job, first, b, x, wave);
        gs_dev_gemm(job, gs_call_scalar(job->call, -1), gs_adjoint(job), coupling, GS_OP_NONE,
                    block_of(x, first, b), one, block_of(x, second, b));
        solve(job, second, b, x, wave);
    } else {
        solve(job, a, first, x, wave);
        gs_dev_gemm(job, gs_call_scalar(job->call, -wave->sign), GS_OP_NONE, block_of(x, a, first),
                    GS_OP_NONE, coupling, one, block_of(x, a, second));
        solve(job, a, second, x, wave);
    }
}

/* The adjoint of the equation, times the probes. */
static void check(gs_job *job, gs_sketch c, gs_view a, gs_view b, gs_view x, double sign) {
    if (gs_is_empty(c))
        return;
    const gs_probes of_a = gs_matrix_times(job, GS_OP_NONE, a, c.w);
    const gs_probes of_x = gs_matrix_times(job, GS_OP_ADJOINT, x, c.w);
    const gs_probe *lines_of_a = gs_fetch_probes(job, of_a);
    const gs_probe *left = gs_fetch_probes(job, gs_matrix_times(job, GS_OP_ADJOINT, x, of_a));
    const gs_probe *right = gs_fetch_probes(job, gs_matrix_times(job, GS_OP_ADJOINT, b, of_x));
    const gs_probe *expected = gs_fetch_probes(job, c.image);
    if (!gs_job_wait(job))
        return;
    const double most = gs_tolerance(job->call, gs_max(x.rows, x.cols)) * gs_longest_line(left, x.cols) *
                        (gs_largest_sum(lines_of_a, x.rows) + gs_largest_sum(right, x.cols));
    for (int64_t j = 0; j < x.cols; j++) {
        gs_probe rest = expected[j];
        for (int k = 0; k < GS_PROBE_REALS; k++)
            rest.value[k] -= left[j].value[k];
        gs_check_error(job, "a column of a Sylvester equation's residual",
                       gs_probe_distance(&rest, sign, &right[j]), most);
    }
}

static void reverse(gs_job *job, gs_view x, bool rows, bool columns) {
    if (rows)
        gs_reverse(job, x, true);
    if (columns)
        gs_reverse(job, x, false);
}

/* A solution that passes the guard is too small for LAPACK to scale it. */
static void launch(gs_job *job, const gs_tile *tile) {
    const gs_trsyl_args *given = &job->call->args.trsyl;
    const bool flips_a = !gs_op_turns(given->trana);
    const bool flips_b = gs_op_turns(given->tranb);
    const gs_view x = tile->view[C];
    gs_guard(job, x, GS_INPUT);
    const side a = side_of(job, tile->view[A], flips_a);
    const side b = side_of(job, tile->view[B], flips_b);
    const double largest = gs_larger(a.largest, b.largest);
    gs_require(job, largest >= 1 / gs_largest_safe(job->call), GS_SPECIAL_VALUES);
    reverse(job, x, flips_a, flips_b);
    const gs_sketch sketch = gs_sketch_of(job, x);
    int32_t is_singular = 0;
    const gs_sylvester_wave wave = {gs_place_of(a.matrix), gs_place_of(b.matrix), .sign = (double)given->isgn,
                                    .least_pivot = PIVOT_MARGIN * gs_call_epsilon(job->call) * largest,
                                    .is_singular = gs_send(job, &is_singular, sizeof is_singular)};
    if (job->status != GS_OK)
        return;
    solve(job, a, b, x, &wave);
    gs_job_read(job, &is_singular, wave.is_singular, sizeof is_singular);
    gs_require(job, !is_singular, GS_SINGULAR);
    gs_guard(job, x, GS_FINITE);
    check(job, sketch, a.matrix, b.matrix, x, wave.sign);
    reverse(job, x, flips_a, flips_b);
}

static void set_scale(const gs_job *job) {
    gs_set_real(job->call, job->call->args.trsyl.scale, 0, 1);
}

const gs_family gs_trsyl = {
    .needs = GS_STAGE_KERNELS, .describe = describe, .flops = flops, .launch = launch, .finish = set_scale};
