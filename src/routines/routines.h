/* The families of routines: how a call to each is described, and what the engine asks of each. */
#pragma once

#include "src/call.h"

/* Each gs_describe_* fills a call whose routine and width are set. It returns GS_OK if the GPU could take
 * the call, or the reason why only the CPU library can. The arguments are those of the Fortran routine. */

gs_reason gs_describe_gemm(gs_call *call, gs_op op_a, gs_op op_b, int64_t m, int64_t n, int64_t k,
                           const void *alpha, const void *a, int64_t lda, const void *b, int64_t ldb,
                           const void *beta, void *c, int64_t ldc);

/* `op` may be GS_OP_CONJUGATE, which is what a row-major adjoint becomes. */
gs_reason gs_describe_gemv(gs_call *call, gs_op op, int64_t m, int64_t n, const void *alpha, const void *a,
                           int64_t lda, const void *x, int64_t incx, const void *beta, void *y, int64_t incy);

/* For these two, `op` is GS_OP_NONE or GS_OP_CONJUGATE. */
gs_reason gs_describe_symv(gs_call *call, gs_part part, gs_op op, int64_t n, const void *alpha, const void *a,
                           int64_t lda, const void *x, int64_t incx, const void *beta, void *y, int64_t incy);
gs_reason gs_describe_sbmv(gs_call *call, gs_part part, gs_op op, int64_t n, int64_t k, const void *alpha,
                           const void *a, int64_t lda, const void *x, int64_t incx, const void *beta, void *y,
                           int64_t incy);

gs_reason gs_describe_gbmv(gs_call *call, gs_op op, int64_t m, int64_t n, int64_t below, int64_t above,
                           const void *alpha, const void *a, int64_t lda, const void *x, int64_t incx,
                           const void *beta, void *y, int64_t incy);

/* trmv and trsv. */
gs_reason gs_describe_triangular(gs_call *call, gs_part part, gs_op op, gs_diagonal diagonal, int64_t n,
                                 const void *a, int64_t lda, void *x, int64_t incx);

gs_reason gs_describe_syrk(gs_call *call, gs_part part, gs_op op, int64_t n, int64_t k, const void *alpha,
                           const void *a, int64_t lda, const void *beta, void *c, int64_t ldc);

gs_reason gs_describe_getrf(gs_call *call, int64_t m, int64_t n, void *a, int64_t lda, void *pivots,
                            void *info);

gs_reason gs_describe_getri(gs_call *call, int64_t n, void *a, int64_t lda, const void *pivots, void *work,
                            int64_t work_length, void *info);

struct gs_job;
struct gs_tile;

/* How much of CUDA has been started. Each stage includes those before it. */
typedef enum {
    GS_STAGE_NONE,
    GS_STAGE_DRIVER,
    GS_STAGE_BLAS,
    GS_STAGE_KERNELS,
    GS_STAGE_SOLVER,
    GS_STAGE_COUNT
} gs_stage;

typedef struct {
    gs_work_kind kind; /* a GS_PRODUCT may be split along every axis; other kinds run whole */
    gs_stage needs;
    bool keeps_result; /* on the GPU, for a routine that is likely to follow */

    /* The operations of a call as if it were real. At most twice the product that its gate compares, times
     * `gate_share` if that is set. */
    double (*flops)(const gs_call *call);
    int gate_share;

    /* Optional: sets the sizes of the job's scratch memory. */
    bool (*size_scratch)(struct gs_job *job);

    /* Queues the kernels of one tile. Any reason but GS_OK hands the call to the CPU library. */
    gs_reason (*launch)(struct gs_job *job, const struct gs_tile *tile);

    /* Optional: sets the results that are not operands, once those are back. */
    void (*finish)(const struct gs_job *job);
} gs_family;

#define GS_DECLARE_FAMILY(id, name, complex_name) extern const gs_family gs_##name;
GS_FAMILIES(GS_DECLARE_FAMILY)

static inline const gs_family *gs_family_for(gs_routine routine) {
#define GS_FAMILY_ADDRESS(id, name, complex_name) &gs_##name,
    static const gs_family *const families[] = {GS_FAMILIES(GS_FAMILY_ADDRESS)};
    return families[gs_family_of(routine)];
}
