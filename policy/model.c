#include "policy/model.h"

#include "policy/logarithm.h"

/* The priors are rounded from the times that bench/automatic.py saves, on an H200 beside 16 cores that run
 * OpenBLAS. They need only be close enough for a class's first calls, after which learn.c corrects them;
 * GPUSHIM_LOG=trace shows each prediction beside the time taken. They flatter the CPU a little: a gain missed
 * costs less trust than a call made slower. */
static const double CORE_FLOPS = 45e9;      /* double precision, with wide vector units */
static const double CORE_READ_RATE = 8e9;   /* one core reading memory */
static const double CORE_COPY_RATE = 3.5e9; /* one of many cores copying through staging */
static const double CORE_HASH_RATE = 4.5e9; /* one of many cores hashing */
static const double CORE_SCAN_RATE = 500e9; /* one of many cores walking the tables of small pages */
static const double MOST_COPY_RATE = 35e9;  /* all of them, on matrices of some megabytes */
static const double GPU_PEAK_SHARE = 0.75;  /* what cuBLAS reaches of a card's nominal rate */
static const double MOST_SLOWNESS = 4; /* beyond this, it is the CPU routine that is slow, not the host */
static const double ITEM_SECONDS =
    1e-6; /* for a call that takes OpenBLAS's lock, however many threads there are */
static const double SCALAPACK_SHARE = 0.6; /* of LAPACK's speed on as many cores */
static const double GATHERING_RATE = 2e9;  /* one rank receiving and unpacking */
/* Times n^3: the SVD's iteration on a middling spectrum, which it needs even for the values alone. */
static const double POLAR_FLOPS = 120;
static const double UNHIDDEN_SHARE = 0.25; /* of the shorter of kernels and copies, in a pipeline */

/* A route takes flops / (rate * share) + columns * column, where the rate is that on large products and a
 * column is a sequential step. So large calls set a kind's shares, calls of some hundred columns its seconds
 * per column, and the smallest its latency. A field that is left out is zero. */
static const struct {
    struct {
        double share, column;
        double ramp; /* seconds for each thread but the first; see threading_seconds() */
    } cpu;
    struct {
        double share, column;
        double latency; /* waking threads, a copy each way and a launch; less in a tight loop */
    } gpu;
    bool pipelined;     /* copies overlap kernels */
    double cpu_rate;    /* if set, it computes no faster than this, however many cores it has */
    double cpu_readers; /* if set, the CPU reads the operands no faster than this many cores read memory */
} kinds[] = {
    [GS_STREAMING] = {.cpu = {1, 0, 0}, .gpu = {1, 0, 60e-6}},
    [GS_SUBSTITUTION] = {.cpu = {1, 0, 0}, .gpu = {1, 0.1e-6, 80e-6}},
    [GS_PRODUCT] = {.cpu = {1, 0.05e-6, 40e-6}, .gpu = {1, 0, 120e-6}, .pipelined = true},
    [GS_TRIANGULAR] = {.cpu = {0.9, 0.3e-6, 70e-6}, .gpu = {0.5, 0.2e-6, 180e-6}, .pipelined = true},
    [GS_SMALL_PRODUCTS] = {.cpu = {0.5, 0, 50e-6}, .gpu = {0.3, 0, 120e-6}, .pipelined = true},
    [GS_SMALL_FACTORISATIONS] = {.cpu = {0.1, 0, 7e-6}, .gpu = {0.01, 8e-6, 150e-6}, .pipelined = true},
    [GS_FACTORISATION] = {.cpu = {0.6, 0.2e-6, 2e-3}, .gpu = {0.4, 2e-6, 200e-6}},
    [GS_INVERSION] = {.cpu = {0.4, 0.4e-6, 0.4e-3}, .gpu = {0.4, 1e-6, 150e-6}},
    [GS_SOLVE] = {.cpu = {0.8, 0.5e-6, 0.1e-3}, .gpu = {0.4, 0.4e-6, 350e-6}, .cpu_readers = 4},
    [GS_ESTIMATION] = {.cpu = {1, 0, 0}, .gpu = {1, 0.7e-6, 500e-6}, .cpu_rate = 7e9, .cpu_readers = 0.4},
    [GS_CHOLESKY] = {.cpu = {0.6, 0.2e-6, 0.7e-3}, .gpu = {0.6, 0.7e-6, 150e-6}},
    [GS_QR] = {.cpu = {0.2, 0.5e-6, 1e-3}, .gpu = {0.25, 2.5e-6, 500e-6}},
    [GS_REFLECTION] = {.cpu = {0.4, 0.2e-6, 2e-3}, .gpu = {0.3, 0.7e-6, 400e-6}},
    [GS_HERMITIAN_VALUES] = {.cpu = {0.2, 3e-6, 2e-3}, .gpu = {0.09, 7e-6, 600e-6}},
    [GS_SINGULAR_VALUES] = {.cpu = {0.15, 3e-6, 2e-3}, .gpu = {0.1, 9e-6, 1.5e-3}},
    [GS_GENERAL_VALUES] = {.cpu = {0.08, 10e-6, 7e-3}, .gpu = {0.015, 200e-6, 1e-3}},
    [GS_INDEFINITE] = {.cpu = {0.15, 0.5e-6, 1.5e-3}, .gpu = {0.1, 5e-6, 300e-6}},
    [GS_PIVOTED_QR] = {.cpu = {0.07, 5e-6, 0.3e-3}, .gpu = {0.1, 5e-6, 600e-6}},
    [GS_UNBLOCKED] = {.cpu = {0.1, 0.5e-6, 0}, .gpu = {0.2, 1e-6, 400e-6}, .cpu_rate = 10e9},
    [GS_SYLVESTER] = {.cpu = {0.1, 0, 0}, .gpu = {0.2, 12e-6, 300e-6}, .cpu_rate = 1.5e9},
};

