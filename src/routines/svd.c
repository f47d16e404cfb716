/* A = U diag(S) V*, from the polar decomposition A = X H and the eigenvectors V of H: then U = X V. A matrix
 * that is not square is first reduced by QR, so one method serves every shape, job and spectrum. */
#include "src/routines/svd.h"

#include "src/routines/check_spectra.h"
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/polar.h"

#include <math.h>

enum { A, S, U, VT };

/* A part of a matrix below this many epsilons of the rest would have singular values with two digits at best.
 */
static const double STEEP_GRADE = 256;

/* Rounding in H can leave a zero at 16 epsilons of the largest value, which NumPy's pinv would invert. So
 * those that the iteration has found to be noise are lowered to this many. */
static const double NULL_VALUE = 0.125;

/* gesdd's arguments are gesvd's, with one job for both sides. */
static gs_gesvd_args arguments_of(const gs_call *call) {
    if (gs_family_of(call->routine) == GS_GESVD)
        return call->args.gesvd;
    const gs_gesdd_args *x = &call->args.gesdd;
    const char *jobs = x->jobz != 'O' ? (char[]){x->jobz, x->jobz} : x->m >= x->n ? "OS" : "SO";
    return (gs_gesvd_args){jobs[0], jobs[1], x->m,   x->n,  x->a,           x->lda,
                           x->s,    x->u,    x->ldu, x->vt, .ldvt = x->ldvt};
}

static gs_reason describe(gs_call *call, double least_work) {
    const gs_gesvd_args x = arguments_of(call);
    const int64_t shorter = gs_min(x.m, x.n);
    const bool has_u = gs_is_one_of(x.jobu, "AS");
    const bool has_vt = gs_is_one_of(x.jobvt, "AS");
    const int access = GS_READ | (x.jobu == 'O' || x.jobvt == 'O' ? GS_WRITE : GS_SPEND);
    gs_set_sizes(call, x.m, x.n, shorter);
    bool valid = gs_is_one_of(x.jobu, "ASON") && gs_is_one_of(x.jobvt, "ASON") &&
                 !(x.jobu == 'O' && x.jobvt == 'O') && gs_call_add_array(call, x.a, x.m, x.n, x.lda, access);
    gs_add_reals(call, x.s, shorter);
    valid =
        valid &&
        gs_call_add_array(call, x.u, has_u * x.m, has_u * (x.jobu == 'A' ? x.m : shorter), x.ldu, GS_WRITE) &&
        gs_call_add_array(call, x.vt, has_vt * (x.jobvt == 'A' ? x.n : shorter), has_vt * x.n, x.ldvt,
                          GS_WRITE);
    return gs_workspace_verdict(call, valid, least_work);
}

static gs_reason describe_gesvd(gs_call *call) {
    const gs_gesvd_args *x = &call->args.gesvd;
    const double shorter = (double)gs_min(x->m, x->n);
    const double longer = (double)gs_max(x->m, x->n);
    return describe(call, gs_call_is_complex(call) ? 2 * shorter + longer
                                                   : 3 * shorter + gs_larger(longer, 2 * shorter));
}

static gs_reason describe_gesdd(gs_call *call) {
    const gs_gesdd_args *x = &call->args.gesdd;
    const char jobz = x->jobz;
    const double k = (double)gs_min(x->m, x->n);
    const double longer = (double)gs_max(x->m, x->n);
    double least = 0;
    if (gs_call_is_complex(call))
        least = jobz == 'S' ? k * k + 3 * k : (jobz == 'O' ? 2 : jobz == 'A') * k * k + 2 * k + longer;
    else if (jobz == 'S' || jobz == 'A')
        least = 4 * k * k + 6 * k + (jobz == 'S' ? k : longer);
    else
        least = 3 * k + gs_larger(longer, jobz == 'O' ? 5 * k * k + 4 * k : 7 * k);
    return describe(call, least);
}

double gs_svd_flops(int64_t m, int64_t n) {
    double shorter = (double)gs_min(m, n);
    return gs_geqrf_flops(m, n) + 12 * shorter * shorter * shorter;
}

