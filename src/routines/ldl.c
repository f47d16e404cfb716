#include "src/routines/ldl.h"

#include "src/exec/scratch.h"
#include "src/routines/guard.h"

static bool is_hermitian(const gs_job *job) {
    return gs_is_hermitian(job->call->routine);
}

static gs_op mirror_op(const gs_job *job) {
    return is_hermitian(job) ? GS_OP_ADJOINT : GS_OP_TRANSPOSE;
}

/* Between the caller's rows and those of the lower triangle, either way. */
static int64_t flipped(gs_part part, int64_t n, int64_t row) {
    return part == GS_UPPER ? n - 1 - row : row;
}

/* LAPACK counts from 1, and gives both rows of a pair the negated partner of the second. */
void gs_set_ldl_pivots(const gs_call *call, const int64_t *partners, gs_part part) {
    const int64_t n = call->size[GS_M];
    for (int64_t k = 0; k < n; k++) {
        const bool opens = partners[k] == GS_OPENS_PAIR;
        const int64_t pivot = 1 + flipped(part, n, partners[k + opens]);
        gs_set_integer(call, call->lapack.pivots, flipped(part, n, k),
                       opens || (k > 0 && partners[k - 1] == GS_OPENS_PAIR) ? -pivot : pivot);
    }
}

/* Ends the job if they are not such as sytrf leaves. */
static const int64_t *read_partners(gs_job *job, gs_part part, int64_t n) {
    const gs_call *call = job->call;
    int64_t *partners = gs_host_scratch(job, (size_t)n * sizeof *partners);
    for (int64_t k = 0; partners && k < n; k++) {
        const int64_t pivot = gs_get_integer(call, call->lapack.pivots, flipped(part, n, k));
        const bool is_paired =
            k + 1 < n && gs_get_integer(call, call->lapack.pivots, flipped(part, n, k + 1)) == pivot;
        if (!gs_require(job, pivot >= -n && pivot <= n && (pivot > 0 || (pivot < 0 && is_paired)),
                        GS_INVALID))
            break;
        if (pivot < 0)
            partners[k++] = GS_OPENS_PAIR;
        partners[k] = flipped(part, n, (pivot < 0 ? -pivot : pivot) - 1);
        gs_require(job, partners[k] >= k, GS_INVALID);
    }
    return partners;
}

static const int64_t *order_of(gs_job *job, const int64_t *partners, gs_part part, int64_t n) {
    int64_t *order = gs_host_scratch(job, (size_t)n * sizeof *order);
    for (int64_t k = 0; order && k < n; k++)
        order[k] = flipped(part, n, k);
    for (int64_t k = 0; order && k < n; k++) {
        const int64_t other = gs_max(k, partners[k]);
        const int64_t moved = order[k];
        order[k] = order[other];
        order[other] = moved;
    }
    return order;
}

/* `d` is as gs_ldl_unpacking describes it. Returns the rows of D or of its inverse, in GPU memory. */
static const gs_block_row *send_blocks(gs_job *job, const gs_complex *d, const int64_t *partners, int64_t n,
                                       bool inverted) {
    gs_block_row *rows = gs_host_scratch(job, (size_t)n * sizeof *rows);
    for (int64_t k = 0; rows && k < n; k++) {
        if (partners[k] != GS_OPENS_PAIR) {
            rows[k] = (gs_block_row){inverted ? gs_reciprocal(d[2 * k]) : d[2 * k], .partner = k};
            continue;
        }
        gs_two_by_two block = {
            {{d[2 * k], gs_conjugate_if(is_hermitian(job), d[2 * k + 1])}, {d[2 * k + 1], d[2 * k + 2]}}};
        block = inverted ? gs_inverse_of_pivot(block) : block;
        rows[k] = (gs_block_row){block.at[0][0], block.at[0][1], k + 1};
        rows[k + 1] = (gs_block_row){block.at[1][1], block.at[1][0], k};
        k++;
    }
    return gs_send(job, rows, (size_t)n * sizeof *rows);
}

/* A pivot far below its update may be a rounded zero. Unlike its column, that follows any symmetric scaling,
 * which spares a saddle point problem whose blocks differ in size. */
static const double *largest_updates(gs_job *job, gs_view l, gs_view upper, const int64_t *sent_partners) {
    const gs_view largest = gs_scratch_list(job, l.rows, sizeof(double));
    gs_launch(job, GS_MEASURE_UPDATES, l.cols, l,
              &(gs_update_measuring){gs_place_of(upper), sent_partners, largest.data});
    return gs_fetch(job, largest);
}

