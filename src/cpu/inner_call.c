#include "src/cpu/inner_call.h"

#include "src/call/signature.h"
#include "src/cpu/bind.h"
#include "src/cpu/fallback.h"
#include "src/cpu/forwarder.h"
#include "src/cpu/modules.h"
#include "src/runtime/signals.h"

#include <stdio.h>

/* The argument of this name, as Fortran takes it. A library with 32-bit integers finds them in the lower
 * halves. */
static const void *argument(const gs_call *call, const char *name) {
    const bool a_is_second = call->operand[1].mirror != GS_UNMIRRORED; /* symm from the right */
    const gs_operand *a = &call->operand[a_is_second];
    const gs_operand *b = &call->operand[!a_is_second];
    const gs_operand *c = gs_call_result(call);
    /* trtri's operand leaves out a unit diagonal. */
    const gs_trtri_args *trtri = gs_family_of(call->routine) == GS_TRTRI ? &call->args.trtri : NULL;
    const struct {
        const char *name;
        const void *value;
    } arguments[] = {
        {"side", call->side == GS_LEFT ? "L" : "R"},
        {"uplo", gs_part_letter(gs_is_triangle(a->part) ? a->part : c->part)},
        {"trans", gs_op_letter(call->op[0])},
        {"transa", gs_op_letter(call->op[0])},
        {"transb", gs_op_letter(call->op[1])},
        {"diag", (trtri ? trtri->diag == GS_UNIT : call->unit_diagonal) ? "U" : "N"},
        {"m", &call->size[GS_M]},
        {"n", &call->size[GS_N]},
        {"k", &call->size[GS_K]},
        {"alpha", &call->alpha},
        {"beta", &call->beta},
        {"a", trtri ? trtri->a : a->data},
        {"lda", &a->ld},
        {"b", b->data},
        {"ldb", &b->ld},
        {"c", c->data},
        {"ldc", &c->ld},
        {"tau", b->data},
        {"ipiv", call->lapack.pivots},
        {"work", call->lapack.work},
        {"lwork", &call->lapack.work_length},
        {"info", call->lapack.info},
    };
    size_t i = 0;
    while (i + 1 < sizeof arguments / sizeof *arguments && strcmp(arguments[i].name, name) != 0)
        i++;
    return arguments[i].value;
}

/* What follows the arguments is the lengths of the options. */
static void list_arguments(const gs_call *call, const void *given[GS_MOST_ARGUMENTS]) {
    const gs_parameter *signature = gs_signature(call->routine);
    for (int i = 0; i < GS_MOST_ARGUMENTS; i++)
        given[i] = signature[i].name ? argument(call, signature[i].name) : (const void *)1;
}

void gs_run_fortran_routine(void *routine, const gs_call *call) {
    const void *given[GS_MOST_ARGUMENTS];
    list_arguments(call, given);
    gs_call_fortran(routine, given);
}

void gs_run_level3_on_cpu(const gs_call *call) {
    if (call->uses_fallback) {
        gs_fall_back(call, true);
    } else if (strstr(call->binding->symbol->name, "cblas_")) {
        const void *given[GS_MOST_ARGUMENTS];
        list_arguments(call, given);
        gs_call_cblas(call->binding->routine, call->routine, GS_COL_MAJOR, given);
    } else {
        gs_run_fortran_routine(call->binding->routine, call);
    }
}

void *gs_routine_beside(const gs_call *call, const char *name) {
    const char *spelling = call->binding->symbol->name;
    const char *plain = gs_routine_name(call->routine);
    const char *letter = strstr(spelling, plain);
    char wanted[32];
    const sigset_t mask = gs_block_signals();
    snprintf(wanted, sizeof wanted, "%.*s%s%s", (int)(letter + 1 - spelling), spelling, name,
             letter + strlen(plain));
    void *routine = gs_symbol_beside(gs_behind_relay(call->binding->routine), wanted);
    gs_restore_signals(&mask);
    return routine;
}
