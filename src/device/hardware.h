/* This machine as the policy should see it, less what other ranks take of it. For any thread. */
#pragma once

#include "policy/model.h"

typedef struct {
    gs_machine machine;
    gs_machine alone;   /* with the GPU to itself, as a profile measures it */
    int threads;        /* of the CPU library */
    int cores;          /* of this process */
    const char *gpu;    /* NULL until it has been started */
    gs_gpu_rates rates; /* of the whole GPU */
    double link;        /* the whole link, with pinned memory */
} gs_hardware;

/* With the GPU's own rates once it has been started, and the profile's or priors until then. */
const gs_hardware *gs_hardware_known(void);

static inline const gs_machine *gs_machine_known(void) {
    return &gs_hardware_known()->machine;
}

struct gs_device;

/* For a device that has been measured. The first stands for all. */
void gs_hardware_started(const struct gs_device *device);
