/* Dividing a panel by the Cholesky factor of its Gram matrix makes its columns nearly orthonormal, and doing
 * so again makes them so to rounding. The LU factors of that Q then give its reflectors, as in LAPACK's
 * orhr_col.
 */
#include "src/routines/cholesky_qr.h"

#include "src/runtime/log.h"

#include <math.h>

enum {
    MOST_WIDTH = 512, /* a wider panel needs fewer steps, but more arithmetic and a better condition */
    LEAST_WIDTH = 128,
    LEAST_ROWS = 1536,
    ALIGNMENT = GS_SIGNED_PANEL,
};

/* It takes over three times the arithmetic, which a GPU with slow FP64 cannot spare. */
static const double LEAST_FLOPS = 8e12;

int64_t gs_cholesky_qr_width(const gs_job *job, gs_view a) {
    const bool is_fast =
        job->queue->device->rates.flops[gs_is_double(gs_call_precision(job->call))] >= LEAST_FLOPS;
    if (!is_fast || a.rows < LEAST_ROWS || a.cols < LEAST_WIDTH || a.ld * a.cols > INT32_MAX) /* for ormqr */
        return 0;
    return gs_min(a.cols, gs_round_up(gs_divide_up(a.cols, gs_divide_up(a.cols, MOST_WIDTH)), ALIGNMENT));
}

/* By Gershgorin's discs, its eigenvalues are then within a half of 1. */
static bool is_near_identity(gs_job *job, gs_view gram) {
    const gs_column_sizes *column = gs_column_sizes_of(job, gram, gs_diagonals_of(GS_FULL, true));
    bool is_near = column != NULL;
    for (int64_t j = 0; is_near && j < gram.cols; j++)
        is_near = fabs(column[j].diagonal - 1) + column[j].sum - column[j].diagonal <= 0.5;
    return is_near;
}

/* `gram` becomes its Cholesky factor L, and `q` is divided by L*. Returns where potrf's info will be. */
static const int *divide_by_root(gs_job *job, gs_view q, gs_view gram) {
    gs_make_diagonal_real(job, gram, (gs_block){0, gram.rows, 0, gram.cols});
    const int *info = gs_queue_potrf(job, gram);
    gs_dev_trtrs(job, (gs_triangle){gram, GS_LOWER, gs_adjoint(job), GS_RIGHT, false}, q);
    return info;
}

/* `q` loses R, whose adjoint is left in `l`. `first` is room for the first factor. */
static bool orthonormalise(gs_job *job, gs_view q, gs_view l, gs_view first) {
    gs_dev_matmul(job, gs_adjoint(job), q, GS_OP_NONE, q, first);
    const int *info = divide_by_root(job, q, first);
    gs_dev_matmul(job, gs_adjoint(job), q, GS_OP_NONE, q, l);
    if (!is_near_identity(job, l) || !gs_info_is_zero(job, info))
        return false;
    divide_by_root(job, q, l);
    gs_fill(job, l, gs_diagonals_of(GS_UPPER, false), 0);
    gs_dev_trmm(job, gs_call_scalar(job->call, 1), (gs_triangle){first, GS_LOWER, .side = GS_LEFT}, l, l);
    return true;
}

static void factor_with_signs(gs_job *job, gs_view q) {
    const int64_t n = q.cols;
    for (int64_t first = 0; first < n; first += GS_SIGNED_PANEL) {
        const int64_t next = first + GS_SIGNED_PANEL;
        gs_launch(job, GS_FACTOR_SIGNED_PANEL, 1, gs_view_block(q, (gs_block){first, n, first, n}), NULL);
        if (next < n)
            gs_dev_gemm(job, gs_call_scalar(job->call, -1), GS_OP_NONE,
                        gs_view_block(q, (gs_block){next, n, first, next}), GS_OP_NONE,
                        gs_view_block(q, (gs_block){first, next, next, n}), gs_call_scalar(job->call, 1),
                        gs_view_block(q, (gs_block){next, n, next, n}));
    }
    gs_dev_trtrs(job, (gs_triangle){gs_view_rows(q, 0, n), GS_UPPER, .side = GS_RIGHT},
                 gs_view_rows(q, n, q.rows));
}

/* Makes tau of the pivots, and tells the signs. A pivot of size 2 shows a column that may have been zero
 * below the diagonal, which LAPACK leaves alone where this would reflect it. */
static bool take_signs(const gs_call *call, void *pivots, void *signs, int64_t count) {
    const int parts = gs_call_is_complex(call) ? 2 : 1;
    bool is_reflected = true;
    for (int64_t j = 0; j < count; j++) {
        const double sign = gs_get_real(call, pivots, j * parts) < 0 ? 1 : -1;
        gs_set_real(call, signs, j, sign);
        for (int64_t at = j * parts; at < (j + 1) * parts; at++)
            gs_set_real(call, pivots, at, -sign * gs_get_real(call, pivots, at));
        is_reflected &= gs_get_real(call, pivots, j * parts) < 2 - __builtin_sqrt(gs_call_epsilon(call));
    }
    return is_reflected;
}

/* `room` is as wide as the panel, and has two squares above a copy of it. */
static bool factor(gs_job *job, gs_view panel, gs_view tau, gs_view room) {
    const size_t bytes = (size_t)(tau.rows * tau.element);
    const gs_view l = gs_view_rows(room, 0, panel.cols);
    const gs_view spare = gs_view_rows(room, MOST_WIDTH, MOST_WIDTH + panel.cols);
    const gs_view q = gs_view_rows(room, 2L * MOST_WIDTH, room.rows);
    void *signs = gs_host_scratch(job, bytes);
    gs_copy(job, GS_OP_NONE, panel, q);
    if (!orthonormalise(job, q, l, spare))
        return false;
    factor_with_signs(job, q);
    void *pivots = gs_fetch_diagonal(job, gs_diagonal_of(q));
    if (!pivots || !take_signs(job->call, pivots, signs, q.cols))
        return false;
    gs_job_write(job, tau.data, pivots, bytes);
    gs_copy(job, GS_OP_NONE, q, panel);
    gs_dev_dgmm(job, GS_RIGHT, signs, l, l);
    gs_set_upper_triangle(job, gs_view_rows(panel, 0, q.cols), l);
    return true;
}

bool gs_dev_cholesky_qr(gs_job *job, gs_view panel, gs_view tau) {
    const size_t mark = gs_scratch_mark(job);
    const gs_view room = gs_spare_matrix(job, 2L * MOST_WIDTH + panel.rows, panel.cols);
    const bool is_done = room.data && factor(job, panel, tau, room);
    gs_scratch_rewind(job, mark);
    gs_log(GS_LOG_INFO, "a panel of %ld by %ld %s Cholesky QR", panel.rows, panel.cols,
           is_done ? "took" : "does not suit");
    return is_done;
}