const gs_gpu_rates gs_unknown_gpu = {.flops = {15e12, 12e12}, .bandwidth = 600e9};
const double gs_unknown_link = 24e9;

gs_gpu_rates gs_gpu_prior(int major, int minor, int multiprocessors, double hertz, int fp64_ratio,
                          double bandwidth) {
    int lanes = major == 7 || ((major == 6 || major == 8) && minor == 0) ? 64 : 128;
    double single = GPU_PEAK_SHARE * 2 * lanes * multiprocessors * hertz;
    bool fp64_tensor_cores = (major == 8 || major == 9) && fp64_ratio == 2;
    return (gs_gpu_rates){{single, fp64_tensor_cores ? single : single / gs_larger(fp64_ratio, 1)},
                          GPU_PEAK_SHARE * bandwidth};
}

gs_machine gs_machine_prior(int blas_threads, int copy_threads, gs_gpu_rates gpu, double link) {
    return (gs_machine){
        .cpu_flops = {2 * CORE_FLOPS * blas_threads, CORE_FLOPS * blas_threads},
        .cpu_bandwidth = CORE_READ_RATE * blas_threads,
        .cpu_threads = blas_threads,
        .gpu = gpu,
        .link_bandwidth = gs_smaller(link, gs_smaller(CORE_COPY_RATE * copy_threads, MOST_COPY_RATE)),
        .hash_bandwidth = CORE_HASH_RATE * copy_threads,
        .scan_bandwidth = CORE_SCAN_RATE * copy_threads,
    };
}

gs_machine gs_gathering_machine(gs_machine machine, int ranks, int roots) {
    for (int wide = 0; wide < 2; wide++) {
        machine.cpu_flops[wide] *= SCALAPACK_SHARE * ranks;
        machine.gpu.flops[wide] /= roots;
    }
    machine.gpu.bandwidth /= roots;
    machine.cpu_bandwidth *= ranks;
    machine.cpu_threads *= ranks;
    machine.link_bandwidth = 1 / (1 / machine.link_bandwidth + 1 / GATHERING_RATE);
    return machine;
}

/* What the CPU library loses to sharing out work that would ideally take `seconds`. It reaches half its rate
 * on work as long as the ramp of all its threads, and the loss grows as the square root of the work. */
static double threading_seconds(const gs_machine *machine, gs_work_kind kind, double seconds) {
    const double square = seconds * kinds[kind].cpu.ramp * (machine->cpu_threads - 1);
    return square > 0 ? gs_power(gs_logarithm(square) / 2) : 0;
}

gs_times gs_predict(const gs_machine *machine, const gs_work *work) {
    int wide = gs_is_double(work->precision);
    double moved = work->bytes_up + work->bytes_down;
    double touched = moved + work->bytes_resident;
    /* Sending or hashing data starts with reading it, so one pass on the CPU is never the slower way. */
    double reading = touched / gs_larger(machine->cpu_bandwidth,
                                         gs_larger(machine->link_bandwidth, machine->hash_bandwidth));
    if (kinds[work->kind].cpu_readers > 0)
        reading = gs_larger(reading, touched / (kinds[work->kind].cpu_readers * CORE_READ_RATE));
    const double ideal = work->flops / (machine->cpu_flops[wide] * kinds[work->kind].cpu.share);
    double arithmetic = work->items * ITEM_SECONDS + ideal + threading_seconds(machine, work->kind, ideal);
    if (kinds[work->kind].cpu_rate > 0)
        arithmetic = gs_larger(arithmetic, work->flops / kinds[work->kind].cpu_rate);
    gs_times times = {
        .cpu = gs_is_level2(work->kind) ? reading : gs_larger(arithmetic, reading),
        .kernel = gs_larger(work->flops / (machine->gpu.flops[wide] * kinds[work->kind].gpu.share),
                            touched / machine->gpu.bandwidth),
        .copies = moved / machine->link_bandwidth,
    };
    times.cpu =
        work->cpu_seconds > 0 ? work->cpu_seconds : times.cpu + work->columns * kinds[work->kind].cpu.column;
    /* A pass that is slower than expected may show a slow host, where copying and hashing are slow as well.
     */
    double factor = work->gpu_factor[gs_is_resident(work)];
    double slowness = gs_is_level2(work->kind) && factor == 0
                          ? gs_larger(1, gs_smaller(times.cpu / reading, MOST_SLOWNESS))
                          : 1;
    times.copies *= slowness;
    if (work->kind == GS_SINGULAR_VALUES)
        times.kernel =
            gs_larger(times.kernel, POLAR_FLOPS * (gs_is_complex(work->precision) ? 4 : 1) * work->columns *
                                        work->columns * work->columns / machine->gpu.flops[wide]);
    times.kernel += work->columns * kinds[work->kind].gpu.column;
    double proofs = slowness * work->bytes_hashed / machine->hash_bandwidth +
                    work->bytes_scanned / machine->scan_bandwidth;
    double unhidden = kinds[work->kind].pipelined ? UNHIDDEN_SHARE : 1;
    times.gpu = kinds[work->kind].gpu.latency * gs_larger(1, work->groups) + proofs +
                gs_larger(times.kernel, times.copies) + unhidden * gs_smaller(times.kernel, times.copies);
    if (factor > 0)
        times = (gs_times){times.cpu, factor * times.gpu, factor * times.kernel, factor * times.copies};
    return times;
}

/* In a tight loop, threads are awake and the latency halves. */
double gs_least_gpu_seconds(gs_work_kind kind) {
    return kinds[kind].gpu.latency / 2;
}
