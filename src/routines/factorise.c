/* A large matrix's first part is factored while the rest is on its way up. That is done in a copy, so that
 * the guard and the check still see the whole matrix as it was given. */
#include "src/routines/factorise.h"

#include "src/routines/check.h"
#include "src/routines/cholesky_qr.h"
#include "src/routines/lapack.h"

/* A column of LU or QR takes cuSOLVER about as long as this many bytes take to travel. A wider panel would
 * not be done when the rest arrives, and a narrower one hides less than its update costs. */
enum { BYTES_PER_COLUMN = 1 << 18, LEAST_PANEL = 256, PANEL_ALIGNMENT = 128, MOST_PANEL_SHARE = 4 };
/* Cholesky is so much quicker that only a matrix of this order gains. Its head is a quarter of the triangle:
 * a solve for the rows below would take so many launches that the upload would stall. */
enum { LEAST_CHOLESKY_ORDER = 6144 };

typedef struct gs_head {
    gs_view factors;
    gs_view list; /* pivots, or tau */
    const int *info;
} gs_head;

gs_block gs_head_panel(const gs_call *call) {
    const gs_operand *a = &call->operand[0];
    const int64_t hidden = a->rows * a->cols * a->element / BYTES_PER_COLUMN;
    const int64_t width =
        gs_min(gs_min(a->rows, a->cols) / MOST_PANEL_SHARE, hidden) / PANEL_ALIGNMENT * PANEL_ALIGNMENT;
    const bool suits_ormqr = gs_device_ld(a->rows, a->element) * a->cols <= INT32_MAX;
    return (gs_block){0, a->rows, 0, width >= LEAST_PANEL && suits_ormqr ? width : 0};
}

gs_block gs_head_corner(const gs_call *call) {
    const int64_t n = call->operand[0].rows;
    const int64_t order = n >= LEAST_CHOLESKY_ORDER ? n / 2 / PANEL_ALIGNMENT * PANEL_ALIGNMENT : 0;
    return (gs_block){0, order, 0, order};
}

static void keep(gs_job *job, gs_head head) {
    gs_head *kept = gs_host_scratch(job, sizeof *kept);
    if (kept)
        *kept = head;
    job->head = kept;
}

void gs_begin_getrf(gs_job *job, gs_view head) {
    const gs_view factors = gs_copy_of(job, GS_OP_NONE, head);
    const gs_view pivots = gs_scratch_list(job, head.cols, sizeof(int64_t));
    keep(job, (gs_head){factors, pivots, gs_queue_getrf(job, factors, pivots.data)});
}

void gs_begin_potrf(gs_job *job, gs_view head) {
    const gs_view l =
        gs_copy_of(job, job->call->operand[0].part == GS_UPPER ? gs_adjoint(job) : GS_OP_NONE, head);
    gs_make_diagonal_real(job, l, (gs_block){0, l.rows, 0, l.cols});
    keep(job, (gs_head){l, .info = gs_queue_potrf(job, l)});
}

void gs_begin_geqrf(gs_job *job, gs_view head) {
    const gs_view factors = gs_copy_of(job, GS_OP_NONE, head);
    const gs_view tau = gs_scratch_matrix(job, head.cols, 1);
    keep(job, (gs_head){factors, tau, gs_queue_geqrf(job, factors, tau)});
}

/* Puts the head's factors in their place, and returns how many columns they have: 0 without a head. */
static int64_t take_head(gs_job *job, gs_view a, gs_reason if_info_is_set) {
    const gs_head *head = job->head;
    if (!head || !gs_require(job, gs_info_is_zero(job, head->info), if_info_is_set))
        return 0;
    gs_copy(job, GS_OP_NONE, head->factors,
            gs_view_block(a, (gs_block){0, head->factors.rows, 0, head->factors.cols}));
    return head->factors.cols;
}

static gs_view trailing(gs_view a, int64_t done) {
    return gs_view_block(a, (gs_block){done, a.rows, done, a.cols});
}

/* The columns pass through the head's copy, which has been taken. */
static void interchange_rows(gs_job *job, gs_view a, const int64_t *pivots, int64_t count) {
    const gs_view room = gs_view_rows(job->head->factors, 0, a.rows);
    const int64_t *order = gs_send_order(job, pivots, count, a.rows, false);
    for (int64_t left = 0; left < a.cols; left += room.cols) {
        const gs_view some = gs_view_columns(a, left, gs_min(left + room.cols, a.cols));
        gs_gather(job, gs_view_columns(room, 0, some.cols), some, order, true);
        gs_copy(job, GS_OP_NONE, gs_view_columns(room, 0, some.cols), some);
    }
}

static void eliminate(gs_job *job, gs_view a, const int64_t *pivots, int64_t done) {
    const gs_view u = gs_view_block(a, (gs_block){0, done, done, a.cols});
    interchange_rows(job, gs_view_columns(a, done, a.cols), pivots, done);
    gs_dev_trtrs(
        job, (gs_triangle){gs_view_block(a, (gs_block){0, done, 0, done}), GS_LOWER, .unit_diagonal = true},
        u);
    gs_dev_gemm(job, gs_call_scalar(job->call, -1), GS_OP_NONE,
                gs_view_block(a, (gs_block){done, a.rows, 0, done}), GS_OP_NONE, u,
                gs_call_scalar(job->call, 1), trailing(a, done));
}

