/* What gemm lends to the other products. */
#pragma once

#include "src/gpu/job.h"

double gs_product_flops(const gs_call *call);

/* One tile of operand 2 = alpha op[0](operand 0) op[1](operand 1) + beta operand 2. */
gs_reason gs_product_launch(gs_job *job, const gs_tile *tile);

/* The first tile along K scales the result; later ones add to it. */
static inline gs_scalar gs_product_beta(const gs_call *call, const gs_tile *tile) {
    return tile->from[GS_K] == 0 ? call->beta : gs_call_scalar(call, 1);
}

static inline cublasOperation_t gs_cublas_op(gs_op op) {
    return op == GS_OP_NONE ? CUBLAS_OP_N : op == GS_OP_TRANSPOSE ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static inline cublasFillMode_t gs_cublas_fill(gs_part part) {
    return part == GS_UPPER ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}