static double flops(const gs_call *call) {
    const gs_gesvd_args x = arguments_of(call);
    const char job[] = {x.jobu, x.jobvt};
    const double all = gs_svd_flops(call->size[GS_M], call->size[GS_N]);
    const bool tall = call->size[GS_M] >= call->size[GS_N];
    const double longer = gs_extent(call, tall ? GS_M : GS_N);
    const double shorter = gs_extent(call, GS_K);
    const double columns = job[!tall] == 'A' ? longer : job[!tall] == 'N' ? 0 : shorter;
    return job[0] == 'N' && job[1] == 'N' ? all - 6 * shorter * shorter * shorter
                                          : all + 4 * (longer - shorter) * shorter * columns;
}

/* H's ascending eigenvalues give the descending singular values, in `values` and on the host. Rounding can
 * make one that is nearly zero negative; `signs` gets which. NULL if the job has ended. */
static const void *take_magnitudes(gs_job *job, const void *eigenvalues, int64_t nullity, gs_view values,
                                   gs_view vectors, void *signs) {
    const gs_call *call = job->call;
    const size_t bytes = (size_t)(values.rows * values.element);
    void *magnitudes = gs_host_scratch(job, bytes);
    int64_t *order = gs_host_scratch(job, (size_t)values.rows * sizeof *order);
    if (!order)
        return NULL;
    for (int64_t j = 0, low = 0, high = values.rows - 1; j < values.rows; j++) {
        order[j] =
            -gs_get_real(call, eigenvalues, low) > gs_get_real(call, eigenvalues, high) ? low++ : high--;
        const double value = gs_get_real(call, eigenvalues, order[j]);
        const double most = j < values.rows - nullity
                                ? INFINITY
                                : NULL_VALUE * gs_call_epsilon(call) * gs_get_real(call, magnitudes, 0);
        gs_set_real(call, magnitudes, j, gs_smaller(fabs(value), most));
        gs_set_real(call, signs, j, value < 0 ? -1 : 1);
    }
    gs_job_write(job, values.data, magnitudes, bytes);
    gs_permute(job, vectors, order, false);
    return magnitudes;
}

/* The last columns of `u` belong to singular values that are no more than rounding, and may be short or zero.
 * QR replaces them, and turns the others by the signs that `signs` is multiplied with. The noise keeps its
 * reflectors away from underflow. */
static void complete_basis(gs_job *job, gs_view u, void *signs) {
    const gs_call *call = job->call;
    gs_rescale(job, u, (gs_rescaling){.factor = 1, .noise = gs_call_epsilon(call) / (double)u.rows});
    const gs_householder q = gs_dev_geqrf(job, u, gs_scratch_matrix(job, u.cols, 1));
    const void *diagonal = gs_fetch_diagonal(job, gs_diagonal_of(u));
    for (int64_t j = 0; diagonal && j < u.cols; j++)
        if (gs_get_complex(call, diagonal, j).re < 0)
            gs_set_real(call, signs, j, -gs_get_real(call, signs, j));
    gs_dev_orgqr(job, u, q.tau);
}

static void decompose_square(gs_job *job, gs_view a, gs_view values, const gs_svd *svd, bool with_vectors) {
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch sketch = gs_sketch_of(job, a);
    const gs_view v = with_vectors ? svd->v : (gs_view){0};
    void *signs = gs_host_scratch(job, (size_t)(values.rows * values.element));
    const gs_polar polar = gs_dev_polar(job, a, svd->u, svd->v);
    const void *eigenvalues =
        gs_dev_syevd(job, svd->v, gs_guard(job, svd->v, GS_FINITE), values, with_vectors);
    const void *magnitudes = take_magnitudes(job, eigenvalues, polar.nullity, values, v, signs);
    if (with_vectors) {
        gs_dev_matmul(job, GS_OP_NONE, svd->u, GS_OP_NONE, v, a);
        if (!polar.is_unitary)
            complete_basis(job, a, signs);
        gs_dev_dgmm(job, GS_RIGHT, signs, a, svd->u);
    }
    gs_check_svd(job, sketch, magnitudes, svd->u, v);
    gs_scratch_rewind(job, mark);
}

