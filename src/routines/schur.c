/* A = Z T Z*, which cuSOLVER lacks. The first k eigenvectors span an invariant subspace for every k, so the Q
 * of their QR is a Z. */
#include "src/routines/check_spectra.h"
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/schur_sorting.h"

#include <math.h>

enum { A, VS, WR, WI };

static gs_geesx_args arguments_of(const gs_call *call) {
    const gs_gees_args *x = &call->args.gees;
    return gs_family_of(call->routine) == GS_GEESX ? call->args.geesx
                                                   : (gs_geesx_args){x->jobvs,
                                                                     x->sort,
                                                                     x->select,
                                                                     'N',
                                                                     x->n,
                                                                     x->a,
                                                                     x->lda,
                                                                     x->sdim,
                                                                     x->w,
                                                                     x->wi,
                                                                     x->vs,
                                                                     x->ldvs,
                                                                     .work = x->work,
                                                                     x->lwork,
                                                                     .liwork = 1,
                                                                     .bwork = x->bwork,
                                                                     x->info};
}

/* What condition numbers need depends on the selection, and LAPACK complains only once it knows that. */
static bool can_sort(const gs_call *call, const gs_geesx_args *x) {
    const int64_t half = x->n / 2;
    const double unknowns = (double)half * (double)(x->n - half);
    const bool is_real = !gs_call_is_complex(call);
    return call->helper && (x->sense == 'N' || (double)x->lwork >= is_real * (double)x->n + 2 * unknowns) &&
           (!is_real || gs_is_one_of(x->sense, "NE") || (double)x->liwork >= unknowns);
}

static gs_reason describe(gs_call *call) {
    const gs_geesx_args x = arguments_of(call);
    const bool is_real = !gs_call_is_complex(call);
    const int64_t vectors = x.jobvs == 'V' ? x.n : 0;
    gs_set_sizes(call, x.n, x.n, x.n);
    const bool valid = gs_is_one_of(x.jobvs, "NV") && gs_is_one_of(x.sort, "NS") &&
                       gs_is_one_of(x.sense, x.sort == 'S' ? "NEVB" : "N") &&
                       gs_add_square(call, x.a, x.lda, GS_FULL, GS_READ | GS_WRITE) &&
                       gs_call_add_array(call, x.vs, vectors, vectors, x.ldvs, GS_WRITE);
    gs_call_add_list(call, x.w, x.n, gs_call_element(call), GS_WRITE);
    if (is_real)
        gs_add_reals(call, x.wi, x.n);
    if (valid && is_real && x.liwork == -1)
        return GS_WORKSPACE_QUERY;
    const gs_reason reason = gs_workspace_verdict(call, valid && (!is_real || x.liwork >= 1 || x.lwork == -1),
                                                  (2 + is_real) * (double)x.n);
    return reason == GS_OK && x.sort == 'S' && !can_sort(call, &x) ? GS_UNSUPPORTED : reason;
}

static double flops(const gs_call *call) {
    const double n = gs_extent(call, GS_N);
    return n * n * (16 * n + 8 * (double)call->operand[VS].cols);
}

/* Whether all of line `k` is zero but its diagonal. */
static bool is_isolated(const gs_call *call, int64_t k, int64_t start, int64_t step) {
    for (int64_t i = 0; i < call->size[GS_N]; i++)
        if (i != k && gs_abs1(gs_get_complex(call, call->operand[A].data, start + i * step)) != 0)
            return false;
    return true;
}

/* LAPACK splits off such a line's value exactly, and has next to nothing to do for a triangle. */
static gs_reason prepare(gs_call *call) {
    const int64_t ld = call->operand[A].ld;
    for (int64_t k = 0; k < call->size[GS_N]; k++)
        if (is_isolated(call, k, k * ld, 1) || is_isolated(call, k, k, ld))
            return GS_UNSUPPORTED;
    return GS_OK;
}

static void project(gs_job *job, gs_view a, gs_view z, gs_view t) {
    const size_t mark = gs_scratch_mark(job);
    const gs_view image = gs_scratch_matrix(job, a.rows, a.cols);
    gs_dev_matmul(job, GS_OP_NONE, a, GS_OP_NONE, z, image);
    gs_dev_matmul(job, gs_adjoint(job), z, GS_OP_NONE, image, t);
    gs_scratch_rewind(job, mark);
}

/* The three diagonals of a real T on the host. `middle` is NULL if the job has ended. */
typedef struct {
    void *below, *above, *middle;
} band;

static band band_of(gs_job *job, gs_view t) {
    band b;
    b.below = gs_fetch_diagonal(job, gs_next_diagonal(t, GS_LOWER));
    b.above = gs_fetch_diagonal(job, gs_next_diagonal(t, GS_UPPER));
    b.middle = gs_fetch_diagonal(job, gs_diagonal_of(t));
    return b;
}

static bool opens_pair(const gs_call *call, const void *values, int64_t j) {
    return gs_get_real(call, values, call->size[GS_N] + j) > 0;
}

