/* One call as data. Everything here is column-major with 64-bit sizes, whatever the caller used. */
#pragma once

#include "policy/reason.h"
#include "src/call/routine.h"

#include <float.h>
#include <stdint.h>

typedef enum { GS_OP_NONE, GS_OP_TRANSPOSE, GS_OP_ADJOINT, GS_OP_CONJUGATE, GS_OP_INVALID } gs_op;
typedef enum { GS_FULL, GS_UPPER, GS_LOWER, GS_BANDED, GS_PART_INVALID } gs_part;
typedef enum { GS_NON_UNIT, GS_UNIT, GS_DIAGONAL_INVALID } gs_diagonal;
typedef enum { GS_LEFT, GS_RIGHT, GS_SIDE_INVALID } gs_side;
/* What is spent is a copy on the GPU that the call may destroy. An operand with no access is scratch memory.
 */
typedef enum { GS_READ = 1, GS_WRITE = 2, GS_SPEND = 4 } gs_access;
/* How the GPU's copy of a triangle is completed to a whole matrix. */
typedef enum { GS_UNMIRRORED, GS_SYMMETRIC, GS_HERMITIAN } gs_mirror;

/* The loops of a product: the result is M by N, sums run over K, and a batch has ITEM of them. A result that
 * is worked on in place along a triangle travels in parts of SPAN, which may be larger than those computed. A
 * side of an operand that follows no loop is UNCUT. */
typedef enum { GS_M, GS_N, GS_K, GS_ITEM, GS_SPAN, GS_AXIS_COUNT, GS_UNCUT = GS_AXIS_COUNT } gs_axis;

/* Band storage leaves two corners of its array unused. */
typedef struct {
    int64_t above, matrix_rows; /* the diagonals above the main one, and the matrix's height */
} gs_band;

/* A matrix in host memory, or one for each item of a batch. A vector with an increment is one row, whose `ld`
 * may be negative. */
typedef struct {
    char *data; /* element (0, 0) of the first item */
    int64_t rows, cols, ld, element;
    gs_part part; /* nothing outside it is read or written */
    gs_mirror mirror;
    int access; /* gs_access bits */
    gs_axis row_axis, col_axis;
    gs_band band;
    int64_t stride;     /* bytes from one item to the next; 0 if they all share this matrix */
    char *const *items; /* or the address of each */
} gs_operand;

static inline bool gs_has_items(const gs_operand *operand) {
    return operand->stride != 0 || operand->items;
}

static inline char *gs_item(const gs_operand *operand, int64_t item) {
    return operand->items ? operand->items[item]
                          : (char *)((uintptr_t)operand->data + (uintptr_t)(item * operand->stride));
}

static inline bool gs_is_triangle(gs_part part) {
    return part == GS_UPPER || part == GS_LOWER;
}

/* cuBLAS loads a complex double with an instruction that faults unless it is aligned. */
typedef union {
    float s[2];
    _Alignas(16) double d[2];
} gs_scalar;

/* For each family, gs_NAME_args has a member for each argument in its row. */
#define GS_MEMBER(precision, passing, reader, type, name) type name;
#define ROW(id, name, complex_name, precisions, kind, gate, helper, names, arguments) \
    typedef struct {                                                                  \
        GS_FOR_ARGUMENTS(GS_MEMBER, any, arguments)                                   \
    } gs_##name##_args;
#include "src/call/routines.def"

/* Twins whose rows have arguments of the same types, such as trmm and trsm, may read either member. */
typedef union {
#define ROW(id, name, ...) gs_##name##_args name;
#include "src/call/routines.def"
} gs_args;

/* What the steps that LAPACK's families share need of a call. */
typedef struct {
    void *pivots, *work, *info;
    int64_t work_length, least_work; /* as given, and as documented */
    int bad_argument;                /* of a batch, counted from 1 */
    void *prepared;                  /* from a family's prepare to its conclude */
} gs_lapack;

enum { GS_MAX_OPERANDS = 6 };

typedef struct gs_call {
    gs_routine routine;
    const struct gs_family *family;
    int width;   /* bytes in the caller's integers */
    int threads; /* that may copy for it; set before it is routed */
    int64_t size[GS_AXIS_COUNT];
    int operand_count; /* in BLAS, the last operand is the result */
    gs_operand operand[GS_MAX_OPERANDS];
    gs_op op[2];
    gs_side side;
    bool has_vectors, conjugated, unit_diagonal;
    gs_scalar alpha, beta;
    gs_args args; /* as they were given, but column-major; the fields above are derived from them */
    gs_lapack lapack;
    void *helper; /* a second routine of the CPU library, which the family's row asks for */
    const struct gs_binding *binding; /* to that library */
    const void *caller;
    bool from_lapack;               /* found out only under GPUSHIM_MATH=tf32 */
    bool is_block;                  /* of a LAPACK call that does not fit in GPU memory */
    bool uses_fallback;             /* the CPU route is built on the helper */
    const struct gs_groups *groups; /* of a batch that has several shapes; the rest is then one of them */
} gs_call;

static inline bool gs_op_turns(gs_op op) {
    return op == GS_OP_TRANSPOSE || op == GS_OP_ADJOINT;
}

/* As Fortran takes them. What is invalid stays so. */
static inline const char *gs_op_letter(gs_op op) {
    return &"NTC??"[op];
}

static inline const char *gs_part_letter(gs_part part) {
    return &"?UL??"[part];
}

