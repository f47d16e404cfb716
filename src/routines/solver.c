#include "src/routines/solver.h"

#include "src/routines/check_spectra.h"
#include "src/routines/lapack.h"
#include "src/routines/underflow.h"

typedef struct {
    size_t mark, on_device, on_host;
    void *device, *host;
    int *info;
} workspace;

static cudaDataType type_of(const gs_job *job) {
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    return types[gs_call_precision(job->call)];
}

static cudaDataType real_type_of(const gs_job *job) {
    return gs_is_double(gs_call_precision(job->call)) ? CUDA_R_64F : CUDA_R_32F;
}

/* cuSOLVER refuses sizes at which its own counts overflow. That is no fault of the GPU's. */
static void note_status(gs_job *job, cusolverStatus_t status, const char *function) {
    gs_require(job, gs_succeeded((int)status, function),
               status == CUSOLVER_STATUS_ALLOC_FAILED ? GS_OUT_OF_MEMORY
               : status == CUSOLVER_STATUS_INVALID_VALUE || status == CUSOLVER_STATUS_NOT_SUPPORTED
                   ? GS_UNSUPPORTED
                   : GS_GPU_ERROR);
}

#define STEP(job, function, ...)                                                           \
    (gs_require(job, gs_api.function != NULL, GS_NO_CUSOLVER)                              \
         ? note_status(job, gs_api.function((job)->queue->solver, __VA_ARGS__), #function) \
         : (void)0)
#define GENERIC_STEP(job, function, ...) STEP(job, function, (job)->queue->solver_params, __VA_ARGS__)
#define MEMORY_OF(w) (w).device, (w).on_device, (w).host, (w).on_host, (w).info

static void take_workspace(gs_job *job, workspace *w) {
    w->mark = gs_scratch_mark(job);
    w->info = gs_scratch(job, sizeof *w->info);
    w->device = gs_scratch(job, w->on_device);
    w->host = gs_host_scratch(job, w->on_host);
}

bool gs_info_is_zero(gs_job *job, const int *info) {
    int found = 0;
    return gs_job_read(job, &found, info, sizeof found) && found == 0;
}

static bool ended_well(gs_job *job, const workspace *w) {
    const bool well = gs_info_is_zero(job, w->info);
    gs_scratch_rewind(job, w->mark);
    return well;
}

/* For a routine whose size query has the same arguments. */
#define RUN(job, w, function, ...)                                                        \
    (GENERIC_STEP(job, function##_bufferSize, __VA_ARGS__, &(w).on_device, &(w).on_host), \
     take_workspace(job, &(w)), GENERIC_STEP(job, function, __VA_ARGS__, MEMORY_OF(w)))

const int *gs_queue_getrf(gs_job *job, gs_view a, int64_t *pivots) {
    const cudaDataType type = type_of(job);
    workspace w = {0};
    GENERIC_STEP(job, cusolverDnXgetrf_bufferSize, a.rows, a.cols, type, a.data, a.ld, type, &w.on_device,
                 &w.on_host);
    take_workspace(job, &w);
    GENERIC_STEP(job, cusolverDnXgetrf, a.rows, a.cols, type, a.data, a.ld, pivots, type, MEMORY_OF(w));
    return w.info;
}

/* cuSOLVER factors the lower triangle 1.7 times faster than the upper. */
const int *gs_queue_potrf(gs_job *job, gs_view lower) {
    const cudaDataType type = type_of(job);
    workspace w = {0};
    RUN(job, w, cusolverDnXpotrf, CUBLAS_FILL_MODE_LOWER, lower.rows, type, lower.data, lower.ld, type);
    return w.info;
}

const int *gs_queue_geqrf(gs_job *job, gs_view a, gs_view tau) {
    const cudaDataType type = type_of(job);
    workspace w = {0};
    RUN(job, w, cusolverDnXgeqrf, a.rows, a.cols, type, a.data, a.ld, type, tau.data, type);
    return w.info;
}

/* These two have only 32-bit sizes. */
static void require_small(gs_job *job, gs_view matrix) {
    gs_require(job, matrix.ld * matrix.cols <= INT32_MAX, GS_UNSUPPORTED);
}

static void take_elements(gs_job *job, workspace *w, int length) {
    gs_require(job, length >= 0, GS_UNSUPPORTED);
    w->on_device = (size_t)length * gs_call_element(job->call);
    take_workspace(job, w);
}

void gs_dev_orgqr(gs_job *job, gs_view a, gs_view tau) {
    const gs_precision precision = gs_call_precision(job->call);
    workspace w = {0};
    int length = 0;
    require_small(job, a);
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch expected = gs_sketch_of_q(job, (gs_householder){gs_view_columns(a, 0, tau.rows), tau});
    STEP(job, orgqr_size[precision], (int)a.rows, (int)a.cols, (int)tau.rows, a.data, (int)a.ld, tau.data,
         &length);
    take_elements(job, &w, length);
    STEP(job, orgqr[precision], (int)a.rows, (int)a.cols, (int)tau.rows, a.data, (int)a.ld, tau.data,
         w.device, length, w.info);
    gs_require(job, ended_well(job, &w), GS_GPU_ERROR);
    gs_check_product_with_q(job, expected, GS_LEFT, a);
    gs_scratch_rewind(job, mark);
}

void gs_dev_ormqr_unchecked(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c) {
    const gs_precision precision = gs_call_precision(job->call);
    const cublasOperation_t op = gs_cublas_op(adjoint ? gs_adjoint(job) : GS_OP_NONE);
    const gs_view v = q.reflectors;
    workspace w = {0};
    int length = 0;
    require_small(job, v);
    require_small(job, c);
    STEP(job, ormqr_size[precision], gs_cublas_side(side), op, (int)c.rows, (int)c.cols, (int)v.cols, v.data,
         (int)v.ld, q.tau.data, c.data, (int)c.ld, &length);
    take_elements(job, &w, length);
    STEP(job, ormqr[precision], gs_cublas_side(side), op, (int)c.rows, (int)c.cols, (int)v.cols, v.data,
         (int)v.ld, q.tau.data, c.data, (int)c.ld, w.device, length, w.info);
    gs_require(job, ended_well(job, &w), GS_GPU_ERROR);
}

void gs_dev_ormqr(gs_job *job, gs_householder q, gs_side side, bool adjoint, gs_view c) {
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch expected = gs_sketch_of_q_times(job, q, side, adjoint, c);
    gs_dev_ormqr_unchecked(job, q, side, adjoint, c);
    gs_check_product_with_q(job, expected, side, c);
    gs_scratch_rewind(job, mark);
}

static cusolverEigMode_t mode(bool with_vectors) {
    return with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/* cuSOLVER can leave values that are nearly equal out of order. Their vectors move with them. Returns the
 * values on the host; NULL if the job has ended. */
static const void *put_in_order(gs_job *job, gs_view values, gs_view vectors) {
    const gs_call *call = job->call;
    const int64_t n = values.rows;
    int64_t *order = gs_host_scratch(job, (size_t)n * sizeof *order);
    void *sorted = gs_fetch(job, values);
    bool moved = false;
    for (int64_t i = 0; sorted && i < n; i++) {
        const double value = gs_get_real(call, sorted, i);
        int64_t place = i;
        for (; place > 0 && gs_get_real(call, sorted, place - 1) > value; place--) {
            gs_set_real(call, sorted, place, gs_get_real(call, sorted, place - 1));
            order[place] = order[place - 1];
            moved = true;
        }
        gs_set_real(call, sorted, place, value);
        order[place] = i;
    }
    if (!moved)
        return sorted;
    gs_job_write(job, values.data, sorted, (size_t)(n * values.element));
    gs_permute(job, vectors, order, false);
    return job->status == GS_OK ? sorted : NULL;
}

/* cuSOLVER reduces from the first column whichever triangle it is given. */
const void *gs_dev_syevd(gs_job *job, gs_view a, const gs_column_sizes *columns, gs_view values,
                         bool with_vectors) {
    if (!columns)
        return NULL;
    const cudaDataType type = type_of(job);
    const gs_view vectors = with_vectors ? a : (gs_view){0};
    const size_t mark = gs_scratch_mark(job);
    const gs_sketch sketch = gs_sketch_of(job, a);
    const double factor = gs_avoid_underflow(job, a, columns);
    workspace w = {0};
    RUN(job, w, cusolverDnXsyevd, mode(with_vectors), CUBLAS_FILL_MODE_LOWER, a.rows, type, a.data, a.ld,
        real_type_of(job), values.data, type);
    gs_require(job, ended_well(job, &w), GS_NO_CONVERGENCE);
    gs_rescale(job, values, (gs_rescaling){.factor = 1 / factor});
    const void *ordered = put_in_order(job, values, vectors);
    gs_check_hermitian_eigen(job, sketch, ordered, vectors);
    gs_scratch_rewind(job, mark);
    return job->status == GS_OK ? ordered : NULL;
}

/* LAPACK lists a complex pair together, with the positive part first. */
static bool come_in_pairs(const gs_call *call, const void *values, int64_t n) {
    for (int64_t j = 0; j < n; j++) {
        double imaginary = gs_get_real(call, values, n + j);
        if (imaginary < 0 || (imaginary > 0 && (++j == n || gs_get_real(call, values, n + j) != -imaginary)))
            return false;
    }
    return true;
}

const void *gs_dev_geev(gs_job *job, gs_view a, gs_view values, gs_view vectors) {
    const cudaDataType type = type_of(job);
    workspace w = {0};
    RUN(job, w, cusolverDnXgeev, mode(false), mode(vectors.cols > 0), a.rows, type, a.data, a.ld, type,
        values.data, type, NULL, 1, type, vectors.data, gs_max(1, vectors.ld), type);
    gs_require(job, ended_well(job, &w), GS_NO_CONVERGENCE);
    const void *found = gs_fetch(job, values);
    return found && gs_require(job, gs_call_is_complex(job->call) || come_in_pairs(job->call, found, a.rows),
                               GS_CHECK_FAILED)
               ? found
               : NULL;
}
