/* What LAPACK's families share. A scalar that LAPACK does not look at while it checks its arguments is read
 * only once the call has work to do: a query may pass NULL for it. */
#pragma once

#include "src/routines/routines.h"

enum { GS_GETRI_BLOCK = 64 }; /* the reference LAPACK's, which sets getri's workspace */

static inline void gs_set_sizes(gs_call *call, int64_t m, int64_t n, int64_t k) {
    call->size[GS_M] = m;
    call->size[GS_N] = n;
    call->size[GS_K] = k;
}

static inline bool gs_add_square(gs_call *call, const void *a, int64_t lda, gs_part part, int access) {
    gs_operand *square = &call->operand[call->operand_count];
    bool valid = gs_call_add_array(call, a, call->size[GS_M], call->size[GS_M], lda, access);
    square->part = part;
    return valid && part != GS_PART_INVALID;
}

static inline void gs_add_reals(gs_call *call, void *values, int64_t length) {
    gs_call_add_list(call, values, length, gs_real_size(gs_call_precision(call)), GS_WRITE);
}

static inline bool gs_is_one_of(char option, const char *letters) {
    while (*letters && *letters != option)
        letters++;
    return *letters != 0;
}

/* LAPACK takes T of a real Q and C of a complex one, and not the other way round. */
static inline bool gs_is_op_of_q(const gs_call *call, gs_op op) {
    return op == GS_OP_NONE || op == (gs_call_is_complex(call) ? GS_OP_ADJOINT : GS_OP_TRANSPOSE);
}

/* The end of a description. A size of zero makes a quick return. */
static inline gs_reason gs_lapack_verdict(const gs_call *call, bool valid) {
    const gs_lapack *lapack = &call->lapack;
    if (valid && lapack->work_length == -1)
        return GS_WORKSPACE_QUERY;
    if (!valid || (lapack->least_work > 0 && lapack->work_length < 1))
        return GS_INVALID;
    return call->size[GS_M] == 0 || call->size[GS_N] == 0 || call->size[GS_K] == 0 ? GS_QUICK_RETURN : GS_OK;
}

/* The same for a routine whose workspace is documented to need `least` elements. It is a double, since sizes
 * have not been checked. */
static inline gs_reason gs_workspace_verdict(gs_call *call, bool valid, double least) {
    call->lapack.least_work = least < 1 ? 1 : least < 0x1p62 ? (int64_t)least : INT64_MAX;
    return gs_lapack_verdict(call, valid);
}

/* Once the CPU library has answered a workspace query: whether it would take the workspace that was given.
 * For an SVD it asks for less than its documents do. */
static inline bool gs_workspace_suffices(const gs_call *call) {
    const gs_lapack *lapack = &call->lapack;
    return lapack->work_length >= lapack->least_work ||
           (gs_kind_of(call->routine) == GS_SINGULAR_VALUES &&
            (double)lapack->work_length >= gs_get_real(call, lapack->work, 0));
}

/* After a problem too small for blocks, LAPACK's work[0] is n rather than the answer to a query. */
static inline void gs_report_unblocked_work(const gs_call *call, int64_t largest_unblocked) {
    if (call->size[GS_K] <= largest_unblocked)
        gs_set_real(call, call->lapack.work, 0, (double)call->size[GS_N]);
}

static inline double gs_extent(const gs_call *call, gs_axis axis) {
    return (double)call->size[axis];
}

/* For numbers that have passed the guard. The build makes the root one instruction, so that no libm is
 * needed. */
static inline double gs_modulus(double real, double imaginary) {
    return imaginary == 0 ? __builtin_fabs(real) : __builtin_sqrt(real * real + imaginary * imaginary);
}

/* For a routine that works in place on one triangle. */
gs_reason gs_describe_triangle(gs_call *call, gs_part part, int64_t n, void *a, int64_t lda);

double gs_getrf_flops(const gs_call *call);
double gs_getri_flops(const gs_call *call);
double gs_potrf_flops(const gs_call *call);
double gs_potrs_flops(const gs_call *call);
double gs_posv_flops(const gs_call *call);
double gs_geqrf_flops(int64_t m, int64_t n);

/* Sends the order into which `count` pivots put `rows` rows, or its inverse. They are the call's own if
 * `found` is NULL. If one names no row, the job ends. */
const int64_t *gs_send_order(struct gs_job *job, const int64_t *found, int64_t count, int64_t rows,
                             bool inverse);
