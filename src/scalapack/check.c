#include "src/scalapack/check.h"

#include <string.h>

enum { BLOCK_CYCLIC = 1 };

static const struct {
    gs_argument array, length;
} workspaces[] = {{WORK, LWORK}, {RWORK, LRWORK}, {IWORK, LIWORK}};
enum { WORKSPACES = sizeof workspaces / sizeof *workspaces };

static bool is_query(const gs_driver_call *call) {
    for (int i = 0; i < WORKSPACES; i++)
        if (call->place[workspaces[i].length] && gs_integer_of(call, workspaces[i].length) == -1)
            return true;
    return false;
}

static bool lies_within(const gs_driver_call *call, gs_argument matrix) {
    const gs_submatrix x = gs_matrix_of(call, matrix);
    const gs_descriptor *d = x.descriptor;
    return d->type == BLOCK_CYCLIC && d->context == call->grid.context && d->mb > 0 && d->nb > 0 &&
           d->first_row >= 0 && d->first_row < call->grid.rows && d->first_col >= 0 &&
           d->first_col < call->grid.cols && x.row >= 1 && x.col >= 1 &&
           (int64_t)x.row - 1 + gs_rows_of(call) <= d->m &&
           (int64_t)x.col - 1 + gs_columns_of(call, matrix) <= d->n;
}

static int64_t first_owner(const gs_driver_call *call, gs_submatrix x) {
    return ((int64_t)x.descriptor->first_row + (x.row - 1) / x.descriptor->mb) % call->grid.rows;
}

/* Every driver wants square blocks, and matrices that begin with a whole block on the same row of the grid.
 * Right- hand sides may have any columns. */
static bool is_aligned(const gs_driver_call *call, gs_argument matrix) {
    const gs_submatrix a = gs_matrix_of(call, A);
    const gs_submatrix x = gs_matrix_of(call, matrix);
    const int32_t block = a.descriptor->mb;
    return x.descriptor->mb == block && (x.row - 1) % block == 0 &&
           first_owner(call, x) == first_owner(call, a) &&
           ((matrix == B && call->place[NRHS]) || (x.descriptor->nb == block && (x.col - 1) % block == 0));
}

gs_reason gs_check_common(gs_driver_call *call, int least_order) {
    const gs_descriptor *descriptor = gs_matrix_of(call, A).descriptor;
    const int64_t order = gs_min(gs_rows_of(call), gs_integer_of(call, N));
    if (is_query(call))
        return GS_WORKSPACE_QUERY;
    if (order < least_order)
        return order < 0 ? GS_INVALID : order == 0 ? GS_QUICK_RETURN : GS_TOO_SMALL;
    if (gs_has_wide_integers(descriptor))
        return GS_UNKNOWN_WIDTH;
    call->grid = (gs_grid){.context = descriptor->context, .library = call->routine};
    if (!gs_find_grid(&call->grid, gs_precision_of(call->driver)))
        return GS_UNSUPPORTED;
    bool is_valid = call->grid.row >= 0 && call->grid.row < call->grid.rows &&
                    (gs_driver_of(call->driver) != GS_PSYEVD || gs_option_of(call, JOBZ) == 'V');
    for (gs_argument matrix = A; matrix <= Z; matrix++)
        is_valid = is_valid && (gs_columns_of(call, matrix) == 0 ||
                                (lies_within(call, matrix) && is_aligned(call, matrix)));
    return is_valid ? GS_OK : GS_INVALID;
}

static uint32_t mix(uint32_t digest, int32_t value) {
    return digest * 16777619 + (uint32_t)value;
}

int32_t gs_common_digest(const gs_driver_call *call) {
    uint32_t digest = mix((uint32_t)call->driver, gs_rows_of(call));
    for (gs_argument option = JOBZ; option <= DIAG; option++)
        digest = mix(digest, gs_option_of(call, option));
    for (gs_argument matrix = A; matrix <= Z; matrix++) {
        if (gs_columns_of(call, matrix) == 0)
            continue;
        const gs_submatrix x = gs_matrix_of(call, matrix);
        const gs_descriptor *d = x.descriptor;
        const int32_t values[] = {
            gs_columns_of(call, matrix), x.row, x.col, d->m, d->n, d->mb, d->nb, d->first_row, d->first_col};
        for (size_t i = 0; i < sizeof values / sizeof *values; i++)
            digest = mix(digest, values[i]);
    }
    return (int32_t)(digest & INT32_MAX);
}

