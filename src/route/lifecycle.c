#include "src/route/lifecycle.h"

#include "src/cache/lock.h"
#include "src/cache/tracking.h"
#include "src/cpu/bind.h"
#include "src/host/cores.h"
#include "src/host/team.h"
#include "src/host/thread_pool.h"
#include "src/route/record.h"
#include "src/route/start.h"
#include "src/route/timings.h"
#include "src/runtime/options.h"
#include "src/runtime/ranks.h"
#include "src/runtime/report.h"
#include "src/runtime/signals.h"
#include "src/runtime/thread_state.h"

#include <sys/syscall.h>
#include <unistd.h>

/* What C++ uses for thread_local objects. exit() runs these before any other handler. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *owner);

gs_scheduler gs_process_scheduler = GS_SCHEDULER_INITIALIZER;

/* Signals are blocked, since a jump out of fork would leave the locks taken and the workers paused. This is
 * the mask of the thread that holds them. */
static sigset_t mask_before_fork;

static void before_fork(void) {
    gs_thread_state saved = gs_thread_save();
    const sigset_t mask = gs_block_signals();
    gs_scheduler_pause(&gs_process_scheduler);
    gs_binding_pause();
    gs_timings_lock();
    gs_cache_lock();
    mask_before_fork = mask;
    gs_thread_restore(&saved);
}

static void in_parent(void) {
    const sigset_t mask = mask_before_fork;
    gs_cache_unlock();
    gs_timings_unlock();
    gs_binding_resume(false);
    gs_scheduler_resume(&gs_process_scheduler);
    gs_restore_signals(&mask);
}

static void in_child(void) {
    gs_cache_reset_lock();
    gs_timings_unlock();
    gs_threads_after_fork_in_child();
    gs_team_after_fork_in_child();
    gs_tracking_after_fork_in_child();
    gs_binding_resume(true);
    gs_scheduler_after_fork_in_child(&gs_process_scheduler);
    gs_thread_limit_reset();
    gs_report_reset();
    gs_record_reset();
    gs_start_reset();
    gs_restore_signals(&mask_before_fork);
}

static void initialise(void) {
    gs_job_ranks(); /* now, since MPI_Init changes the environment, which other threads must then not read */
    gs_options_read();
    pthread_atfork(before_fork, in_parent, in_child);
}

static void initialise_once(void) {
    static gs_once once;
    gs_run_once(&once, initialise);
}

void gs_initialise(void) {
    static gs_once once;
    initialise_once();
    gs_run_once(&once, gs_report_begin);
}

void gs_library_loaded(void) {
    gs_thread_state saved = gs_thread_save();
    gs_start_reset();
    if (gs_options_ask_for_eager_start()) {
        initialise_once();
        gs_start_if_eager();
    }
    gs_thread_restore(&saved);
}

static void before_exit(void *unused) {
    (void)unused;
    gs_scheduler_stop(&gs_process_scheduler);
}

/* CUDA adds exit handlers as it goes, even in the middle of a call, and they must not run while a worker
 * is busy. Only a destructor of the main thread is sure to come first. */
__attribute__((constructor)) static void watch_main_thread(void) {
    static char owner;
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(before_exit, NULL, &owner);
}

__attribute__((destructor)) static void report(void) {
    gs_thread_state saved = gs_thread_save();
    gs_report_write();
    gs_record_write();
    gs_thread_restore(&saved);
}
