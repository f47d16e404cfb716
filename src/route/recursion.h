/* What the recursive algorithms of out_of_core.c are made of: calls on blocks of the program's matrices,
 * which the GPU does if they fit, and the CPU library if the GPU hands them back.
 *
 * An algorithm runs twice. The rehearsal touches no matrix, and only finds out what the real run needs. */
#pragma once

#include "src/call/matrix.h"
#include "src/host/sweep.h"
#include "src/route/route.h"
#include "src/runtime/thread_state.h"

typedef enum {
    GS_STEP_GEMM, /* these three run in blocks by themselves */
    GS_STEP_SYRK,
    GS_STEP_HERK,
    GS_STEP_TRSM,
    GS_STEP_TRMM,
    GS_STEP_TRTRI,
    GS_STEP_TRTRI_FROM_RIGHT,
    GS_STEP_LAUUM,
    GS_STEP_GETRF,
    GS_STEP_POTRF,
    GS_STEP_GEQRF,
    GS_STEP_ORGQR,
    GS_STEP_ORMQR,
    GS_STEP_COUNT
} gs_step;

typedef struct {
    const gs_call *whole;
    gs_thread_state *program; /* in which the CPU library computes */
    double room;              /* bytes of GPU memory; it shrinks when a block is refused */
    double least_room;        /* a block that is refused although it needs no more goes to the CPU */

    bool is_rehearsal;
    double seconds_left; /* of what the call may be predicted to take; negative if it cannot run in blocks */
    void *cpu_routine[GS_STEP_COUNT];

    gs_args args; /* of the next step */
    int64_t info; /* of the last */
    void *work;   /* the program's, for the CPU library's QR routines */
    int64_t work_length;
    char *memory; /* on the host */
    size_t memory_bytes;

    gs_outcome outcome; /* of all steps; the reason is that of the first to be handed back */
    gs_call block;
    gs_routing routing;
} gs_recursion;

/* Fills in `cpu_routine`. False if the CPU library could not redo every step. */
bool gs_find_cpu_routines(gs_recursion *r);

/* Makes the call that is in `args`, unless it is too large and `may_split`. Tells whether it did. */
bool gs_try_step(gs_recursion *r, gs_step step, bool may_split);

/* c += alpha op_a(a) op_b(b) */
void gs_step_gemm(gs_recursion *r, double alpha, gs_op op_a, gs_matrix a, gs_op op_b, gs_matrix b,
                  gs_matrix c);

/* `part` of c += alpha op(a) op(a)* */
void gs_step_herk(gs_recursion *r, double alpha, gs_op op, gs_matrix a, gs_part part, gs_matrix c);

/* Tells whether a pass over `a` is to be made now. A rehearsal only counts its time. */
bool gs_may_sweep(gs_recursion *r, gs_matrix a);

static inline gs_op gs_adjoint_op(const gs_recursion *r) {
    return gs_call_is_complex(r->whole) ? GS_OP_ADJOINT : GS_OP_TRANSPOSE;
}

/* Narrower blocks would gain nothing on any GPU. */
static inline bool gs_may_halve(int64_t size) {
    return size >= 32;
}

/* About half, in whole blocks of cuBLAS's where that changes little. */
static inline int64_t gs_half(int64_t size) {
    return size >= 2048 ? gs_round_up(size / 2, 64) : size / 2;
}

/* For LU and QR: the columns to factor first. A wide matrix begins with its square. */
static inline int64_t gs_first_panel(gs_matrix a) {
    return a.cols > a.rows ? a.rows : gs_half(a.cols);
}
