#include "src/call.h"

#include <math.h>
#include <string.h>

gs_scalar gs_call_scalar(const gs_call *call, double value) {
    return gs_is_double(gs_call_precision(call)) ? (gs_scalar){.d = {value}}
                                                 : (gs_scalar){.s = {(float)value}};
}

static double component(const gs_call *call, const gs_scalar *scalar, int index) {
    return gs_is_double(gs_call_precision(call)) ? scalar->d[index] : scalar->s[index];
}

static bool is_zero(const gs_call *call, const gs_scalar *scalar) {
    return component(call, scalar, 0) == 0 && component(call, scalar, 1) == 0;
}

static bool is_finite(const gs_call *call, const gs_scalar *scalar) {
    return isfinite(component(call, scalar, 0)) && isfinite(component(call, scalar, 1));
}

gs_reason gs_call_set_scalars(gs_call *call, const void *alpha, const void *beta) {
    call->alpha = call->beta = (gs_scalar){.d = {0}};
    memcpy(&call->alpha, alpha, gs_call_element(call));
    memcpy(&call->beta, beta, gs_call_element(call));
    if (is_zero(call, &call->alpha) || call->size[GS_M] == 0 || call->size[GS_N] == 0 ||
        call->size[GS_K] == 0)
        return GS_QUICK_RETURN;
    return is_finite(call, &call->alpha) && is_finite(call, &call->beta) ? GS_OK : GS_SPECIAL_VALUES;
}

int gs_call_result_access(const gs_call *call) {
    return is_zero(call, &call->beta) ? GS_WRITE : GS_READ | GS_WRITE;
}

bool gs_call_add_matrix(gs_call *call, const void *data, int64_t ld, gs_op op, gs_axis rows, gs_axis cols,
                        int access) {
    bool turned = gs_op_turns(op);
    gs_operand *matrix = &call->operand[call->operand_count++];
    *matrix = (gs_operand){.data = (char *)data,
                           .ld = ld,
                           .access = access,
                           .row_axis = turned ? cols : rows,
                           .col_axis = turned ? rows : cols};
    matrix->rows = call->size[matrix->row_axis];
    matrix->cols = call->size[matrix->col_axis];
    return op != GS_OP_INVALID && matrix->rows >= 0 && matrix->cols >= 0 && ld >= gs_max(1, matrix->rows);
}

bool gs_call_add_vector(gs_call *call, const void *data, int64_t increment, gs_axis axis, int access) {
    int64_t length = call->size[axis];
    call->has_vectors = true;
    if (increment == 1 || length <= 1)
        return gs_call_add_matrix(call, data, gs_max(1, length), GS_OP_NONE, axis, GS_N, access) &&
               increment != 0;
    uintptr_t first = (uintptr_t)data;
    if (increment < 0)
        first -= (uintptr_t)(length - 1) * (uintptr_t)increment * gs_call_element(call);
    gs_call_add_matrix(call, (const void *)first, increment, GS_OP_TRANSPOSE, axis, GS_N, access);
    return increment != 0;
}

static bool holds(const gs_operand *outer, const gs_operand *inner) {
    return outer->access == GS_READ && inner->access == GS_READ && outer->data == inner->data &&
           outer->ld == inner->ld && outer->part == inner->part && outer->rows >= inner->rows &&
           outer->cols >= inner->cols;
}

int gs_call_holder(const gs_call *call, int index) {
    const gs_operand *self = &call->operand[index];
    for (int i = 0; i < call->operand_count && !call->has_vectors; i++)
        if (holds(&call->operand[i], self) && (i < index || !holds(self, &call->operand[i])))
            return i;
    return index;
}

/* `count` runs of `length` bytes, `stride` apart, from the lowest address up. */
typedef struct {
    uintptr_t start, length, stride, count;
} runs;

static runs runs_of(const gs_operand *operand, size_t element) {
    uintptr_t step = (uintptr_t)operand->ld * element;
    runs all = {(uintptr_t)operand->data, (uintptr_t)operand->rows * element, step, (uintptr_t)operand->cols};
    if (operand->ld < 0) {
        all.start += (all.count - 1) * step;
        all.stride = -step;
    }
    return all;
}

static bool overlap(runs low, runs high) {
    if (low.start + (low.count - 1) * low.stride + low.length <= high.start)
        return false;
    if (low.count == 1 && high.count > 1)
        return true; /* the higher starts inside the lower's only run */
    if (high.count > 1 && high.stride % low.stride != 0)
        return true; /* not blocks of one matrix: assume the worst */
    uintptr_t offset = (high.start - low.start) % low.stride;
    return offset < low.length || offset + high.length > low.stride;
}

bool gs_call_overlaps(const gs_call *call) {
    runs result = runs_of(gs_call_result(call), gs_call_element(call));
    for (int i = 0; i < call->operand_count - 1; i++) {
        runs input = runs_of(&call->operand[i], gs_call_element(call));
        if (input.start < result.start ? overlap(input, result) : overlap(result, input))
            return true;
    }
    return false;
}

void gs_call_traffic(const gs_call *call, double *up, double *down) {
    *up = *down = 0;
    for (int i = 0; i < call->operand_count; i++) {
        const gs_operand *operand = &call->operand[i];
        double bytes =
            gs_stored_elements(operand->part, operand->rows, operand->cols) * (double)gs_call_element(call);
        if ((operand->access & GS_READ) && gs_call_holder(call, i) == i)
            *up += bytes;
        if (operand->access & GS_WRITE)
            *down += bytes;
    }
}
