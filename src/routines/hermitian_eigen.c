/* Eigenvalues and vectors of a Hermitian matrix, or of a pair with a positive definite B. Every driver is
 * cuSOLVER's divide and conquer, which finds them all sooner than its other methods find some. */
#include "src/routines/factorise.h"
#include "src/routines/lapack.h"
#include "src/routines/system.h"

#include <math.h>

enum { A, W, Z }; /* only a driver for a range has Z; a pair's B comes last */

enum { CORNER_SHARE = 4 }; /* a quarter of a diagonal that is in no order still holds large elements */

/* The lengths of a routine's further workspaces. A real routine has none of reals. */
typedef struct {
    int64_t reals, integers;
} more_work;

/* With vectors. Those of a range go to Z instead. */
static bool replaces_a(const gs_call *call) {
    return call->operand[A].access & GS_WRITE;
}

static bool add_operands(gs_call *call, char jobz, gs_part part, int64_t n, void *a, int64_t lda,
                         bool in_place, void *w) {
    gs_set_sizes(call, n, n, n);
    bool valid = gs_add_square(call, a, lda, part, GS_READ | (in_place && jobz == 'V' ? GS_WRITE : GS_SPEND));
    gs_add_reals(call, w, n);
    return valid && gs_is_one_of(jobz, "NV");
}

static gs_reason qr_iteration_verdict(gs_call *call, bool valid) {
    return gs_workspace_verdict(call, valid, (gs_call_is_complex(call) ? 2 : 3) * gs_extent(call, GS_N) - 1);
}

static gs_reason describe_syev(gs_call *call) {
    const gs_syev_args *x = &call->args.syev;
    return qr_iteration_verdict(call, add_operands(call, x->jobz, x->uplo, x->n, x->a, x->lda, true, x->w));
}

static gs_reason verdict(gs_call *call, bool valid, double least, more_work given, double reals,
                         double integers) {
    const bool has_reals = gs_call_is_complex(call);
    if (valid && (given.integers == -1 || (has_reals && given.reals == -1) || call->lapack.work_length == -1))
        return GS_WORKSPACE_QUERY;
    return gs_workspace_verdict(call,
                                valid && (double)given.integers >= gs_larger(1, integers) &&
                                    (!has_reals || (double)given.reals >= gs_larger(1, reals)),
                                least);
}

static gs_reason divide_and_conquer_verdict(gs_call *call, bool valid, more_work more) {
    const double n = gs_extent(call, GS_N);
    const bool is_complex = gs_call_is_complex(call);
    if (n <= 1)
        return verdict(call, valid, 1, more, 1, 1);
    if (!replaces_a(call))
        return verdict(call, valid, is_complex ? n + 1 : 2 * n + 1, more, n, 1);
    return verdict(call, valid, is_complex ? 2 * n + n * n : 1 + 6 * n + 2 * n * n, more,
                   1 + 5 * n + 2 * n * n, 3 + 5 * n);
}

static gs_reason describe_syevd(gs_call *call) {
    const gs_syevd_args *x = &call->args.syevd;
    return divide_and_conquer_verdict(call,
                                      add_operands(call, x->jobz, x->uplo, x->n, x->a, x->lda, true, x->w),
                                      (more_work){x->lrwork, x->liwork});
}

static bool add_pair(gs_call *call, int64_t itype, void *b, int64_t ldb) {
    return itype >= 1 && itype <= 3 && gs_add_square(call, b, ldb, call->operand[A].part, GS_READ | GS_WRITE);
}

static gs_reason describe_sygv(gs_call *call) {
    const gs_sygv_args *x = &call->args.sygv;
    return qr_iteration_verdict(call, add_operands(call, x->jobz, x->uplo, x->n, x->a, x->lda, true, x->w) &&
                                          add_pair(call, x->itype, x->b, x->ldb));
}

static gs_reason describe_sygvd(gs_call *call) {
    const gs_sygvd_args *x = &call->args.sygvd;
    const bool valid = add_operands(call, x->jobz, x->uplo, x->n, x->a, x->lda, true, x->w) &&
                       add_pair(call, x->itype, x->b, x->ldb);
    return divide_and_conquer_verdict(call, valid, (more_work){x->lrwork, x->liwork});
}

/* What the drivers for a range of values have in common. */
static gs_syevx_args range_arguments(const gs_call *call) {
#define SHARED_BY(x)                                                                                         \
    (x).jobz, (x).range, (x).uplo, (x).n, (x).a, (x).lda, (x).vl, (x).vu, (x).il, (x).iu, (x).abstol, (x).m, \
        (x).w, (x).z, (x).ldz
    if (gs_family_of(call->routine) == GS_SYEVR)
        return (gs_syevx_args){SHARED_BY(call->args.syevr), .ifail = NULL};
    if (gs_family_of(call->routine) == GS_SYGVX)
        return (gs_syevx_args){SHARED_BY(call->args.sygvx), .ifail = call->args.sygvx.ifail};
    return call->args.syevx;
}

