/* One call of a driver in src/call/scalapack.def, as data. */
#pragma once

#include "src/call/call.h"
#include "src/call/scalapack.h"
#include "src/scalapack/blacs.h"

/* By ScaLAPACK's names, but for FOUND, which it calls M. A matrix is four words: the array, its first row and
 * column, and its descriptor. A real driver has no RWORK or LRWORK. */
// clang-format off
typedef enum {
    NO_ARGUMENT,
    JOBZ, RANGE, UPLO, DIAG,
    A, B, Z,
    IBTYPE, M, N, NRHS, IPIV, VL, VU, IL, IU, ABSTOL, FOUND, NZ, W, ORFAC,
    WORK, LWORK, RWORK, LRWORK, IWORK, LIWORK, IFAIL, ICLUSTR, GAP, INFO,
    ARGUMENT_COUNT
} gs_argument;
// clang-format on

enum { GS_MOST_WORDS = 39 }; /* those of pzhegvx, with the lengths of its options */

typedef struct {
    gs_routine driver;
    void *routine; /* ScaLAPACK's */
    void *word[GS_MOST_WORDS];
    int8_t place[ARGUMENT_COUNT]; /* of each argument among the words, plus one; 0 if there is none */
    gs_grid grid;                 /* once the call has been checked */
} gs_driver_call;

/* Sets the places, and tells how many words the caller has passed. */
int gs_place_arguments(gs_driver_call *call);

/* NULL if the driver has no such argument. */
static inline void *gs_argument_of(const gs_driver_call *call, gs_argument argument) {
    return call->place[argument] ? call->word[call->place[argument] - 1] : NULL;
}

static inline int32_t gs_integer_of(const gs_driver_call *call, gs_argument argument) {
    return *(const int32_t *)gs_argument_of(call, argument);
}

/* In upper case; 0 if the driver has no such option. */
char gs_option_of(const gs_driver_call *call, gs_argument option);

/* GS_FULL if the driver has no UPLO. */
gs_part gs_triangle_of(const gs_driver_call *call);

gs_submatrix gs_matrix_of(const gs_driver_call *call, gs_argument matrix);

/* The rows of every matrix, and the columns of one. Those are 0 if the call does not use it. */
int32_t gs_rows_of(const gs_driver_call *call);
int32_t gs_columns_of(const gs_driver_call *call, gs_argument matrix);

void gs_call_scalapack(const gs_driver_call *call);
