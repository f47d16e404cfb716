/* B = alpha op(A) B and B = alpha inverse(op(A)) B, or the same from the right, for a triangular A. A tile's
 * sum may reach outside its span of B, to blocks that earlier tiles have left beside it. */
#include "src/exec/scratch.h"
#include "src/host/sweep.h"
#include "src/routines/product.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

/* Room for a product holds this share of B's lines, rounded up, which is at least a usual tile's. */
enum { ROOM_SHARE = 16, ROOM_ALIGNMENT = 512 };

/* Each element of a long diagonal is on a page of its own, so threads share it, in runs of this many. */
enum { DIAGONAL_RUN = 256, LEAST_RUNS_TO_SHARE = 8 };

static gs_reason describe(gs_call *call) {
    const gs_trmm_args *x = &call->args.trmm;
    bool left = x->side == GS_LEFT;
    call->size[GS_M] = x->m;
    call->size[GS_N] = x->n;
    call->size[GS_K] = call->size[GS_SPAN] = left ? x->m : x->n;
    call->side = x->side;
    call->op[0] = x->transa;
    call->unit_diagonal = x->diag == GS_UNIT;
    gs_reason reason = gs_call_set_scalars(call, x->alpha, (gs_scalar){.d = {0}});
    bool valid =
        x->side != GS_SIDE_INVALID && x->uplo != GS_PART_INVALID && x->diag != GS_DIAGONAL_INVALID &&
        gs_call_add_matrix(call, x->a, x->lda, x->transa, left ? GS_M : GS_K, left ? GS_K : GS_N, GS_READ) &&
        gs_call_add_matrix(call, x->b, x->ldb, GS_OP_NONE, left ? GS_SPAN : GS_M, left ? GS_N : GS_SPAN,
                           GS_READ | GS_WRITE);
    call->operand[0].part = x->uplo;
    return valid ? reason : GS_INVALID;
}

static void transpose(gs_call *call) {
    gs_trmm_args *x = &call->args.trmm;
    x->side = gs_other_side(x->side);
    x->uplo = gs_other_part(x->uplo);
    GS_SWAP(x->m, x->n);
}

static double flops(const gs_call *call) {
    return gs_product_flops(call) / 2;
}

typedef struct {
    const gs_call *call;
    atomic_bool *is_extreme;
} diagonal_scan;

static void scan_diagonal(const void *context, int64_t run) {
    const diagonal_scan *scan = context;
    const gs_call *call = scan->call;
    const gs_operand *a = &call->operand[0];
    const bool wide = gs_is_double(gs_call_precision(call));
    const bool is_complex = gs_call_is_complex(call);
    const double limit = is_complex ? (wide ? 0x1p-500 : 0x1p-60)
                         : wide     ? DBL_MIN
                                    : FLT_MIN; /* complex division squares it */
    for (int64_t j = run * DIAGONAL_RUN; j < gs_min(a->cols, (run + 1) * DIAGONAL_RUN); j++) {
        const char *element = a->data + j * (a->ld + 1) * a->element;
        double size =
            fabs(gs_get_real(call, element, 0)) + (is_complex ? fabs(gs_get_real(call, element, 1)) : 0);
        if (!(size >= limit && size <= 1 / limit))
            *scan->is_extreme = true;
    }
}

/* Libraries divide by the diagonal in different ways, which shows only at the ends of the range. */
static gs_reason check_diagonal(gs_call *call) {
    atomic_bool is_extreme = false;
    const diagonal_scan scan = {call, &is_extreme};
    const int64_t runs = call->unit_diagonal ? 0 : gs_divide_up(call->operand[0].cols, DIAGONAL_RUN);
    if (runs >= LEAST_RUNS_TO_SHARE)
        gs_sweep(call->threads, scan_diagonal, &scan, runs);
    else
        for (int64_t run = 0; run < runs; run++)
            scan_diagonal(&scan, run);
    return is_extreme ? GS_SPECIAL_VALUES : GS_OK;
}

/* A tile's sum runs over the triangle on the diagonal, over a rectangle beside that, or over both. */
typedef struct {
    const gs_tile *tile;
    int64_t from, to;         /* of the result, along A */
    int64_t sum_from, sum_to; /* the rectangle's share of K */
    bool has_triangle;
} tile_parts;

static tile_parts parts_of(const gs_call *call, const gs_tile *tile) {
    gs_axis along = gs_triangle_axis(call);
    tile_parts parts = {tile, tile->from[along], tile->to[along], tile->from[GS_K], tile->to[GS_K], false};
    parts.has_triangle = parts.sum_from <= parts.from && parts.to <= parts.sum_to;
    if (parts.has_triangle && parts.sum_from == parts.from)
        parts.sum_from = parts.to;
    else if (parts.has_triangle)
        parts.sum_to = parts.from;
    return parts;
}

