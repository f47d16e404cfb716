#include "src/route/timings.h"

#include "policy/spinning.h"
#include "src/device/hardware.h"
#include "src/runtime/log.h"
#include "src/runtime/system.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gs_timing_history history;
static gs_spinning spinning;

/* The profile goes in at the first use, and is compared with the GPU once that runs. */
static void follow_profile(void) {
    static bool taught;
    static bool checked;
    const gs_hardware *hardware = gs_hardware_known();
    const gs_profile *profile = gs_saved_profile();
    if (!profile)
        return;
    if (!taught)
        gs_teach(profile, profile->threads == hardware->threads, &hardware->alone, &history);
    taught = true;
    if (checked || !hardware->gpu)
        return;
    checked = true;
    if (profile->gpu[0] && strcmp(profile->gpu, hardware->gpu) != 0) {
        gs_log(GS_LOG_WARN,
               "ignoring the profile's GPU figures: they are for other hardware, the %s. 'gpushim tune' "
               "makes a new one",
               profile->gpu);
        gs_forget_gpu(&history);
    }
}

static gs_cell *cell_for(gs_routine routine, const gs_work *work) {
    follow_profile();
    return gs_cell_for(&history, gs_class_of(routine, work));
}

gs_work gs_timings_correct(gs_routine routine, gs_work work) {
    pthread_mutex_lock(&lock);
    work = gs_correct(&history, cell_for(routine, &work), gs_machine_known(), work);
    pthread_mutex_unlock(&lock);
    return work;
}

gs_verdict gs_timings_explore(gs_routine routine, const gs_gpu_state *gpu, const gs_work *work,
                              gs_verdict verdict) {
    pthread_mutex_lock(&lock);
    verdict = gs_explore(cell_for(routine, work), gpu, work, verdict);
    pthread_mutex_unlock(&lock);
    return verdict;
}

gs_verdict gs_timings_avoid_spinning(gs_verdict verdict) {
    pthread_mutex_lock(&lock);
    verdict = gs_avoid_spinning(&spinning, verdict, gs_now());
    pthread_mutex_unlock(&lock);
    return verdict;
}

void gs_timings_learn(gs_routine routine, const gs_work *work, bool on_gpu, double seconds) {
    pthread_mutex_lock(&lock);
    gs_learn(&history, cell_for(routine, work), gs_machine_known(), *work, on_gpu, seconds);
    pthread_mutex_unlock(&lock);
}

void gs_timings_lock(void) {
    pthread_mutex_lock(&lock);
}

void gs_timings_unlock(void) {
    pthread_mutex_unlock(&lock);
}