/* Fortran's options count in either case, whatever the locale. */
static inline char gs_upper_case(char letter) {
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

/* These two take a letter in upper case. */
static inline gs_part gs_part_from(char letter) {
    return letter == 'U' ? GS_UPPER : letter == 'L' ? GS_LOWER : GS_PART_INVALID;
}

static inline gs_diagonal gs_diagonal_from(char letter) {
    return letter == 'U' ? GS_UNIT : letter == 'N' ? GS_NON_UNIT : GS_DIAGONAL_INVALID;
}

static inline gs_precision gs_call_precision(const gs_call *call) {
    return gs_precision_of(call->routine);
}

static inline bool gs_call_is_complex(const gs_call *call) {
    return gs_is_complex(gs_call_precision(call));
}

static inline double gs_call_epsilon(const gs_call *call) {
    return gs_is_double(gs_call_precision(call)) ? DBL_EPSILON : FLT_EPSILON;
}

static inline size_t gs_call_element(const gs_call *call) {
    return gs_element_size(gs_call_precision(call));
}

static inline const gs_operand *gs_call_result(const gs_call *call) {
    return &call->operand[call->operand_count - 1];
}

static inline int64_t gs_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t gs_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t gs_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t gs_round_up(int64_t value, int64_t multiple) {
    return gs_divide_up(value, multiple) * multiple;
}

/* 1 for a call that is no batch. */
static inline int64_t gs_call_items(const gs_call *call) {
    return gs_max(1, call->size[GS_ITEM]);
}

static inline int64_t gs_call_size(const gs_call *call, gs_axis axis) {
    return axis >= GS_ITEM ? gs_max(1, call->size[axis]) : call->size[axis];
}

/* For a call with a triangle on one side: the axis of the result that runs along it, and the other. */
static inline gs_axis gs_triangle_axis(const gs_call *call) {
    return call->side == GS_LEFT ? GS_M : GS_N;
}

static inline gs_axis gs_panel_axis(const gs_call *call) {
    return call->side == GS_LEFT ? GS_N : GS_M;
}

/* The first row that column `col` stores, and the row after its last. */
static inline int64_t gs_stored_top(gs_part part, gs_band band, int64_t col) {
    return part == GS_LOWER ? col : part == GS_BANDED ? gs_max(0, band.above - col) : 0;
}

static inline int64_t gs_stored_bottom(gs_part part, gs_band band, int64_t rows, int64_t col) {
    return gs_min(rows, part == GS_UPPER    ? col + 1
                        : part == GS_BANDED ? band.matrix_rows + band.above - col
                                            : rows);
}

/* How many elements are stored; for a band, about. */
static inline double gs_stored_elements(gs_part part, int64_t rows, int64_t cols) {
    return (double)rows * (gs_is_triangle(part) ? ((double)cols + 1) / 2 : (double)cols);
}

static inline int64_t gs_integer_at(const void *address, int width) {
    return width == 8 ? *(const int64_t *)address : *(const int32_t *)address;
}

/* Element `index` of an array of the caller's integers. */
static inline int64_t gs_get_integer(const gs_call *call, const void *array, int64_t index) {
    return gs_integer_at((const char *)array + index * (call->width == 8 ? 8 : 4), call->width);
}

static inline void gs_set_integer(const gs_call *call, void *array, int64_t index, int64_t value) {
    if (call->width == 8)
        ((int64_t *)array)[index] = value;
    else
        ((int32_t *)array)[index] = (int32_t)value;
}

/* `value` in the call's precision. */
gs_scalar gs_call_scalar(const gs_call *call, double value);

gs_scalar gs_call_conjugate(const gs_call *call, gs_scalar value);

/* Element `index` of an array of real numbers in the call's precision. A complex number is two. */
static inline double gs_get_real(const gs_call *call, const void *array, int64_t index) {
    return gs_is_double(gs_call_precision(call)) ? ((const double *)array)[index]
                                                 : ((const float *)array)[index];
}

static inline void gs_set_real(const gs_call *call, void *array, int64_t index, double value) {
    if (gs_is_double(gs_call_precision(call)))
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

/* Gives a reason if alpha and beta make the call one for the CPU library. */
gs_reason gs_call_set_scalars(gs_call *call, gs_scalar alpha, gs_scalar beta);

/* How the result of a product is used: it is not read when beta is zero. */
int gs_call_result_access(const gs_call *call);

/* Adds a matrix that spans the axes `rows` by `cols` once `op` is applied. False if `ld` is too small. */
bool gs_call_add_matrix(gs_call *call, const void *data, int64_t ld, gs_op op, gs_axis rows, gs_axis cols,
                        int access);

/* Adds a matrix that is never cut. False if a size is negative or `ld` too small. */
bool gs_call_add_array(gs_call *call, const void *data, int64_t rows, int64_t cols, int64_t ld, int access);

/* The same for a contiguous list of elements of another size than the call's. */
void gs_call_add_list(gs_call *call, const void *data, int64_t length, size_t element, int access);

/* Adds a vector along `axis`, with BLAS's meaning of a negative increment. False if that is zero. */
bool gs_call_add_vector(gs_call *call, const void *data, int64_t increment, gs_axis axis, int access);

/* The input that holds all of operand `index`, so that one copy serves both; or `index` itself. */
int gs_call_holder(const gs_call *call, int index);

/* Whether a result may share memory with another operand, judged by the first items of a batch. Separate
 * blocks of one matrix do not. */
bool gs_call_overlaps(const gs_call *call);

/* The bytes that operand `index` stores, in all its items. */
double gs_call_bytes(const gs_call *call, int index);

/* The bytes that must travel each way. */
void gs_call_traffic(const gs_call *call, double *up, double *down);