/* The values to find: those above `low` and up to `high`, among `first` to `last`. */
typedef struct {
    double low, high;
    int64_t first, last;
} selection;

/* Reads only the bounds that the range needs. */
static selection selection_of(const gs_call *call) {
    const gs_syevx_args x = range_arguments(call);
    if (x.range == 'V')
        return (selection){gs_get_real(call, x.vl, 0), gs_get_real(call, x.vu, 0), 1, x.n};
    if (x.range == 'I')
        return (selection){-INFINITY, INFINITY, gs_get_integer(call, x.il, 0), gs_get_integer(call, x.iu, 0)};
    return (selection){-INFINITY, INFINITY, 1, x.n};
}

/* How many vectors lie between two values is not known, and Z need have room for no more. */
static bool add_range(gs_call *call) {
    const gs_syevx_args x = range_arguments(call);
    const int64_t n = x.n;
    const selection wanted = selection_of(call);
    return add_operands(call, x.jobz, x.uplo, n, x.a, x.lda, false, x.w) && gs_is_one_of(x.range, "AVI") &&
           !(n > 0 && wanted.high <= wanted.low) && wanted.first >= 1 && wanted.first <= gs_max(1, n) &&
           wanted.last >= gs_min(n, wanted.first) && wanted.last <= n &&
           gs_call_add_array(call, x.z, x.jobz == 'V' ? n : 0,
                             x.jobz == 'V' && x.range != 'V' ? wanted.last - wanted.first + 1 : 0, x.ldz,
                             GS_WRITE);
}

static gs_reason unless_bounds_are_nan(const gs_call *call, gs_reason reason) {
    const selection wanted = selection_of(call);
    return reason == GS_OK && (isnan(wanted.low) || isnan(wanted.high)) ? GS_SPECIAL_VALUES : reason;
}

static gs_reason describe_syevr(gs_call *call) {
    const gs_syevr_args *x = &call->args.syevr;
    const double n = (double)x->n;
    return unless_bounds_are_nan(call, verdict(call, add_range(call), (gs_call_is_complex(call) ? 2 : 26) * n,
                                               (more_work){x->lrwork, x->liwork}, 24 * n, 10 * n));
}

static gs_reason describe_by_bisection(gs_call *call) {
    const gs_sygvx_args *x = &call->args.sygvx;
    const bool valid = add_range(call) &&
                       (gs_family_of(call->routine) == GS_SYEVX || add_pair(call, x->itype, x->b, x->ldb));
    return unless_bounds_are_nan(
        call, gs_workspace_verdict(call, valid, (gs_call_is_complex(call) ? 2 : 8) * gs_extent(call, GS_N)));
}

static bool has_range(const gs_call *call) {
    const gs_family_id family = gs_family_of(call->routine);
    return family == GS_SYEVR || family == GS_SYEVX || family == GS_SYGVX;
}

/* 0 for a single matrix. */
static int64_t type_of_pair(const gs_call *call) {
    const gs_family_id family = gs_family_of(call->routine);
    return family == GS_SYGV    ? call->args.sygv.itype
           : family == GS_SYGVD ? call->args.sygvd.itype
           : family == GS_SYGVX ? call->args.sygvx.itype
                                : 0;
}

static double flops(const gs_call *call) {
    const double n = gs_extent(call, GS_N);
    const double vectors = has_range(call) ? (double)call->operand[Z].cols : replaces_a(call) ? n : 0;
    return (type_of_pair(call) ? 3 : 2) * n * n * (n + vectors);
}

/* Below this share of the norm, divide and conquer leaves a value less than half of its digits. */
static double least_accurate_share(const gs_call *call) {
    return __builtin_sqrt(gs_call_epsilon(call));
}

/* Whether the diagonal falls off from the corner where LAPACK's reduction begins, which `uplo` chooses, to
 * the other. LAPACK then finds the small values to many digits of their own, and cuSOLVER does not. */
static bool needs_relative_accuracy(const gs_call *call, const gs_column_sizes *columns) {
    const int64_t n = call->size[GS_N];
    const bool is_upper = call->operand[A].part == GS_UPPER;
    const double at_start = columns[is_upper ? n - 1 : 0].diagonal;
    double near_end = 0;
    for (int64_t j = 0; j * CORNER_SHARE < n; j++)
        near_end = gs_larger(near_end, columns[is_upper ? j : n - 1 - j].diagonal);
    return near_end > 0 && near_end < least_accurate_share(call) * at_start;
}

static void transform(gs_job *job, bool solves, gs_triangle triangle, gs_view a) {
    if (solves)
        gs_checked_trsm(job, triangle, a);
    else
        gs_checked_trmm(job, triangle, a);
}

/* With B = L L*, type 1 becomes the problem of inverse(L) A inverse(L*), and the others that of L* A L. `b`
 * gets L, and L* in its upper triangle. */
