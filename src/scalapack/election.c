#include "src/scalapack/election.h"

#include "src/host/cores.h"
#include "src/route/lifecycle.h"
#include "src/route/submit.h"
#include "src/runtime/log.h"
#include "src/runtime/ranks.h"
#include "src/scalapack/check.h"
#include "src/scalapack/prediction.h"

#include <math.h>

/* A rank learns that it has no GPU only by trying, and then stands no more. A later call tries further ones.
 */
enum { MOST_ROUNDS = 8 };

/* A candidacy is one number, of which the least wins. From its upper bits down, it favours a rank that is
 * told to use the GPU; one that has begun to start it, so that no second one does; and the first ranks of
 * each node. Then come the rank, and its verdict, which holds for all. */
enum { REASON_BITS = 6, RANK_BITS = 18, LOCAL_RANK_BITS = 5, NO_CANDIDATE = INT32_MAX };
_Static_assert(GS_REASON_COUNT < 1 << REASON_BITS, "no candidacy is NO_CANDIDATE");

/* The smallest problem for which this rank's GPU had no room, and until when that counts. A neighbour may
 * leave. */
static struct { _Atomic double bytes, until; } too_large;
static const double CALLS_TO_REMEMBER_NO_ROOM = 20; /* of the time that ScaLAPACK takes */

static double bytes_of(const gs_gathered *problem) {
    double up = 0;
    double down = 0;
    gs_call_traffic(&problem->lapack, &up, &down);
    return up + down;
}

static gs_reason refusal(const gs_gathered *problem) {
    return gs_process_scheduler.refusal[problem->lapack.family->needs];
}

/* Another rank may have a GPU that this one lacks. It would lack the same libraries, and find that out only
 * after starting CUDA. */
static bool has_no_gpu(const gs_gathered *problem) {
    const gs_reason reason = refusal(problem);
    return reason != GS_OK && reason != GS_NO_CUBLAS && reason != GS_NO_CUSOLVER;
}

/* Why this rank is no candidate. */
static gs_reason obstacle(const gs_gathered *problem) {
    if (gs_options_rule(problem->driver->driver).mode == GS_MODE_CPU)
        return GS_MODE_IS_CPU;
    return gs_grid_ranks(&problem->driver->grid) > 1 << RANK_BITS ? GS_UNSUPPORTED
           : has_no_gpu(problem)                                  ? refusal(problem)
                                                                  : GS_OK;
}

static int32_t candidacy(const gs_gathered *problem, gs_verdict verdict) {
    const bool has_no_room = gs_now() < too_large.until && bytes_of(problem) >= too_large.bytes;
    const gs_reason reason = refusal(problem) != GS_OK   ? refusal(problem)
                             : verdict.action == GS_STAY ? verdict.reason
                             : has_no_room               ? GS_OUT_OF_MEMORY
                                                         : GS_OK;
    int32_t key = gs_options_rule(problem->driver->driver).mode != GS_MODE_GPU;
    key = key << 1 | !gs_scheduler_has_begun(&gs_process_scheduler);
    key = key << LOCAL_RANK_BITS | (int32_t)gs_min(gs_job_ranks()->local_rank, (1 << LOCAL_RANK_BITS) - 1);
    key = key << RANK_BITS | gs_grid_rank(&problem->driver->grid);
    return key << REASON_BITS | (int32_t)reason;
}

/* The only message of a call that then goes to ScaLAPACK. */
static gs_reason elect(const gs_gathered *problem, gs_verdict verdict, int *root) {
    enum { ARE_VALID, DIGEST, COMPLEMENT, WINNER, VOTES };
    const gs_reason own = obstacle(problem);
    const int32_t digest = gs_common_digest(problem->driver);
    int32_t vote[VOTES] = {gs_has_valid_arrays(problem->driver), digest, INT32_MAX - digest,
                           own == GS_OK ? candidacy(problem, verdict) : NO_CANDIDATE};
    gs_grid_minimum(&problem->driver->grid, vote, VOTES);
    if (!vote[ARE_VALID] || vote[DIGEST] != INT32_MAX - vote[COMPLEMENT])
        return GS_INVALID;
    *root = vote[WINNER] >> REASON_BITS & ((1 << RANK_BITS) - 1);
    return vote[WINNER] == NO_CANDIDATE ? own : (gs_reason)(vote[WINNER] & ((1 << REASON_BITS) - 1));
}