/* `updates` is NULL for factors that the caller gave. */
static void guard_pivots(gs_job *job, const gs_complex *d, const int64_t *partners, int64_t n,
                         const double *updates) {
    for (int64_t k = 0; k < n; k++) {
        const bool opens = partners[k] == GS_OPENS_PAIR;
        const double size = gs_abs1(d[2 * k + opens]);
        gs_require(job, size > (updates ? gs_pivot_noise(job->call, n) * updates[k] : 0), GS_SINGULAR);
        gs_require(job, size >= 1 / gs_largest_safe(job->call), GS_SPECIAL_VALUES);
        k += opens;
    }
}

/* `l` holds factors in its lower triangle, and becomes the system's. `of_a` is the sketch of the matrix that
 * they have just been made from, or NULL. */
static gs_ldl unpack(gs_job *job, gs_view l, const int64_t *partners, gs_part part, const gs_sketch *of_a) {
    const int64_t n = l.rows;
    gs_fill(job, l, gs_diagonals_of(GS_UPPER, false), 0);
    gs_guard(job, l, GS_FINITE);
    const gs_view blocks = gs_scratch_list(job, 2 * n, sizeof(gs_complex));
    const int64_t *sent_partners = gs_send(job, partners, (size_t)n * sizeof *partners);
    gs_launch(job, GS_UNPACK_LDL, gs_blocks_for(n), l, &(gs_ldl_unpacking){sent_partners, blocks.data});
    gs_complex *d = gs_fetch(job, blocks);
    if (!d || !partners)
        return (gs_ldl){.system.factor[0].square = l};
    for (int64_t k = 0; is_hermitian(job) && k < n; k++)
        d[2 * k].im = 0;
    const gs_view upper = gs_copy_of(job, mirror_op(job), l);
    gs_mix_rows(job, upper, send_blocks(job, d, partners, n, false));
    gs_guard(job, upper, GS_FINITE);
    guard_pivots(job, d, partners, n, of_a ? largest_updates(job, l, upper, sent_partners) : NULL);
    const int64_t *order = order_of(job, partners, part, n);
    if (of_a)
        gs_check_ldl(job, *of_a, l, upper, order);
    return (gs_ldl){gs_ldl_system(job, l, mirror_op(job), upper, send_blocks(job, d, partners, n, true)),
                    order, partners};
}

gs_ldl gs_ldl_from_factors(gs_job *job, gs_view factors, gs_part part) {
    const int64_t *partners = read_partners(job, part, factors.rows);
    const gs_view l = gs_copy_of(job, GS_OP_NONE, factors);
    if (part == GS_UPPER)
        gs_flip(job, l);
    return unpack(job, l, partners, part, NULL);
}

/* Returns the partners on the host. */
static const int64_t *factor_lower(gs_job *job, gs_view a, bool prefers_last) {
    const int64_t n = a.rows;
    const size_t mark = gs_scratch_mark(job);
    const gs_view partners = gs_scratch_list(job, n, sizeof(int64_t));
    const gs_view panels = gs_scratch_matrix(job, n, 2 * (int64_t)GS_LDL_COLUMNS);
    const gs_view l = gs_view_columns(panels, 0, GS_LDL_COLUMNS);
    const gs_view w = gs_view_columns(panels, GS_LDL_COLUMNS, panels.cols);
    for (int64_t first = 0; first < n; first += GS_LDL_PANEL) {
        const int64_t end = first + GS_LDL_PANEL;
        gs_fill(job, panels, gs_diagonals_of(GS_FULL, true), 0);
        gs_launch(job, GS_FACTOR_LDL_PANEL, 1, a,
                  &(gs_ldl_panel){gs_place_of(l), gs_place_of(w), partners.data, first, is_hermitian(job),
                                  prefers_last});
        if (end < n)
            gs_dev_gemm(job, gs_call_scalar(job->call, -1), GS_OP_NONE, gs_view_rows(l, end, n),
                        mirror_op(job), gs_view_rows(w, end, n), gs_call_scalar(job->call, 1),
                        gs_view_block(a, (gs_block){end, n, end, n}));
    }
    const int64_t *found = gs_fetch(job, partners);
    for (int64_t k = 0; found && k < n; k++)
        gs_require(job,
                   found[k] == GS_OPENS_PAIR ? k + 1 < n && found[k + 1] > k : found[k] >= k && found[k] < n,
                   GS_CHECK_FAILED);
    gs_scratch_rewind(job, mark);
    return found;
}

gs_ldl gs_dev_sytrf(gs_job *job, gs_view a, gs_part part) {
    gs_complete_symmetric(job, a, part, is_hermitian(job));
    gs_guard(job, a, GS_INPUT);
    const gs_sketch sketch = gs_sketch_of(job, a);
    if (part == GS_UPPER)
        gs_flip(job, a);
    const int64_t *partners = factor_lower(job, a, part == GS_UPPER);
    const gs_view l = gs_copy_of(job, GS_OP_NONE, a);
    if (part == GS_UPPER)
        gs_flip(job, a);
    return unpack(job, l, partners, part, &sketch);
}