/* Turns each pair's two vectors so that its block of T gets equal elements on the diagonal. */
static void turn_pairs(gs_job *job, const void *values, gs_view z, gs_view t) {
    const gs_call *call = job->call;
    const band b = band_of(job, t);
    gs_block_row *rows = gs_host_scratch(job, (size_t)t.rows * sizeof *rows);
    for (int64_t j = 0; rows && j < t.rows; j++) {
        rows[j] = (gs_block_row){{1, 0}, .partner = j};
        if (!opens_pair(call, values, j))
            continue;
        const double gap = gs_get_real(call, b.middle, j) - gs_get_real(call, b.middle, j + 1);
        const double sum = gs_get_real(call, b.above, j) + gs_get_real(call, b.below, j);
        const double tangent = gap == 0 ? 0 : sum == 0 ? 1 : -gap / sum / (1 + gs_modulus(1, gap / sum));
        const double cosine = 1 / gs_modulus(1, tangent);
        rows[j] = (gs_block_row){{cosine, 0}, {tangent * cosine, 0}, j + 1};
        rows[j + 1] = (gs_block_row){{cosine, 0}, {-tangent * cosine, 0}, j};
        j++;
    }
    gs_copy(job, GS_OP_TRANSPOSE, z, t);
    gs_mix_rows(job, t, gs_send(job, rows, (size_t)t.rows * sizeof *rows));
    gs_copy(job, GS_OP_TRANSPOSE, t, z);
}

static void write_diagonal(gs_job *job, gs_view diagonal, const void *from) {
    gs_view sent = {NULL, 1, diagonal.cols, 1, diagonal.element, 0};
    sent.data = gs_send(job, from, (size_t)(sent.cols * sent.element));
    gs_copy(job, GS_OP_NONE, sent, diagonal);
}

/* Makes LAPACK's form exact, and reads the values off it. Rounding can leave a pair real. */
static void trim_real_form(gs_job *job, const void *values, gs_view t, gs_view imaginary_parts) {
    const gs_call *call = job->call;
    const band b = band_of(job, t);
    void *imaginary = gs_host_scratch(job, (size_t)(t.rows * t.element));
    for (int64_t j = 0; imaginary && j < t.rows; j++)
        gs_set_real(call, imaginary, j, 0);
    for (int64_t j = 0; imaginary && j + 1 < t.rows; j++) {
        const double above = gs_get_real(call, b.above, j);
        const double below = gs_get_real(call, b.below, j);
        if (!opens_pair(call, values, j) || !(above * below < 0)) {
            gs_set_real(call, b.below, j, 0);
            continue;
        }
        const double mean = (gs_get_real(call, b.middle, j) + gs_get_real(call, b.middle, j + 1)) / 2;
        for (int second = 0; second < 2; second++) {
            gs_set_real(call, b.middle, j + second, mean);
            gs_set_real(call, imaginary, j + second,
                        (second ? -1 : 1) * __builtin_sqrt(fabs(above)) * __builtin_sqrt(fabs(below)));
        }
    }
    write_diagonal(job, gs_diagonal_of(t), b.middle);
    write_diagonal(job, gs_next_diagonal(t, GS_LOWER), b.below);
    gs_job_write(job, imaginary_parts.data, imaginary, (size_t)(t.rows * t.element));
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_view a = tile->view[A];
    const int64_t n = a.rows;
    const bool is_real = !gs_call_is_complex(job->call);
    const gs_view z = tile->view[VS].cols > 0 ? tile->view[VS] : gs_scratch_matrix(job, n, n);
    gs_guard(job, a, GS_INPUT);
    const gs_sketch sketch = gs_trial_sketch(job, GS_OP_ADJOINT, a);
    const gs_view t = gs_copy_of(job, GS_OP_NONE, a);
    const void *values = gs_dev_geev(job, t, gs_scratch_matrix(job, is_real ? 2 * n : n, 1), z);
    gs_guard(job, z, GS_FINITE);
    gs_dev_orgqr(job, z, gs_dev_geqrf(job, z, gs_scratch_matrix(job, n, 1)).tau);
    project(job, a, z, t);
    if (is_real) {
        turn_pairs(job, values, z, t);
        project(job, a, z, t);
        trim_real_form(job, values, t, tile->view[WI]);
    }
    gs_fill(job, t, (gs_diagonals){INT64_MIN, is_real ? -2 : -1}, 0);
    gs_copy(job, GS_OP_TRANSPOSE, gs_diagonal_of(t), tile->view[WR]);
    gs_try_schur_form(job, sketch, z, t);
    gs_job_deliver(job, A, t, GS_FULL);
}

static gs_reason conclude(gs_call *call, gs_reason outcome) {
    const gs_geesx_args x = arguments_of(call);
    if (outcome == GS_OK && x.sort == 'S')
        gs_sort_schur_form(call, &x);
    else if (outcome == GS_OK)
        gs_set_integer(call, x.sdim, 0, 0);
    return GS_OK;
}

#define FAMILY                                                                            \
    {                                                                                     \
        .needs = GS_STAGE_SOLVER, .describe = describe, .flops = flops, .launch = launch, \
        .prepare = prepare, .conclude = conclude                                          \
    }
const gs_family gs_gees = FAMILY;
const gs_family gs_geesx = FAMILY;
