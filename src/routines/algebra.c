#include "src/routines/algebra.h"

#include "src/exec/kernels.h"
#include "src/exec/scratch.h"

#include <string.h>

void gs_dev_gemm(gs_job *job, gs_scalar alpha, gs_op op_a, gs_view a, gs_op op_b, gs_view b, gs_scalar beta,
                 gs_view c) {
    GS_BLAS(gemm, job, gs_cublas_op(op_a), gs_cublas_op(op_b), c.rows, c.cols,
            gs_op_turns(op_a) ? a.rows : a.cols, &alpha, a.data, a.ld, b.data, b.ld, &beta, c.data, c.ld);
}

void gs_dev_herk(gs_job *job, double alpha, gs_op op, gs_view a, double beta, gs_view c, gs_part part) {
    const gs_scalar scalars[] = {gs_call_scalar(job->call, alpha), gs_call_scalar(job->call, beta)};
    GS_BLAS(herk, job, gs_cublas_fill(part), gs_cublas_op(op), c.rows, gs_op_turns(op) ? a.rows : a.cols,
            &scalars[0], a.data, a.ld, &scalars[1], c.data, c.ld);
}

void gs_dev_trmm(gs_job *job, gs_scalar alpha, gs_triangle triangle, gs_view b, gs_view c) {
    GS_BLAS(trmm, job, gs_cublas_side(triangle.side), gs_cublas_fill(triangle.part),
            gs_cublas_op(triangle.op), gs_cublas_diagonal(triangle.unit_diagonal), b.rows, b.cols, &alpha,
            triangle.square.data, triangle.square.ld, b.data, b.ld, c.data, c.ld);
}

void gs_dev_trsm(gs_job *job, gs_scalar alpha, gs_triangle triangle, gs_view b) {
    GS_BLAS(trsm, job, gs_cublas_side(triangle.side), gs_cublas_fill(triangle.part),
            gs_cublas_op(triangle.op), gs_cublas_diagonal(triangle.unit_diagonal), b.rows, b.cols, &alpha,
            triangle.square.data, triangle.square.ld, b.data, b.ld);
}

/* For one column, trsv is several times quicker than trsm. */
void gs_dev_trtrs(gs_job *job, gs_triangle triangle, gs_view b) {
    if (triangle.side == GS_LEFT && b.cols == 1)
        GS_BLAS(trsv, job, gs_cublas_fill(triangle.part), gs_cublas_op(triangle.op),
                gs_cublas_diagonal(triangle.unit_diagonal), b.rows, triangle.square.data, triangle.square.ld,
                b.data, 1);
    else
        gs_dev_trsm(job, gs_call_scalar(job->call, 1), triangle, b);
}

void gs_dev_matmul(gs_job *job, gs_op op_a, gs_view a, gs_op op_b, gs_view b, gs_view c) {
    gs_dev_gemm(job, gs_call_scalar(job->call, 1), op_a, a, op_b, b, gs_call_scalar(job->call, 0), c);
}

void gs_copy(gs_job *job, gs_op op, gs_view from, gs_view to) {
    const gs_scalar one = gs_call_scalar(job->call, 1);
    const gs_scalar zero = gs_call_scalar(job->call, 0);
    GS_BLAS(geam, job, gs_cublas_op(op), CUBLAS_OP_N, to.rows, to.cols, &one, from.data, from.ld, &zero,
            to.data, to.ld, to.data, to.ld);
}

gs_view gs_copy_of(gs_job *job, gs_op op, gs_view from) {
    gs_view to = gs_op_turns(op) ? gs_scratch_matrix(job, from.cols, from.rows)
                                 : gs_scratch_matrix(job, from.rows, from.cols);
    gs_copy(job, op, from, to);
    return to;
}

void gs_complete_symmetric(gs_job *job, gs_view square, gs_part stored, bool hermitian) {
    const gs_block all = {0, square.rows, 0, square.cols};
    gs_reflect(job, square, square, all, stored, hermitian);
    if (hermitian)
        gs_make_diagonal_real(job, square, all);
}

void gs_complete_hermitian(gs_job *job, gs_view square, gs_part stored) {
    gs_complete_symmetric(job, square, stored, true);
}

void gs_set_upper_triangle(gs_job *job, gs_view square, gs_view lower) {
    gs_reflect(job, square, lower, (gs_block){0, square.rows, 0, square.cols}, GS_LOWER, true);
    gs_copy(job, GS_OP_NONE, gs_diagonal_of(lower), gs_diagonal_of(square));
}

void *gs_send(gs_job *job, const void *from, size_t bytes) {
    void *sent = gs_scratch(job, bytes);
    gs_job_write(job, sent, from, bytes);
    return sent;
}

void gs_permute(gs_job *job, gs_view matrix, const int64_t *order, bool by_rows) {
    if (matrix.rows == 0 || matrix.cols == 0)
        return;
    const size_t mark = gs_scratch_mark(job);
    const int64_t *sent = gs_send(job, order, (size_t)(by_rows ? matrix.rows : matrix.cols) * sizeof *order);
    gs_view gathered = matrix;
    gathered.data = gs_scratch(job, gs_view_bytes(gathered, 1));
    gs_gather(job, gathered, matrix, sent, by_rows);
    gs_copy(job, GS_OP_NONE, gathered, matrix);
    gs_scratch_rewind(job, mark);
}

const int64_t *gs_inverse_order(gs_job *job, const int64_t *order, int64_t length) {
    int64_t *inverse = gs_host_scratch(job, (size_t)length * sizeof *inverse);
    for (int64_t i = 0; inverse && i < length; i++)
        inverse[order[i]] = i;
    return inverse;
}

void gs_reverse(gs_job *job, gs_view matrix, bool by_rows) {
    const int64_t length = by_rows ? matrix.rows : matrix.cols;
    int64_t *order = gs_host_scratch(job, (size_t)length * sizeof *order);
    for (int64_t i = 0; order && i < length; i++)
        order[i] = length - 1 - i;
    gs_permute(job, matrix, order, by_rows);
}

void gs_dev_dgmm(gs_job *job, gs_side side, const void *diagonal, gs_view from, gs_view to) {
    const int64_t order = side == GS_LEFT ? to.rows : to.cols;
    const size_t element = gs_call_element(job->call);
    char *on_host = gs_host_scratch(job, (size_t)order * element);
    for (int64_t i = 0; on_host && i < order; i++) {
        const gs_scalar value = gs_call_scalar(job->call, gs_get_real(job->call, diagonal, i));
        memcpy(on_host + (size_t)i * element, &value, element);
    }
    const void *on_device = gs_send(job, on_host, (size_t)order * element);
    GS_BLAS(dgmm, job, gs_cublas_side(side), to.rows, to.cols, from.data, from.ld, on_device, 1, to.data,
            to.ld);
}

void *gs_fetch(gs_job *job, gs_view vector) {
    const size_t bytes = (size_t)(vector.rows * vector.cols * vector.element);
    void *copy = gs_host_scratch(job, bytes);
    return gs_job_read(job, copy, vector.data, bytes) ? copy : NULL;
}
