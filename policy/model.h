/* The cost model: how long a piece of work takes on each route. Pure functions; seconds, bytes and FLOP. */
#pragma once

#include <stdbool.h>

typedef enum { GS_S, GS_D, GS_C, GS_Z, GS_PRECISION_COUNT } gs_precision;

static inline bool gs_is_complex(gs_precision precision) {
    return precision == GS_C || precision == GS_Z;
}

static inline bool gs_is_double(gs_precision precision) {
    return precision == GS_D || precision == GS_Z;
}

/* Kinds of work that come equally close to a machine's peak. */
typedef enum {
    GS_STREAMING,            /* reads each element once */
    GS_SUBSTITUTION,         /* the same, one column after another */
    GS_PRODUCT,              /* blocked products, whose copies overlap their kernels */
    GS_TRIANGULAR,           /* the same with a triangle, in place */
    GS_SMALL_PRODUCTS,       /* a batch */
    GS_SMALL_FACTORISATIONS, /* a batch */
    GS_FACTORISATION,        /* a pivot search in every column */
    GS_INVERSION,            /* triangular solves */
    GS_SOLVE,                /* the same for what may be few columns */
    GS_ESTIMATION,           /* a few solves with one column each */
    GS_CHOLESKY,
    GS_QR,
    GS_REFLECTION,       /* forming or applying Q */
    GS_HERMITIAN_VALUES, /* these three iterate */
    GS_SINGULAR_VALUES,
    GS_GENERAL_VALUES,
    GS_INDEFINITE, /* these two choose each pivot in one block of the GPU's threads */
    GS_PIVOTED_QR,
    GS_UNBLOCKED, /* what the CPU library does by level 1 or 2 */
    GS_SYLVESTER, /* element by element, along rows */
} gs_work_kind;

static inline double gs_larger(double a, double b) {
    return a > b ? a : b;
}

static inline double gs_smaller(double a, double b) {
    return a < b ? a : b;
}

typedef struct {
    gs_work_kind kind;
    gs_precision precision;
    double flops;   /* real operations: a complex multiply-add is eight */
    double columns; /* steps that must follow one another */
    double bytes_up, bytes_down;
    double bytes_resident;              /* read by the call, and on the GPU already */
    double bytes_hashed, bytes_scanned; /* of those, to prove them unchanged */
    double cpu_seconds;                 /* from the timing history; 0 if there is none */
    double items;                       /* of a batch that would take OpenBLAS's lock one by one */
    double groups;                      /* of a batch; each is a round trip to the GPU */
    /* The timing history, as times the priors' GPU time: with all operands sent, and with some resident. 0 if
     * there is none. */
    double gpu_factor[2];
    bool measured[2]; /* that factor and `cpu_seconds` are both from calls like this one */
} gs_work;

static inline bool gs_is_resident(const gs_work *work) {
    return work->bytes_resident > 0;
}

static inline bool gs_is_level2(gs_work_kind kind) {
    return kind == GS_STREAMING || kind == GS_SUBSTITUTION;
}

typedef struct {
    double flops[2];  /* per second on large products: single, double precision */
    double bandwidth; /* reading its own memory */
} gs_gpu_rates;

typedef struct {
    double cpu_flops[2];  /* as in gs_gpu_rates */
    double cpu_bandwidth; /* reading host memory */
    int cpu_threads;
    gs_gpu_rates gpu;
    double link_bandwidth;                 /* between the program's memory and the GPU, staging included */
    double hash_bandwidth, scan_bandwidth; /* of the two proofs that cost anything */
} gs_machine;

typedef struct {
    double cpu, gpu;
    double kernel, copies; /* the two main parts of `gpu` */
} gs_times;

/* What to expect of a GPU that has not been started: a data-centre card on a fast link. */
extern const gs_gpu_rates gs_unknown_gpu;
extern const double gs_unknown_link;

/* The link that calls are cut into tiles for: PCIe 5, staging included. Fixed rather than measured, so that
 * the tiles, and with them a result's last digits, do not change from run to run. */
static const double GS_NOMINAL_LINK = 40e9;

/* The rates of a GPU of this compute capability and size. FP64 runs `fp64_ratio` times slower than FP32. */
gs_gpu_rates gs_gpu_prior(int major, int minor, int multiprocessors, double hertz, int fp64_ratio,
                          double bandwidth);

/* `blas_threads` compute on the CPU route, `copy_threads` feed a link that moves pinned memory at `link`. */
gs_machine gs_machine_prior(int blas_threads, int copy_threads, gs_gpu_rates gpu, double link);

/* The same as a ScaLAPACK driver sees it, on `ranks` processes like this one. They all compute on the CPU
 * route, and the GPU route first gathers the matrices here. The node has `roots` that may do so at once. */
gs_machine gs_gathering_machine(gs_machine machine, int ranks, int roots);

/* The time of `work` on each route, with the GPU running and idle. */
gs_times gs_predict(const gs_machine *machine, const gs_work *work);

/* No call of this kind is expected back from the GPU sooner. */
double gs_least_gpu_seconds(gs_work_kind kind);
