#include "src/scalapack/prediction.h"

#include "policy/learn.h"
#include "src/device/hardware.h"
#include "src/route/lifecycle.h"
#include "src/route/route.h"
#include "src/route/timings.h"
#include "src/runtime/options.h"
#include "src/runtime/ranks.h"

/* Apart from the history of single calls, since both routes are others. Under the same lock. */
static gs_timing_history history;
static double missed_seconds;

/* The node's other ranks are taken to be in grids like this one. */
static int roots_on_node(const gs_gathered *problem) {
    return (int)gs_max(1, gs_job_ranks()->local_count / gs_grid_ranks(&problem->driver->grid));
}

static gs_machine machine_for(const gs_gathered *problem) {
    return gs_gathering_machine(gs_hardware_known()->alone, gs_grid_ranks(&problem->driver->grid),
                                roots_on_node(problem));
}

static gs_cell *cell_for(const gs_gathered *problem, const gs_work *work) {
    return gs_cell_for(&history, gs_class_of(problem->driver->driver, work));
}

/* All ranks wait while the root starts CUDA and while it ends it, so a start in the background would gain
 * nothing. */
static gs_verdict decide(const gs_gathered *problem, const gs_machine *machine, const gs_work *work,
                         gs_cell *cell) {
    const gs_rule rule = gs_options_rule(problem->driver->driver);
    const gs_scheduler *scheduler = &gs_process_scheduler;
    const gs_gpu_state gpu = {
        .start_seconds = gs_scheduler_start_seconds(scheduler, problem->lapack.family->needs),
        .missed_seconds = missed_seconds,
        .stake_seconds = gs_scheduler_has_begun(scheduler) ? 0 : gs_start_stake(roots_on_node(problem), 1)};
    gs_verdict verdict = gs_decide(&rule, machine, &gpu, work);
    if (cell && rule.mode == GS_MODE_AUTO && !rule.fixed)
        verdict = gs_explore(cell, &gpu, work, verdict);
    const double saving = verdict.times.cpu - verdict.times.gpu;
    if (verdict.action == GS_STAY && verdict.reason == GS_NOT_STARTED)
        missed_seconds += gs_missed_saving(work->kind, verdict.times, 0);
    if (verdict.action == GS_STAY_AND_START)
        verdict.patience = gs_larger(saving, gpu.stake_seconds > 0 ? GS_USUAL_START * GS_START_SECONDS : 0);
    verdict.action = verdict.action == GS_STAY ? GS_STAY : GS_OFFLOAD;
    return verdict;
}

static gs_verdict judge(const gs_gathered *problem, double scalapack_seconds, bool may_be_trial) {
    const gs_machine machine = machine_for(problem);
    gs_work work = gs_work_of(&problem->lapack);
    const sigset_t mask = gs_block_signals();
    gs_timings_lock();
    gs_cell *cell = cell_for(problem, &work);
    work = gs_correct(&history, cell, &machine, work);
    work.cpu_seconds = scalapack_seconds > 0 ? scalapack_seconds : work.cpu_seconds;
    const gs_verdict verdict = decide(problem, &machine, &work, may_be_trial ? cell : NULL);
    gs_timings_unlock();
    gs_restore_signals(&mask);
    return verdict;
}

gs_verdict gs_judge_gathering(const gs_gathered *problem) {
    return judge(problem, 0, true);
}

gs_verdict gs_reconsider_gathering(const gs_gathered *problem, double scalapack_seconds) {
    return judge(problem, scalapack_seconds, false);
}

void gs_learn_gathering(const gs_gathered *problem, bool on_gpu, double seconds) {
    const gs_machine machine = machine_for(problem);
    const gs_work work = gs_work_of(&problem->lapack);
    const sigset_t mask = gs_block_signals();
    gs_timings_lock();
    gs_learn(&history, cell_for(problem, &work), &machine, work, on_gpu, seconds);
    gs_timings_unlock();
    gs_restore_signals(&mask);
}