gs_svd gs_dev_svd(gs_job *job, gs_view a, gs_view values, bool with_vectors) {
    const int64_t n = values.rows;
    gs_svd svd = {.u = gs_scratch_matrix(job, n, n), .v = gs_scratch_matrix(job, n, n)};
    if (a.rows != a.cols) {
        const gs_view tall = a.rows > a.cols ? a : gs_copy_of(job, gs_adjoint(job), a);
        svd.q = gs_dev_geqrf(job, tall, gs_scratch_matrix(job, n, 1));
        a = gs_copy_of(job, GS_OP_NONE, gs_view_rows(tall, 0, n));
        gs_fill(job, a, gs_diagonals_of(GS_LOWER, false), 0);
    }
    decompose_square(job, a, values, &svd, with_vectors);
    return svd;
}

/* 0 if the job has ended. */
static double largest_in(const gs_column_sizes *column, int64_t from, int64_t to) {
    double largest = 0;
    for (int64_t j = from; column && j < to; j++)
        largest = gs_larger(largest, column[j].whole);
    return largest;
}

/* Where the last quarter of the columns or rows is tiny, LAPACK finds the small values to many more digits
 * than its error bound promises, and some programs rely on that. */
static void require_no_steep_grade(gs_job *job, gs_view a, const gs_column_sizes *column) {
    const int64_t first = gs_min(a.rows, a.cols) * 3 / 4;
    const double tiny = STEEP_GRADE * gs_call_epsilon(job->call) * largest_in(column, 0, a.cols);
    const gs_column_sizes *bottom =
        gs_column_sizes_of(job, gs_view_rows(a, first, a.rows), gs_diagonals_of(GS_FULL, true));
    const double last[] = {largest_in(column, first, a.cols), largest_in(bottom, 0, a.cols)};
    for (int i = 0; i < 2; i++)
        gs_require(job, last[i] == 0 || last[i] >= tiny, GS_UNSUPPORTED);
}

/* Where the vectors of job `side` go: to their own operand, or over the first of A. */
static gs_view target_of(gs_job *job, const gs_tile *tile, int side, char wanted) {
    const int64_t count = job->call->size[GS_K];
    if (wanted != 'O')
        return tile->view[side == 0 ? U : VT];
    const gs_view a = tile->view[A];
    gs_view target = gs_scratch_matrix(job, side == 0 ? a.rows : count, side == 0 ? count : a.cols);
    gs_job_deliver(job, A, target, GS_FULL);
    return target;
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_gesvd_args x = arguments_of(job->call);
    const char wanted[] = {x.jobu, x.jobvt};
    const bool wide = tile->view[A].rows < tile->view[A].cols;
    require_no_steep_grade(job, tile->view[A], gs_guard(job, tile->view[A], GS_INPUT));
    const gs_svd svd = gs_dev_svd(job, tile->view[A], tile->view[S], wanted[0] != 'N' || wanted[1] != 'N');
    for (int side = 0; side < 2; side++) {
        if (wanted[side] == 'N')
            continue;
        const gs_view target = target_of(job, tile, side, wanted[side]);
        const gs_op op = side == 0 ? GS_OP_NONE : gs_adjoint(job);
        if (side != wide || svd.q.reflectors.cols == 0) {
            gs_copy(job, op, side != wide ? svd.v : svd.u, target);
            continue;
        }
        gs_set_identity(job, target);
        gs_copy(job, op, svd.u, gs_view_block(target, (gs_block){0, svd.u.rows, 0, svd.u.rows}));
        gs_dev_ormqr(job, svd.q, wide ? GS_RIGHT : GS_LEFT, wide, target);
    }
}

const gs_family gs_gesdd = {
    .needs = GS_STAGE_SOLVER, .describe = describe_gesdd, .flops = flops, .launch = launch};
const gs_family gs_gesvd = {
    .needs = GS_STAGE_SOLVER, .describe = describe_gesvd, .flops = flops, .launch = launch};