static void reduce_pair(gs_job *job, int64_t type, gs_view a, gs_view b) {
    gs_guard(job, a, GS_INPUT);
    gs_dev_potrf(job, b, job->call->operand[A].part);
    transform(job, type == 1, (gs_triangle){b, type == 1 ? GS_LOWER : GS_UPPER, .side = GS_LEFT}, a);
    transform(job, type == 1, (gs_triangle){b, type == 1 ? GS_UPPER : GS_LOWER, .side = GS_RIGHT}, a);
    gs_complete_hermitian(job, a, GS_LOWER);
}

/* An `abstol` below the rounding of the norm asks for the small values' own digits. */
static bool meets_abstol(const gs_call *call, const void *values, int64_t from, int64_t to) {
    const double abstol = gs_get_real(call, range_arguments(call).abstol, 0);
    const double norm =
        gs_larger(-gs_get_real(call, values, 0), gs_get_real(call, values, call->size[GS_N] - 1));
    for (int64_t i = from; abstol > 0 && abstol < gs_call_epsilon(call) * norm && i < to; i++)
        if (fabs(gs_get_real(call, values, i)) < least_accurate_share(call) * norm)
            return false;
    return true;
}

/* Delivers the values that are wanted, and returns their vectors. */
static gs_view select_range(gs_job *job, const gs_tile *tile, const void *values) {
    const gs_call *call = job->call;
    const selection wanted = selection_of(call);
    int64_t from = wanted.first - 1;
    int64_t to = wanted.last;
    while (from < to && gs_get_real(call, values, from) <= wanted.low)
        from++;
    while (from < to && gs_get_real(call, values, to - 1) > wanted.high)
        to--;
    gs_require(job, meets_abstol(call, values, from, to), GS_UNSUPPORTED);
    gs_job_deliver(job, W, gs_view_rows(tile->view[W], from, to), GS_FULL);
    return gs_view_columns(tile->view[A], from, to);
}

static void launch(gs_job *job, const gs_tile *tile) {
    const gs_call *call = job->call;
    const int64_t type = type_of_pair(call);
    const bool with_vectors = has_range(call) ? range_arguments(call).jobz == 'V' : replaces_a(call);
    const gs_view a = tile->view[A];
    const gs_view b = tile->view[call->operand_count - 1];
    gs_complete_hermitian(job, a, call->operand[A].part);
    if (type)
        reduce_pair(job, type, a, b);
    const gs_column_sizes *columns = gs_guard(job, a, GS_INPUT);
    if (!columns || !gs_require(job, !needs_relative_accuracy(call, columns), GS_UNSUPPORTED))
        return;
    const void *values = gs_dev_syevd(job, a, columns, tile->view[W], with_vectors);
    const gs_view vectors = values && has_range(call) ? select_range(job, tile, values) : a;
    if (type && with_vectors && vectors.cols > 0)
        transform(job, type != 3, (gs_triangle){b, type == 3 ? GS_LOWER : GS_UPPER, .side = GS_LEFT},
                  vectors);
    if (with_vectors)
        gs_job_deliver(job, has_range(call) ? Z : A, vectors, GS_FULL);
}

/* LAPACK sets the supports only if all vectors are asked for, and SciPy passes no room for them otherwise. */
static void finish_syevr(const gs_job *job) {
    const gs_call *call = job->call;
    const int64_t n = call->size[GS_N];
    gs_set_integer(call, call->args.syevr.m, 0, job->operand[W].host.rows);
    for (int64_t i = 0; call->operand[Z].cols == n && i < 2 * n; i++)
        gs_set_integer(call, call->args.syevr.isuppz, i, i % 2 ? n : 1);
}

static void finish_bisection(const gs_job *job) {
    const gs_syevx_args x = range_arguments(job->call);
    gs_set_integer(job->call, x.m, 0, job->operand[W].host.rows);
    for (int64_t i = 0; x.ifail && x.jobz == 'V' && i < job->operand[W].host.rows; i++)
        gs_set_integer(job->call, x.ifail, i, 0);
}

#define FAMILY(...) \
    { .needs = GS_STAGE_SOLVER, .flops = flops, .launch = launch, __VA_ARGS__ }
const gs_family gs_syev = FAMILY(.describe = describe_syev);
const gs_family gs_syevd = FAMILY(.describe = describe_syevd);
const gs_family gs_syevr = FAMILY(.describe = describe_syevr, .finish = finish_syevr);
const gs_family gs_syevx = FAMILY(.describe = describe_by_bisection, .finish = finish_bisection);
const gs_family gs_sygv = FAMILY(.describe = describe_sygv);
const gs_family gs_sygvd = FAMILY(.describe = describe_sygvd);
const gs_family gs_sygvx = FAMILY(.describe = describe_by_bisection, .finish = finish_bisection);
