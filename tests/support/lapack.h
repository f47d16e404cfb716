/* Any offloaded LAPACK routine, in any precision: a call is data, made from its family's entry in
 * lapack_families.c. */
#pragma once

#include "tests/support/lapack_algebra.h"
#include "tests/support/route.h"

/* `family` is the real routine's name. `options` are its letters in order, and C becomes T where a real
 * routine demands that; a digit before them is itype, which is otherwise 1. `m` is 0 for routines that have
 * none; `k` counts right-hand sides or reflectors. */
typedef struct {
    const char *family, *options;
    int m, n, k;
} lapack_case;

/* Integers lie in matrices of single precision. W holds eigenvalues or singular values, V right vectors, and
 * SCALAR is rcond or abnrm; lapack.c lists the rest. An operand that a call must not touch is empty, so that
 * it faults. */
typedef enum {
    A,
    B,
    TAU,
    W,
    WI,
    U,
    V,
    PIVOTS,
    SUPPORT,
    FOUND,
    ILO,
    IHI,
    SCALE,
    SCALAR,
    RCONDE,
    RCONDV,
    WORK,
    RWORK,
    IWORK,
    BWORK,
    OPERAND_COUNT
} operand_name;

typedef struct {
    const struct lapack_family *family;
    char precision, option[5];
    int m, n, k;
    int itype; /* or trsyl's sign */
    int first, last;
    double low, high;
    double given;     /* anorm, rcond, abstol or tol */
    bool lacks_given; /* its address is not mapped */
    int lda_error;
    int length[3];     /* of WORK, RWORK and IWORK */
    double queried[3]; /* the CPU library's answers to a workspace query; 0 where it gives none */
    int info;
    matrix operand[OPERAND_COUNT];
    matrix source; /* the whole matrix of which A holds a triangle or the factors; copies borrow it */
    bool is_copy;
} lapack_call;

/* A case within a family. */
typedef struct {
    const char *options;
    int m, n, k;
} lapack_shape;

/* Each list of cases ends at one without options. */
typedef struct lapack_family {
    gs_family_id id;
    enum { GENERAL, HERMITIAN, SYMMETRIC, DEFINITE, TRIANGULAR, SCHUR_FORM } source;
    /* The worst of LAPACK's test ratios for the routine. */
    double (*ratio)(const lapack_call *before, const lapack_call *after);
    void (*complete)(lapack_call *call); /* adds what a new call needs besides A, lists and workspaces */
    const char *factored_by;             /* if A holds the source's factors */
    bool iterates;
    bool real_refuses_c; /* its real routines take T, and not C */

    lapack_shape small;       /* for the guard, the fault sweeps and the soak, which scale it */
    lapack_shape lopsided[5]; /* a gate that reads the wrong size stays shut for one of these */
    struct {
        /* What it is given of a hard input. */
        enum { SQUARE, TALL, WIDE, MIRRORED, INDEFINITE, LU_FACTORS, CHOLESKY_FACTOR, TRIANGLE } given;
        const char *options[2]; /* which take turns */
        bool keeps_common;      /* on the GPU */
    } hard;
    /* Every result of a kernel that it uses, as ROUTINE:OUTPUT, and the ways in which the fake spoils it. */
    struct spoilt_result {
        lapack_shape shape;
        const char *result, *ways;
    } spoilt[6];
} lapack_family;

extern const lapack_family lapack_families[];

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_EACH_LAPACK_FAMILY(f) for (const lapack_family *f = lapack_families; (f)->ratio; (f)++)

/* NULL if the table lacks it. */
const lapack_family *lapack_family_of(gs_family_id id);

static inline lapack_case lapack_case_of(const lapack_family *f, lapack_shape shape) {
    return (lapack_case){family_name(f->id), shape.options, shape.m, shape.n, shape.k};
}

/* A valid call on `source`, or on a random matrix for NULL, in the nearest precision that the family has. A
 * source is made symmetric or brought to Schur form if the family needs that. Whatever the routine need not
 * read is NaN. Factors come from the CPU library, and each workspace has the length that it asks for. */
lapack_call lapack_new(lapack_case wanted, char precision, const matrix *source);
lapack_call lapack_copy(const lapack_call *original);
void lapack_free(lapack_call *call);

static inline bool lapack_is(const lapack_call *call, gs_family_id id) {
    return call->family->id == id;
}

/* Arguments go by their names in the row. An option is in upper case, and 0 if the routine lacks it. */
bool lapack_has(const lapack_call *call, const char *argument);
char lapack_option(const lapack_call *call, const char *name);

static inline bool lapack_transposes(const lapack_call *call) {
    return lapack_has(call, "trans") && lapack_option(call, "trans") != 'N';
}

static inline bool lapack_takes_reflectors(const lapack_family *f) {
    return gs_kind_of(GS_ROUTINE(f->id, GS_D)) == GS_REFLECTION;
}

/* Whether the length of WORK, RWORK or IWORK, counted from 0, is an argument. */
bool lapack_has_length(const lapack_call *call, int workspace);

/* What gees sorts by. */
static inline bool lapack_selects(double real_part) {
    return real_part > 0;
}

const char *lapack_name(const lapack_call *call); /* such as "zheevd" */
bool lapack_writes(const lapack_call *call, operand_name which);
int *lapack_integers(const lapack_call *call, operand_name which);
void lapack_replace(lapack_call *call, operand_name which, matrix replacement);

void lapack_run(library which, lapack_call *call);

/* A copy of `call`, run by the CPU library. */
lapack_call lapack_expected(const lapack_call *call);

void lapack_set_option(const char *name, const char *value);

/* Runs `call` through the shim with its family alone forced to the GPU. Suites start in mode cpu, so that the
 * CPU library's inner calls keep their own rounding and its results can be compared bit for bit. */
traced_call lapack_offer(lapack_call *call);

static inline double lapack_ratio(const lapack_call *before, const lapack_call *after) {
    return after->family->ratio(before, after);
}

/* Whether info and all but the workspaces are the same, bit for bit. */
bool lapack_agrees(const lapack_call *call, const lapack_call *expected);

/* info is 0, the ratios pass, and nothing is written that the routine does not own. */
void assert_solved(const lapack_call *before, const lapack_call *after);

/* Each runs `call` in place.  */
traced_call assert_solved_on_gpu(lapack_call *call);
void assert_left_to_cpu(lapack_call *call, const char *reason);

/* In all precisions, on random matrices. */
void assert_case_solved_on_gpu(lapack_case wanted);

#define FOR_EACH_PRECISION(p) \
    for (const char *p = PRECISIONS; *(p); (p)++) // NOLINT(bugprone-macro-parentheses)