/* A GPU that has only now started is judged again, by its own rates. */
static gs_reason start_gpu(gs_gathered *problem, gs_verdict verdict) {
    gs_scheduler *scheduler = &gs_process_scheduler;
    problem->lapack.threads = gs_thread_limit(NULL);
    if (gs_scheduler_start_seconds(scheduler, problem->lapack.family->needs) == 0)
        return GS_OK;
    gs_signal_hold signals = {0};
    const gs_reason reason =
        gs_scheduler_await_start(scheduler, &problem->lapack, verdict.patience, &signals);
    gs_release_signals(&signals);
    return reason == GS_OK ? gs_reconsider_gathering(problem, 0).reason : reason;
}

/* Every rank makes room, and the root starts its GPU. Sets `may_retry` if the root turns out to have none. */
static gs_reason prepare(gs_gathered *problem, gs_verdict verdict, int root, bool *may_retry) {
    enum { OBJECTION, HAS_GPU, VOTES };
    const bool is_root = root == gs_grid_rank(&problem->driver->grid);
    gs_reason reason = !gs_has_enough_workspace(problem->driver) ? GS_INVALID
                       : !gs_allocate_gathered(problem, root)    ? GS_OUT_OF_MEMORY
                       : is_root                                 ? start_gpu(problem, verdict)
                                                                 : GS_OK;
    int32_t vote[VOTES] = {reason == GS_OK ? GS_REASON_COUNT : (int32_t)reason,
                           !is_root || !has_no_gpu(problem)};
    gs_grid_minimum(&problem->driver->grid, vote, VOTES);
    reason = vote[OBJECTION] == GS_REASON_COUNT ? GS_OK : (gs_reason)vote[OBJECTION];
    *may_retry = reason != GS_OK && reason != GS_INVALID && !vote[HAS_GPU];
    return reason;
}

/* The ranks of the grid that share this node are taken to be as many as they can be. */
static gs_outcome run_on_gpu(gs_gathered *problem, gs_verdict verdict) {
    const int neighbours = gs_job_ranks()->local_count;
    const gs_request request = {
        .predicted_seconds = verdict.times.gpu,
        .patience = INFINITY,
        .most_gpus = 1,
        .share_of_node = (double)gs_min(gs_grid_ranks(&problem->driver->grid), neighbours) / neighbours,
        .is_on_copies = true};
    gs_routing routing = {0};
    const double start = gs_now();
    gs_outcome outcome = gs_submit(&problem->lapack, &request, &routing);
    gs_release_signals(&routing.signals);
    outcome.seconds = gs_now() - start;
    if (outcome.reason == GS_OK)
        gs_report_count(problem->lapack.routine, &outcome);
    if (outcome.reason == GS_OUT_OF_MEMORY) {
        too_large.bytes = bytes_of(problem);
        too_large.until = gs_now() + CALLS_TO_REMEMBER_NO_ROOM * verdict.times.cpu;
    }
    return outcome;
}

static gs_outcome solve(gs_gathered *problem, gs_verdict verdict) {
    const gs_grid *grid = &problem->driver->grid;
    gs_gather_inputs(problem);
    gs_outcome outcome = problem->root == gs_grid_rank(grid) ? run_on_gpu(problem, verdict) : (gs_outcome){0};
    int32_t news[] = {(int32_t)outcome.reason, problem->found};
    gs_grid_broadcast(grid, problem->root, news, sizeof news / sizeof *news);
    outcome.reason = (gs_reason)news[0];
    problem->found = news[1];
    if (outcome.reason == GS_OK)
        gs_scatter_results(problem);
    return outcome;
}

gs_election gs_solve_on_elected_rank(gs_gathered *problem, bool rounds_to_nearest) {
    const gs_verdict verdict =
        rounds_to_nearest ? gs_judge_gathering(problem) : (gs_verdict){GS_STAY, .reason = GS_ROUNDING_MODE};
    gs_election election = {.predicted = verdict.times};
    gs_reason *reason = &election.outcome.reason;
    bool may_retry = true;
    for (int round = 0, root = 0; round < MOST_ROUNDS && may_retry; round++) {
        gs_free_gathered(problem);
        may_retry = false;
        *reason = elect(problem, verdict, &root);
        if (*reason == GS_OK)
            *reason = prepare(problem, verdict, root, &may_retry);
    }
    if (*reason == GS_OK) {
        gs_log(GS_LOG_INFO, "%s is gathered on rank %d of its grid", gs_plain_name(problem->driver->driver),
               problem->root);
        const double start = gs_now();
        election.outcome = solve(problem, verdict);
        election.gpu_seconds = gs_now() - start;
    }
    gs_free_gathered(problem);
    return election;
}