static gs_view block_of_a(const gs_call *call, const gs_tile *tile, int64_t from, int64_t to) {
    return (call->operand[0].row_axis == GS_K ? gs_view_rows : gs_view_columns)(
        tile->view[0], from - tile->from[GS_K], to - tile->from[GS_K]);
}

static gs_view block_of_b(const gs_call *call, const gs_tile *tile, int64_t from, int64_t to) {
    return (call->side == GS_LEFT ? gs_view_rows : gs_view_columns)(tile->view[1], from - tile->from[GS_SPAN],
                                                                    to - tile->from[GS_SPAN]);
}

static gs_triangle triangle_of(const gs_call *call, const tile_parts *parts) {
    return (gs_triangle){block_of_a(call, parts->tile, parts->from, parts->to), call->operand[0].part,
                         call->op[0], call->side, call->unit_diagonal};
}

/* Tells whether there is a rectangle. */
static bool add_rectangle(gs_job *job, const tile_parts *parts, gs_scalar alpha, gs_scalar beta) {
    const gs_call *call = job->call;
    if (parts->sum_from == parts->sum_to)
        return false;
    gs_view a = block_of_a(call, parts->tile, parts->sum_from, parts->sum_to);
    gs_view b = block_of_b(call, parts->tile, parts->sum_from, parts->sum_to);
    gs_view result = block_of_b(call, parts->tile, parts->from, parts->to);
    if (call->side == GS_LEFT)
        gs_dev_gemm(job, alpha, call->op[0], a, GS_OP_NONE, b, beta, result);
    else
        gs_dev_gemm(job, alpha, GS_OP_NONE, b, call->op[0], a, beta, result);
    return true;
}

static gs_view lines_of(const gs_call *call, gs_view view, int64_t from, int64_t to) {
    return (call->side == GS_LEFT ? gs_view_columns : gs_view_rows)(view, from, to);
}

static int64_t count_lines(const gs_call *call, gs_view view) {
    return call->side == GS_LEFT ? view.cols : view.rows;
}

/* One for each stream. Empty in a job in blocks, which leaves no memory over.
 */
static const gs_view *take_room(gs_job *job) {
    const gs_call *call = job->call;
    const int64_t across = call->size[gs_panel_axis(call)];
    const int64_t lines = gs_min(across, gs_round_up(gs_divide_up(across, ROOM_SHARE), ROOM_ALIGNMENT));
    gs_view *room = gs_host_scratch(job, GS_STREAMS * sizeof *room);
    for (int i = 0; room && i < GS_STREAMS; i++)
        room[i] = job->blocking.tiles > 0 ? (gs_view){0}
                  : call->side == GS_LEFT ? gs_spare_matrix(job, call->size[GS_K], lines)
                                          : gs_spare_matrix(job, lines, call->size[GS_K]);
    return room;
}

/* In place, cuBLAS's trmm takes a hundred launches for what is otherwise one, and four times as long. */
static void multiply_by_triangle(gs_job *job, gs_triangle triangle, gs_view b) {
    const gs_call *call = job->call;
    const gs_view *rooms = job->notes = job->notes ? job->notes : take_room(job);
    if (!rooms || !rooms[job->stream].data) {
        gs_dev_trmm(job, call->alpha, triangle, b, b);
        return;
    }
    const gs_view room = rooms[job->stream];
    for (int64_t from = 0; from < count_lines(call, b); from += count_lines(call, room)) {
        const int64_t to = gs_min(from + count_lines(call, room), count_lines(call, b));
        const gs_view product = lines_of(call, room, 0, to - from);
        gs_dev_trmm(job, call->alpha, triangle, lines_of(call, b, from, to), product);
        gs_copy(job, GS_OP_NONE, product, lines_of(call, b, from, to));
    }
}

static void multiply(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    tile_parts parts = parts_of(call, tile);
    if (parts.has_triangle)
        multiply_by_triangle(job, triangle_of(call, &parts), block_of_b(call, tile, parts.from, parts.to));
    add_rectangle(job, &parts, call->alpha, gs_call_scalar(call, 1));
}

static void solve(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    tile_parts parts = parts_of(call, tile);
    gs_scalar scale = tile->opens ? call->alpha : gs_call_scalar(call, 1);
    if (add_rectangle(job, &parts, gs_call_scalar(call, -1), scale))
        scale = gs_call_scalar(call, 1);
    if (parts.has_triangle)
        gs_dev_trsm(job, scale, triangle_of(call, &parts), block_of_b(call, tile, parts.from, parts.to));
}

const gs_family gs_trmm = {.needs = GS_STAGE_BLAS,
                           .split = GS_BACKWARD_PANELS,
                           .describe = describe,
                           .transpose = transpose,
                           .flops = flops,
                           .launch = multiply};
const gs_family gs_trsm = {.needs = GS_STAGE_BLAS,
                           .split = GS_FORWARD_PANELS,
                           .describe = describe,
                           .transpose = transpose,
                           .flops = flops,
                           .launch = solve,
                           .prepare = check_diagonal};
