#include "src/device/hardware.h"

#include "src/device/device.h"
#include "src/host/cores.h"
#include "src/runtime/options.h"
#include "src/runtime/profile.h"
#include "src/runtime/ranks.h"
#include "src/runtime/report.h"
#include "src/runtime/signals.h"
#include "src/runtime/system.h"

static gs_hardware expected, started;
static const gs_hardware *_Atomic known;

/* The ranks of a job tend to make their large calls at the same moment, so each counts on its share alone. */
static void publish(gs_hardware *hardware, int sharers) {
    const int copy_threads = gs_thread_limit(NULL);
    const gs_gpu_rates whole = hardware->rates;
    const gs_gpu_rates share = {{whole.flops[0] / sharers, whole.flops[1] / sharers},
                                whole.bandwidth / sharers};
    hardware->machine = gs_machine_prior(hardware->threads, copy_threads, share, hardware->link / sharers);
    hardware->alone = gs_machine_prior(hardware->threads, copy_threads, whole, hardware->link);
    known = hardware;
}

/* Only CUDA can tell which cards this rank may use. Until then, hope for all. */
static int likely_sharers(void) {
    const gs_ranks *ranks = gs_job_ranks();
    if (ranks->local_count == 1)
        return 1;
    glob_t cards = gs_list_cards_present();
    const int visible = cards.gl_pathc > 0 ? (int)cards.gl_pathc : 1;
    globfree(&cards);
    gs_device_assignment assigned[GS_MOST_GPUS];
    gs_assign_devices(ranks, &gs_options.devices, visible, gs_options.gpus, assigned);
    return assigned[0].sharers;
}

static void expect(void) {
    const gs_profile *profile = gs_saved_profile();
    const bool measured = profile && profile->gpu[0];
    const int cores = gs_usable_cores();
    expected = (gs_hardware){.threads = gs_blas_threads(cores),
                             .cores = cores,
                             .rates = measured ? profile->rates : gs_unknown_gpu,
                             .link = measured ? profile->link : gs_unknown_link};
    publish(&expected, likely_sharers());
}

const gs_hardware *gs_hardware_known(void) {
    static gs_once once;
    gs_run_once(&once, expect);
    return known;
}

void gs_hardware_started(const gs_device *device) {
    static atomic_bool has_started;
    if (atomic_exchange(&has_started, true))
        return;
    started = (gs_hardware){.threads = gs_hardware_known()->threads,
                            .cores = gs_hardware_known()->cores,
                            .gpu = device->name,
                            .rates = device->rates,
                            .link = device->link_bandwidth};
    publish(&started, device->sharers);
}