bool gs_has_valid_arrays(const gs_driver_call *call) {
    const gs_grid *grid = &call->grid;
    for (gs_argument matrix = A; matrix <= Z; matrix++) {
        const gs_descriptor *d =
            gs_columns_of(call, matrix) > 0 ? gs_matrix_of(call, matrix).descriptor : NULL;
        if (d && d->ld < gs_max(1, gs_local_count(d->m, d->mb, grid->row, d->first_row, grid->rows)))
            return false;
    }
    return true;
}

/* The drivers with a range answer a query with more than they need. This is the documented least. */
static double least_with_range(const gs_driver_call *call, gs_argument length) {
    const gs_grid *grid = &call->grid;
    const int64_t n = gs_integer_of(call, N);
    const int64_t nb = gs_matrix_of(call, A).descriptor->nb;
    const int64_t nn = gs_max(gs_max(n, nb), 2);
    const int64_t wanted =
        gs_option_of(call, RANGE) == 'I' ? gs_integer_of(call, IU) - gs_integer_of(call, IL) + 1 : n;
    const int64_t np = gs_local_count(nn, nb, 0, 0, grid->rows);
    const int64_t mq = gs_local_count(gs_max(gs_max(wanted, nb), 2), nb, 0, 0, grid->cols);
    const int64_t own_vectors = gs_divide_up(wanted, gs_grid_ranks(grid)) * nn;
    const bool has_vectors = gs_columns_of(call, Z) > 0;
    if (length == LWORK && call->place[LRWORK])
        return (double)(n + (has_vectors ? (np + mq + nb) * nb : gs_max(nb * (np + 1), 3)));
    if (gs_driver_of(call->driver) == GS_PSYEVR)
        return (double)(2 + 5 * n +
                        (has_vectors ? gs_max(18 * n, np * mq + 2 * nb * nb) + own_vectors + 2 * n : 12 * n));
    if (length == LRWORK)
        return (double)(4 * n + (has_vectors ? gs_max(5 * nn, np * mq) + own_vectors : 5 * nn));
    return (double)(5 * n + (has_vectors ? gs_max(5 * nn, np * mq + 2 * nb * nb) + own_vectors
                                         : gs_max(5 * nn, nb * (np + 1))));
}

static bool is_enough(const gs_driver_call *call, gs_argument length, const gs_scalar *answer) {
    const int32_t given = gs_integer_of(call, length);
    if (length == LIWORK)
        return given >= gs_integer_at(answer, sizeof(int32_t));
    /* A float may have rounded the answer up. */
    const bool has_answer =
        gs_is_double(gs_precision_of(call->driver)) ? given >= answer->d[0] : (float)given >= answer->s[0];
    return has_answer || (call->place[RANGE] && given >= least_with_range(call, length));
}

static void replace(gs_driver_call *call, gs_argument argument, void *word) {
    if (call->place[argument])
        call->word[call->place[argument] - 1] = word;
}

bool gs_has_enough_workspace(const gs_driver_call *call) {
    enum { ROOM = 4 }; /* a query may use three elements to compare its bounds with those of other ranks */
    if (!call->place[WORK])
        return true;
    gs_driver_call query = *call;
    gs_scalar answers[WORKSPACES][ROOM] = {0};
    int32_t ask = -1;
    int32_t info = 0;
    for (int i = 0; i < WORKSPACES; i++) {
        replace(&query, workspaces[i].array, answers[i]);
        replace(&query, workspaces[i].length, &ask);
    }
    replace(&query, INFO, &info);
    gs_call_scalapack(&query);
    const gs_precision precision = gs_precision_of(call->driver);
    const size_t elements[WORKSPACES] = {gs_element_size(precision), gs_real_size(precision),
                                         sizeof(int32_t)};
    for (int i = 0; i < WORKSPACES; i++) {
        if (!call->place[workspaces[i].array])
            continue;
        if (info != 0 || !is_enough(call, workspaces[i].length, answers[i]))
            return false;
        memcpy(gs_argument_of(call, workspaces[i].array), answers[i], elements[i]);
    }
    return true;
}
