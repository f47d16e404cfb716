/* cuBLAS's routines on views, as steps of a job. */
#pragma once

#include "src/exec/job.h"

static inline cublasOperation_t gs_cublas_op(gs_op op) {
    return op == GS_OP_NONE ? CUBLAS_OP_N : op == GS_OP_TRANSPOSE ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static inline cublasFillMode_t gs_cublas_fill(gs_part part) {
    return part == GS_UPPER ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

static inline cublasSideMode_t gs_cublas_side(gs_side side) {
    return side == GS_LEFT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

static inline cublasDiagType_t gs_cublas_diagonal(bool unit) {
    return unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

/* c = alpha op_a(a) op_b(b) + beta c */
void gs_dev_gemm(gs_job *job, gs_scalar alpha, gs_op op_a, gs_view a, gs_op op_b, gs_view b, gs_scalar beta,
                 gs_view c);

/* `part` of c = alpha op(a) op(a)* + beta c, where op is none or the adjoint */
void gs_dev_herk(gs_job *job, double alpha, gs_op op, gs_view a, double beta, gs_view c, gs_part part);

/* One triangle of a square, and how it is applied. */
typedef struct {
    gs_view square;
    gs_part part;
    gs_op op;
    gs_side side;
    bool unit_diagonal;
} gs_triangle;

/* c becomes alpha times b, multiplied by the triangle. It may be b itself, which takes longer. */
void gs_dev_trmm(gs_job *job, gs_scalar alpha, gs_triangle triangle, gs_view b, gs_view c);

/* b becomes alpha times b, multiplied by the triangle's inverse. */
void gs_dev_trsm(gs_job *job, gs_scalar alpha, gs_triangle triangle, gs_view b);

/* The same with alpha = 1. */
void gs_dev_trtrs(gs_job *job, gs_triangle triangle, gs_view b);

/* The operation that cuBLAS and cuSOLVER accept as the adjoint in the job's precision. */
static inline gs_op gs_adjoint(const gs_job *job) {
    return gs_call_is_complex(job->call) ? GS_OP_ADJOINT : GS_OP_TRANSPOSE;
}

/* Q in LAPACK's form: reflectors below the diagonal, and their scalars. */
typedef struct {
    gs_view reflectors, tau;
} gs_householder;

/* c = op_a(a) op_b(b) */
void gs_dev_matmul(gs_job *job, gs_op op_a, gs_view a, gs_op op_b, gs_view b, gs_view c);

/* to = op(from) */
void gs_copy(gs_job *job, gs_op op, gs_view from, gs_view to);

/* The same into new scratch memory. */
gs_view gs_copy_of(gs_job *job, gs_op op, gs_view from);

/* Each completes a matrix from one triangle. */
void gs_complete_hermitian(gs_job *job, gs_view square, gs_part stored);
void gs_complete_symmetric(gs_job *job, gs_view square, gs_part stored, bool hermitian);

/* From the adjoint of a lower one, whose diagonal is real. */
void gs_set_upper_triangle(gs_job *job, gs_view square, gs_view lower);

/* A copy in new scratch memory of what is on the host. */
void *gs_send(gs_job *job, const void *from, size_t bytes);

/* Row or column j becomes what order[j] was. `order` is on the host. */
void gs_permute(gs_job *job, gs_view matrix, const int64_t *order, bool by_rows);

/* The order that undoes another; NULL if the job has ended. */
const int64_t *gs_inverse_order(gs_job *job, const int64_t *order, int64_t length);

void gs_reverse(gs_job *job, gs_view matrix, bool by_rows);

/* Reverses rows and columns, which makes an upper triangle a lower one. */
static inline void gs_flip(gs_job *job, gs_view square) {
    gs_reverse(job, square, true);
    gs_reverse(job, square, false);
}

/* A matrix's diagonal, as one row. */
static inline gs_view gs_diagonal_of(gs_view square) {
    return (gs_view){square.data, 1, square.cols, square.ld + 1, square.element, 0};
}

/* The one below it, or the one above. */
static inline gs_view gs_next_diagonal(gs_view square, gs_part side) {
    const int64_t below = side == GS_LOWER;
    return gs_diagonal_of(
        gs_view_block(square, (gs_block){below, square.rows - !below, !below, square.cols - below}));
}

/* `to` becomes `from` times a diagonal matrix on `side`, and may be `from` itself. The diagonal is real
 * numbers on the host, in the job's precision. */
void gs_dev_dgmm(gs_job *job, gs_side side, const void *diagonal, gs_view from, gs_view to);

/* A contiguous vector on the host, once the stream has got there; NULL if the job has ended. */
void *gs_fetch(gs_job *job, gs_view vector);

/* The same for a diagonal. */
static inline void *gs_fetch_diagonal(gs_job *job, gs_view diagonal) {
    return gs_fetch(job, gs_copy_of(job, GS_OP_NONE, diagonal));
}

/* Element `index` of an array on the host, in the call's precision. */
static inline gs_complex gs_get_complex(const gs_call *call, const void *array, int64_t index) {
    return gs_call_is_complex(call)
               ? (gs_complex){gs_get_real(call, array, 2 * index), gs_get_real(call, array, 2 * index + 1)}
               : (gs_complex){gs_get_real(call, array, index), 0};
}
