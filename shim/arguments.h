/* Reads arguments as Fortran and CBLAS pass them. src/call/row.h names the reader of each sort. */
#pragma once

#include "src/call/family.h"
#include "src/call/signature.h"

#include <string.h>

/* Fortran passes everything by address. */

static inline char gs_fortran_letter(__attribute__((unused)) gs_call *call, const char *option) {
    return gs_upper_case(*option);
}

static inline gs_op gs_fortran_op(gs_call *call, const char *option) {
    const char letter = gs_fortran_letter(call, option);
    if (letter == 'N')
        return GS_OP_NONE;
    return letter == 'T' ? GS_OP_TRANSPOSE : letter == 'C' ? GS_OP_ADJOINT : GS_OP_INVALID;
}

static inline gs_part gs_fortran_part(gs_call *call, const char *option) {
    return gs_part_from(gs_fortran_letter(call, option));
}

static inline gs_side gs_fortran_side(gs_call *call, const char *option) {
    const char letter = gs_fortran_letter(call, option);
    return letter == 'L' ? GS_LEFT : letter == 'R' ? GS_RIGHT : GS_SIDE_INVALID;
}

static inline gs_diagonal gs_fortran_diagonal(gs_call *call, const char *option) {
    return gs_diagonal_from(gs_fortran_letter(call, option));
}

static inline int64_t gs_fortran_integer(gs_call *call, const void *integer) {
    return gs_get_integer(call, integer, 0);
}

static inline gs_scalar gs_fortran_scalar(gs_call *call, const void *address) {
    gs_scalar value = {.d = {0}};
    memcpy(&value, address, gs_call_element(call));
    return value;
}

static inline gs_scalar gs_fortran_real(gs_call *call, const void *address) {
    gs_scalar value = {.d = {0}};
    memcpy(&value, address, gs_real_size(gs_call_precision(call)));
    return value;
}

static inline const void *gs_fortran_input(__attribute__((unused)) gs_call *call, const void *address) {
    return address;
}

static inline void *gs_fortran_output(__attribute__((unused)) gs_call *call, void *address) {
    return address;
}

static inline void *gs_fortran_work(gs_call *call, void *work) {
    return call->lapack.work = work;
}

static inline int64_t gs_fortran_lwork(gs_call *call, const void *length) {
    return call->lapack.work_length = gs_fortran_integer(call, length);
}

static inline void *gs_fortran_info(gs_call *call, void *info) {
    return call->lapack.info = info;
}

/* CBLAS passes all but arrays and complex scalars by value. */

/* A CBLAS integer of either width. Both travel in a 64-bit register or stack slot; of a 32-bit one, the upper
 * half is junk. */
typedef int64_t gs_cblas_int;

typedef struct {
    gs_call *call;
    int layout;
} gs_cblas;

/* An invalid layout makes every option invalid. */
static inline bool gs_cblas_is(gs_cblas from, int option, int constant) {
    return option == constant && (from.layout == GS_ROW_MAJOR || from.layout == GS_COL_MAJOR);
}

static inline gs_op gs_cblas_op(gs_cblas from, int option) {
    if (gs_cblas_is(from, option, GS_NO_TRANS))
        return GS_OP_NONE;
    return gs_cblas_is(from, option, GS_TRANS)        ? GS_OP_TRANSPOSE
           : gs_cblas_is(from, option, GS_CONJ_TRANS) ? GS_OP_ADJOINT
                                                      : GS_OP_INVALID;
}

static inline gs_part gs_cblas_part(gs_cblas from, int option) {
    return gs_cblas_is(from, option, GS_CBLAS_UPPER)   ? GS_UPPER
           : gs_cblas_is(from, option, GS_CBLAS_LOWER) ? GS_LOWER
                                                       : GS_PART_INVALID;
}

static inline gs_side gs_cblas_side(gs_cblas from, int option) {
    return gs_cblas_is(from, option, GS_CBLAS_LEFT)    ? GS_LEFT
           : gs_cblas_is(from, option, GS_CBLAS_RIGHT) ? GS_RIGHT
                                                       : GS_SIDE_INVALID;
}

static inline gs_diagonal gs_cblas_diagonal(gs_cblas from, int option) {
    return gs_cblas_is(from, option, GS_CBLAS_UNIT)       ? GS_UNIT
           : gs_cblas_is(from, option, GS_CBLAS_NON_UNIT) ? GS_NON_UNIT
                                                          : GS_DIAGONAL_INVALID;
}

static inline int64_t gs_cblas_integer(gs_cblas from, gs_cblas_int integer) {
    return from.call->width == 8 ? integer : (int32_t)integer;
}

static inline gs_scalar gs_cblas_float(__attribute__((unused)) gs_cblas from, float value) {
    return (gs_scalar){.s = {value}};
}

static inline gs_scalar gs_cblas_double(__attribute__((unused)) gs_cblas from, double value) {
    return (gs_scalar){.d = {value}};
}

static inline gs_scalar gs_cblas_complex(gs_cblas from, const void *address) {
    return gs_fortran_scalar(from.call, address);
}

#define gs_cblas_scalar(from, value)    \
    _Generic((value), float             \
             : gs_cblas_float, double   \
             : gs_cblas_double, default \
             : gs_cblas_complex)(from, value)
#define gs_cblas_real gs_cblas_scalar

static inline const void *gs_cblas_input(__attribute__((unused)) gs_cblas from, void *address) {
    return address;
}

static inline void *gs_cblas_output(__attribute__((unused)) gs_cblas from, void *address) {
    return address;
}

/* Describes a call whose arguments have been read. */
static inline gs_reason gs_describe_cblas(gs_cblas from) {
    if (from.layout == GS_ROW_MAJOR)
        from.call->family->transpose(from.call);
    return from.call->family->describe(from.call);
}