static const int64_t *getrf(gs_job *job, gs_view a) {
    const int64_t steps = gs_min(a.rows, a.cols);
    int64_t *pivots = gs_host_scratch(job, (size_t)steps * sizeof *pivots);
    const int64_t done = take_head(job, a, GS_SINGULAR);
    if (done > 0 && gs_job_read(job, pivots, job->head->list.data, (size_t)done * sizeof *pivots))
        eliminate(job, a, pivots, done);
    const size_t mark = gs_scratch_mark(job);
    const size_t bytes = (size_t)(steps - done) * sizeof *pivots;
    int64_t *found = gs_scratch(job, bytes);
    if (!gs_require(job, gs_info_is_zero(job, gs_queue_getrf(job, trailing(a, done), found)), GS_SINGULAR) ||
        !gs_job_read(job, pivots + done, found, bytes))
        return NULL;
    gs_scratch_rewind(job, mark);
    if (done > 0)
        interchange_rows(job, gs_view_block(a, (gs_block){done, a.rows, 0, done}), pivots + done,
                         steps - done);
    for (int64_t i = done; i < steps; i++)
        pivots[i] += done;
    return pivots;
}

const int64_t *gs_dev_getrf(gs_job *job, gs_view a) {
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch sketch = gs_sketch_of(job, a);
    const int64_t *pivots = getrf(job, a);
    if (gs_guard(job, a, GS_PIVOTS) && !gs_is_empty(sketch))
        gs_check_lu(job, sketch, a, gs_send_order(job, pivots, gs_min(a.rows, a.cols), a.rows, false));
    gs_scratch_rewind(job, mark);
    return job->status == GS_OK ? pivots : NULL;
}

static void potrf(gs_job *job, gs_view a) {
    const size_t mark = gs_scratch_mark(job);
    const int64_t done = take_head(job, a, GS_SINGULAR);
    const gs_view rest = trailing(a, done);
    const gs_view below = gs_view_block(a, (gs_block){done, a.rows, 0, done});
    if (done > 0) {
        gs_dev_trtrs(job, (gs_triangle){job->head->factors, GS_LOWER, gs_adjoint(job), GS_RIGHT, false},
                     below);
        gs_dev_herk(job, -1, GS_OP_NONE, below, 1, rest, GS_LOWER);
    }
    gs_require(job, gs_info_is_zero(job, gs_queue_potrf(job, rest)), GS_SINGULAR);
    gs_scratch_rewind(job, mark);
}

void gs_dev_potrf(gs_job *job, gs_view a, gs_part stored) {
    gs_complete_hermitian(job, a, stored);
    gs_guard(job, a, GS_INPUT);
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch sketch = gs_sketch_of(job, a);
    potrf(job, a);
    gs_complete_hermitian(job, a, GS_LOWER);
    gs_guard_part(job, a, gs_diagonals_of(GS_UPPER, true), GS_ROOT_PIVOTS);
    gs_check_cholesky(job, sketch, a);
    gs_scratch_rewind(job, mark);
}

static void reflect_rest(gs_job *job, gs_view a, gs_view tau, int64_t width) {
    if (width > 0 && width < a.cols)
        gs_dev_ormqr_unchecked(job,
                               (gs_householder){gs_view_columns(a, 0, width), gs_view_rows(tau, 0, width)},
                               GS_LEFT, true, gs_view_columns(a, width, a.cols));
}

/* cuSOLVER takes over from the first panel that does not suit Cholesky QR. */
static void geqrf(gs_job *job, gs_view a, gs_view tau) {
    const size_t mark = gs_scratch_mark(job);
    int64_t width = take_head(job, a, GS_GPU_ERROR);
    if (width > 0)
        gs_copy(job, GS_OP_NONE, job->head->list, gs_view_rows(tau, 0, width));
    do {
        reflect_rest(job, a, tau, width);
        a = trailing(a, width);
        tau = gs_view_rows(tau, width, tau.rows);
        width = gs_cholesky_qr_width(job, a);
    } while (width > 0 && gs_dev_cholesky_qr(job, gs_view_columns(a, 0, width), gs_view_rows(tau, 0, width)));
    if (tau.rows > 0)
        gs_require(job, gs_info_is_zero(job, gs_queue_geqrf(job, a, tau)), GS_GPU_ERROR);
    gs_scratch_rewind(job, mark);
}

gs_householder gs_dev_geqrf(gs_job *job, gs_view a, gs_view tau) {
    const gs_householder q = {gs_view_columns(a, 0, tau.rows), tau};
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch sketch = gs_sketch_of(job, a);
    geqrf(job, a, tau);
    gs_guard(job, a, GS_REFLECTED);
    gs_check_qr(job, sketch, a, q);
    gs_scratch_rewind(job, mark);
    return q;
}
