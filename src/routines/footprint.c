#include "src/routines/footprint.h"

#include "src/device/kernel_abi.h"
#include "src/exec/tile.h"

/* For each row and column: the probes of a check, the pivots and the guard's sizes. */
static const double BYTES_FOR_LINE = 128;

/* In copies of the first two operands. What cuSOLVER takes differs between its releases. It documents one
 * copy for getrf. */
static const struct {
    int own[2], solver;
} copies[GS_FAMILY_COUNT] = {
    [GS_GETRF] = {.solver = 1},   [GS_GESV] = {.own = {0, 1}},
    [GS_GETRS] = {.own = {0, 1}}, [GS_GETRI] = {.own = {1}},
    [GS_POTRF] = {.solver = 1},   [GS_POTRI] = {.own = {1}},
    [GS_TRTRI] = {.own = {1}},    [GS_GEQRF] = {.solver = 1},
    [GS_ORGQR] = {.solver = 1},   [GS_ORMQR] = {.own = {1}, .solver = 1},
};

static double bytes_of(const gs_operand *operand) {
    return operand->rows > 0
               ? (double)gs_view_bytes(gs_lay_out(operand, NULL, operand->rows, operand->cols), 1)
               : 0;
}

/* A check of reflectors forms a Gram matrix for each slice of each panel: see probes.c. */
static double gram_bytes(const gs_call *call) {
    enum { AMPLE_SLICES = 512 };
    const int64_t panels =
        gs_divide_up(call->size[GS_K] * (gs_call_is_complex(call) ? 2 : 1), GS_PANEL_LINES);
    const int64_t slices = gs_min(AMPLE_SLICES, panels * (call->operand[0].rows / GS_PANEL_LINES));
    return (double)gs_max(panels, slices) * GS_PANEL_ELEMENTS * sizeof(double);
}

double gs_least_scratch(const gs_call *call) {
    const int *own = copies[gs_family_of(call->routine)].own;
    return own[0] + own[1] > 0 ? own[0] * bytes_of(&call->operand[0]) + own[1] * bytes_of(&call->operand[1])
                               : 0;
}

double gs_likely_scratch(const gs_call *call) {
    const gs_work_kind kind = gs_kind_of(call->routine);
    return gs_least_scratch(call) + copies[gs_family_of(call->routine)].solver * bytes_of(&call->operand[0]) +
           BYTES_FOR_LINE * (double)(call->size[GS_M] + call->size[GS_N]) +
           (kind == GS_QR || kind == GS_REFLECTION ? gram_bytes(call) : 0);
}

double gs_likely_footprint(const gs_call *call) {
    double bytes = gs_likely_scratch(call);
    for (int i = 0; i < call->operand_count; i++)
        bytes += bytes_of(&call->operand[i]);
    return bytes;
}
