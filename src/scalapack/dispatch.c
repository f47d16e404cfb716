#include "src/scalapack/dispatch.h"

#include "src/route/dispatch.h"
#include "src/route/nesting.h"
#include "src/runtime/options.h"
#include "src/runtime/system.h"
#include "src/runtime/thread_state.h"
#include "src/scalapack/check.h"
#include "src/scalapack/election.h"
#include "src/scalapack/prediction.h"
#include "src/scalapack/slices.h"

/* A smaller call sends no message of ours. So that all ranks skip the vote or none, this depends on no option
 * that may differ between them, not even the mode. */
enum { LEAST_ORDER = 100 };

/* What the GPU has found, and would find again, in the matrix of the driver that ScaLAPACK is running on this
 * thread; or GS_OK. That driver may call others. All its ranks know the same. */
static _Thread_local gs_reason outer_flaw __attribute__((tls_model("initial-exec")));

static bool is_on(void) {
    return gs_options.scalapack != GS_SCALAPACK_OFF;
}

/* While the option is off, a call is looked at only to tell whether it would have helped. */
static gs_reason describe(gs_driver_call *call, gs_gathered *problem) {
    if (!is_on() && !gs_options.report.wanted && gs_options.log < GS_LOG_TRACE)
        return GS_SCALAPACK_IS_OFF;
    if (outer_flaw != GS_OK)
        return outer_flaw;
    const gs_reason reason =
        gs_check_common(call, gs_options.scalapack == GS_SCALAPACK_ALL ? 1 : LEAST_ORDER);
    return reason == GS_OK ? gs_describe_gathered(problem, call) : reason;
}

/* ScaLAPACK computes in the program's floating-point state. */
static double forward(const gs_driver_call *call, const gs_election *election, gs_thread_state *thread) {
    const double start = gs_now();
    const gs_reason reason = election->outcome.reason;
    const bool is_flawed =
        election->gpu_seconds > 0 && (reason == GS_SINGULAR || reason == GS_SPECIAL_VALUES);
    const gs_reason before = outer_flaw;
    outer_flaw = is_flawed ? reason : before;
    gs_begin_thin_slices();
    gs_thread_restore(thread);
    gs_call_scalapack(call);
    gs_end_thin_slices();
    outer_flaw = before;
    *thread = gs_thread_save();
    return gs_now() - start;
}

/* A call that ended early says nothing of the next. */
static void learn(const gs_gathered *problem, double gpu_seconds, double scalapack_seconds) {
    if (scalapack_seconds > 0 && gs_integer_of(problem->driver, INFO) == 0)
        gs_learn_gathering(problem, false, scalapack_seconds);
    if (gpu_seconds > 0)
        gs_learn_gathering(problem, true, gpu_seconds + scalapack_seconds);
}

static void count(const gs_driver_call *call, const gs_election *election) {
    const gs_outcome *outcome = &election->outcome;
    gs_report_count(call->driver, outcome);
    if (outcome->reason == GS_OK)
        gs_call_ends(call, (int64_t)(1e9 * outcome->seconds));
    else
        gs_report_add_cpu_time(call->driver, outcome->seconds);
    const int64_t size[GS_AXIS_COUNT] = {gs_rows_of(call), gs_integer_of(call, N)};
    gs_trace_call(call->driver, size, outcome, election->predicted);
}

void gs_run_driver(gs_driver_call *call) {
    gs_thread_state thread = gs_thread_save();
    const double start = gs_now();
    gs_gathered problem;
    const gs_reason described = describe(call, &problem);
    gs_election election = {.outcome.reason = described == GS_OK ? GS_SCALAPACK_IS_OFF : described};
    if (described == GS_OK && is_on())
        election = gs_solve_on_elected_rank(&problem, gs_fp_rounds_to_nearest(thread.fp));
    const double scalapack_seconds = election.outcome.reason == GS_OK ? 0 : forward(call, &election, &thread);
    if (described == GS_OK && is_on()) {
        learn(&problem, election.gpu_seconds, scalapack_seconds);
    } else if (described == GS_OK) {
        const gs_verdict verdict = gs_reconsider_gathering(&problem, scalapack_seconds);
        election.outcome.reason = verdict.action == GS_STAY ? verdict.reason : GS_SCALAPACK_IS_OFF;
        election.predicted = verdict.times;
    }
    election.outcome.seconds = gs_now() - start;
    count(call, &election);
    gs_thread_restore(&thread);
}
