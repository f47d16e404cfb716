#include "src/scalapack/driver_call.h"

enum { MATRIX_WORDS = 4 };

int gs_place_arguments(gs_driver_call *call) {
    static const gs_argument lists[][ARGUMENT_COUNT] = {
#define DRIVER(id, name, complex_name, family, ...) {__VA_ARGS__},
#include "src/call/scalapack.def"
    };
    int words = 0;
    int lengths = 0;
    for (const gs_argument *next = lists[gs_driver_of(call->driver)]; *next; next++) {
        if ((*next == RWORK || *next == LRWORK) && !gs_is_complex(gs_precision_of(call->driver)))
            continue;
        call->place[*next] = (int8_t)(words + 1);
        words += *next >= A && *next <= Z ? MATRIX_WORDS : 1;
        lengths += *next <= DIAG;
    }
    return words + lengths;
}

char gs_option_of(const gs_driver_call *call, gs_argument option) {
    const char *letter = gs_argument_of(call, option);
    return (char)(letter ? gs_upper_case(*letter) : 0);
}

gs_part gs_triangle_of(const gs_driver_call *call) {
    return call->place[UPLO] ? gs_part_from(gs_option_of(call, UPLO)) : GS_FULL;
}

gs_submatrix gs_matrix_of(const gs_driver_call *call, gs_argument matrix) {
    void *const *word = &call->word[call->place[matrix] - 1];
    return (gs_submatrix){word[0], *(const int32_t *)word[1], *(const int32_t *)word[2], word[3]};
}

int32_t gs_rows_of(const gs_driver_call *call) {
    return gs_integer_of(call, call->place[M] ? M : N);
}

int32_t gs_columns_of(const gs_driver_call *call, gs_argument matrix) {
    if (!call->place[matrix] || (matrix == Z && gs_option_of(call, JOBZ) != 'V'))
        return 0;
    return gs_integer_of(call, matrix == B && call->place[NRHS] ? NRHS : N);
}

/* Words beyond a routine's own do no harm. */
void gs_call_scalapack(const gs_driver_call *call) {
    void *const *x = call->word;
    ((void (*)(void *, ...))call->routine)(
        x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13], x[14], x[15],
        x[16], x[17], x[18], x[19], x[20], x[21], x[22], x[23], x[24], x[25], x[26], x[27], x[28], x[29],
        x[30], x[31], x[32], x[33], x[34], x[35], x[36], x[37], x[38]);
}
