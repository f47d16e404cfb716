/* Eigenvalues and eigenvectors of a general matrix. cuSOLVER has only the right ones. */
#include "src/routines/balance.h"
#include "src/routines/check_spectra.h"
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"

#include <stdlib.h>
#include <string.h>

enum { A, VR, VL, WR, WI };

static bool is_expert(const gs_call *call) {
    return gs_family_of(call->routine) == GS_GEEVX;
}

/* A real routine has the real parts of its eigenvalues in `w`. */
static gs_reason describe(gs_call *call, const gs_geev_args *x) {
    const bool expert = is_expert(call);
    const int64_t n = x->n;
    const int64_t left = x->jobvl == 'V' ? n : 0;
    const int64_t right = x->jobvr == 'V' ? n : 0;
    const bool has_vectors = left > 0 || right > 0;
    gs_set_sizes(call, n, n, n);
    /* With vectors, geevx promises the Schur form in A. */
    bool valid =
        gs_is_one_of(x->jobvl, "NV") && gs_is_one_of(x->jobvr, "NV") &&
        gs_add_square(call, x->a, x->lda, GS_FULL, GS_READ | (expert && has_vectors ? GS_WRITE : GS_SPEND)) &&
        gs_call_add_array(call, x->vr, right, right, x->ldvr, GS_WRITE) &&
        gs_call_add_array(call, x->vl, left, left, x->ldvl, GS_WRITE);
    gs_call_add_list(call, x->w, n, gs_call_element(call), GS_WRITE);
    if (!gs_call_is_complex(call))
        gs_add_reals(call, x->wi, n);
    return gs_workspace_verdict(call, valid,
                                (gs_call_is_complex(call) ? 2 : 3 - expert + has_vectors) * (double)n);
}

static gs_reason describe_geev(gs_call *call) {
    return describe(call, &call->args.geev);
}

static gs_reason describe_geevx(gs_call *call) {
    const gs_geevx_args *x = &call->args.geevx;
    const gs_reason described =
        describe(call, &(gs_geev_args){x->jobvl, x->jobvr, x->n, x->a, x->lda, x->w, x->wi, x->vl, x->ldvl,
                                       x->vr, .ldvr = x->ldvr});
    if (!gs_is_one_of(x->balanc, "NPSB") || !gs_is_one_of(x->sense, "NEVB"))
        return GS_INVALID;
    return described == GS_OK && x->sense != 'N' ? GS_UNSUPPORTED : described;
}

static double flops(const gs_call *call) {
    const double n = gs_extent(call, GS_N);
    return n * n * (12 * n + 14 * (double)gs_max(call->operand[VR].cols, call->operand[VL].cols));
}

/* The GPU gets a balanced copy in place of A, which the CPU library may yet need. */
static gs_reason prepare(gs_call *call) {
    gs_balanced *balanced = NULL;
    gs_reason reason = gs_balance(call, (char)(is_expert(call) ? call->args.geevx.balanc : 'B'), &balanced);
    call->lapack.prepared = balanced;
    if (balanced) {
        call->operand[A].data = balanced->matrix;
        call->operand[A].ld = call->size[GS_N];
    }
    return reason;
}

/* cuSOLVER leaves the Schur form in A without saying so, which the eigenvalues on its diagonal confirm. */
static void trim_schur_form(gs_job *job, gs_view a, const void *values) {
    const void *diagonal = gs_fetch_diagonal(job, gs_diagonal_of(a));
    for (int64_t i = 0; diagonal && i < a.rows * (gs_call_is_complex(job->call) ? 2 : 1); i++)
        gs_require(job, gs_get_real(job->call, diagonal, i) == gs_get_real(job->call, values, i),
                   GS_CHECK_FAILED);
    gs_fill(job, a, (gs_diagonals){INT64_MIN, gs_call_is_complex(job->call) ? -1 : -2}, 0);
}

/* They are the adjoint of the right ones' inverse, if that is well enough conditioned. By QR, their residuals
 * are a tenth of those by LU. */
static void find_left_vectors(gs_job *job, gs_view right, gs_view left) {
    const gs_view factors = gs_copy_of(job, GS_OP_NONE, right);
    const gs_householder q = gs_dev_geqrf(job, factors, gs_scratch_matrix(job, right.rows, 1));
    gs_set_identity(job, left);
    gs_dev_trtrs(job, (gs_triangle){factors, GS_UPPER, gs_adjoint(job), GS_LEFT, false}, left);
    gs_guard(job, left, GS_FINITE);
    gs_dev_ormqr(job, q, GS_LEFT, false, left);
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    const int64_t n = call->size[GS_N];
    const gs_view a = tile->view[A];
    const gs_view left = tile->view[VL];
    const gs_view right = left.cols > tile->view[VR].cols ? gs_scratch_matrix(job, n, n) : tile->view[VR];
    const gs_view w = gs_scratch_matrix(job, gs_call_is_complex(call) ? n : 2 * n, 1);
    gs_guard(job, a, GS_FINITE);
    const gs_general_sketch sketch = gs_general_sketch_of(job, a, right.cols > 0);
    const gs_sketch of_adjoint = left.cols > 0 ? gs_trial_sketch(job, GS_OP_NONE, a) : (gs_sketch){0};
    const void *values = gs_dev_geev(job, a, w, right);
    if (!values)
        return;
    gs_job_deliver(job, WR, gs_view_rows(w, 0, n), GS_FULL);
    if (!gs_call_is_complex(call))
        gs_job_deliver(job, WI, gs_view_rows(w, n, 2 * n), GS_FULL);
    const gs_view schur = call->operand[A].access & GS_WRITE ? a : (gs_view){0};
    if (schur.cols > 0)
        trim_schur_form(job, schur, values);
    gs_check_general_eigen(job, sketch, values, right, schur);
    if (left.cols > 0) {
        find_left_vectors(job, right, left);
        gs_try_left_vectors(job, of_adjoint, values, left);
    }
}

static void finish(const gs_job *job) {
    const gs_call *call = job->call;
    gs_unbalance(call, call->lapack.prepared, GS_RIGHT, &call->operand[VR], call->operand[WI].data);
    gs_unbalance(call, call->lapack.prepared, GS_LEFT, &call->operand[VL], call->operand[WI].data);
}

static gs_reason conclude(gs_call *call, gs_reason outcome) {
    gs_balanced *balanced = call->lapack.prepared;
    if (!balanced)
        return GS_OK;
    const gs_operand *a = &call->operand[A];
    const int64_t n = call->size[GS_N];
    call->operand[A] = balanced->original;
    if (outcome == GS_OK && is_expert(call)) {
        const gs_geevx_args *x = &call->args.geevx;
        gs_set_integer(call, x->ilo, 0, balanced->low);
        gs_set_integer(call, x->ihi, 0, balanced->high);
        gs_set_real(call, x->abnrm, 0, balanced->norm);
        memcpy(x->scale, balanced->scale, (size_t)n * gs_real_size(gs_call_precision(call)));
        for (int64_t j = 0; (a->access & GS_WRITE) && j < n; j++)
            memcpy(a->data + j * a->ld * a->element, balanced->matrix + j * n * a->element,
                   (size_t)(n * a->element));
    }
    free(balanced);
    return GS_OK;
}

#define FAMILY(description)                                                                    \
    {                                                                                          \
        .needs = GS_STAGE_SOLVER, .describe = (description), .flops = flops, .launch = launch, \
        .finish = finish, .prepare = prepare, .conclude = conclude                             \
    }
const gs_family gs_geev = FAMILY(describe_geev);
const gs_family gs_geevx = FAMILY(describe_geevx);
