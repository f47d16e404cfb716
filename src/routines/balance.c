#include "src/routines/balance.h"

#include "src/host/thread_pool.h"
#include "src/routines/guard.h"
#include "src/routines/lapack.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* cuSOLVER scales a matrix even if the caller wants it left alone. With rows and columns this close, that
 * changes the values and vectors little. Any scaling spoils the Schur form, so the second limit only saves
 * attempts that would fail their check. */
static const double MOST_IMBALANCE = 64;
static const double MOST_IMBALANCE_FOR_SCHUR_FORM = 4;

static double modulus_at(const gs_call *call, const void *array, int64_t index) {
    return gs_call_is_complex(call)
               ? gs_modulus(gs_get_real(call, array, 2 * index), gs_get_real(call, array, 2 * index + 1))
               : fabs(gs_get_real(call, array, index));
}

/* The 1-norm of rows and columns `from` up to `to`, or NaN. `sums` gets each row's, and after n of those each
 * column's. */
static double add_up(const gs_call *call, const char *matrix, int64_t from, int64_t to, double *sums) {
    const int64_t n = call->size[GS_N];
    double norm = 0;
    memset(sums, 0, (size_t)n * sizeof *sums);
    for (int64_t j = from; j < to; j++) {
        double sum = 0;
        for (int64_t i = from; i < to; i++) {
            double size = modulus_at(call, matrix, i + j * n);
            sums[i] += size;
            sum += size;
        }
        sums[n + j] = sum;
        norm = sum > norm || isnan(sum) ? sum : norm;
    }
    return norm;
}

static bool is_balanced(const gs_call *call, const gs_balanced *b, double *sums) {
    const int64_t n = call->size[GS_N];
    const double most = b->original.access & GS_WRITE ? MOST_IMBALANCE_FOR_SCHUR_FORM : MOST_IMBALANCE;
    add_up(call, b->matrix, b->low - 1, b->high, sums);
    for (int64_t i = b->low - 1; i < b->high; i++)
        if (sums[i] > most * sums[n + i] || sums[n + i] > most * sums[i])
            return false;
    return true;
}

/* gebal would call the error handler on NaN, or loop for ever. */
static gs_reason balance_copy(const gs_call *call, char job, gs_balanced *b, double *sums) {
    const int64_t n = call->size[GS_N];
    b->norm = add_up(call, b->matrix, 0, n, sums);
    if (!(b->norm <= gs_largest_safe(call) && b->norm >= 1 / gs_largest_safe(call)))
        return GS_SPECIAL_VALUES;
    void (*gebal)(const char *, const void *, void *, const void *, void *, void *, void *, void *, size_t) =
        call->helper;
    int64_t info = 0;
    gebal(&job, &n, b->matrix, &n, &b->low, &b->high, b->scale, &info, 1);
    if (info != 0)
        return GS_SPECIAL_VALUES;
    if (gs_is_one_of(job, "NP"))
        return is_balanced(call, b, sums) ? GS_OK : GS_UNSUPPORTED;
    if (gs_family_of(call->routine) == GS_GEEVX)
        b->norm = add_up(call, b->matrix, 0, n, sums);
    return GS_OK;
}

gs_reason gs_balance(const gs_call *call, char job, gs_balanced **balanced) {
    const gs_operand *a = &call->operand[0];
    const size_t n = (size_t)a->rows;
    const size_t column = n * (size_t)a->element;
    const size_t bytes = (size_t)gs_round_up((int64_t)(n * column), sizeof(double));
    gs_balanced *b = call->helper ? malloc(sizeof *b + bytes + 3 * n * sizeof(double)) : NULL;
    *balanced = NULL;
    if (!b)
        return call->helper ? GS_OUT_OF_MEMORY : GS_UNSUPPORTED;
    *b = (gs_balanced){*a, .scale = b->matrix + bytes};
    for (size_t j = 0; j < n; j++)
        memcpy(b->matrix + j * column, a->data + j * (size_t)(a->ld * a->element), column);
    gs_reason reason = balance_copy(call, job, b, (double *)b->scale + n);
    if (reason == GS_OK)
        *balanced = b;
    else
        free(b);
    return reason;
}

/* One eigenvector, whose imaginary parts are beside the real ones, in the next column, or nowhere. */
typedef struct {
    const gs_call *call;
    char *real, *imaginary;
    int64_t step;
    gs_side side;
} vector;

static gs_complex get(const vector *v, int64_t i) {
    return (gs_complex){gs_get_real(v->call, v->real, i * v->step),
                        v->imaginary ? gs_get_real(v->call, v->imaginary, i * v->step) : 0};
}

static void set(const vector *v, int64_t i, gs_complex value) {
    gs_set_real(v->call, v->real, i * v->step, value.re);
    if (v->imaginary)
        gs_set_real(v->call, v->imaginary, i * v->step, value.im);
}

/* Element i as the balancing scales it, times `factor`. */
static gs_complex scaled(const vector *v, const gs_balanced *b, int64_t i, double factor) {
    bool inside = i + 1 >= b->low && i + 1 <= b->high && b->low < b->high;
    const double scale = inside ? gs_get_real(v->call, b->scale, i) : 1;
    return gs_times_real(gs_times_real(get(v, i), v->side == GS_LEFT ? 1 / scale : scale), factor);
}

static void normalise(const vector *v, const gs_balanced *b) {
    const int64_t n = v->call->size[GS_N];
    double bound = 0; /* keeps the squares in range */
    for (int64_t i = 0; i < n; i++) {
        gs_complex x = scaled(v, b, i, 1);
        bound = gs_larger(bound, gs_abs1(x));
    }
    double sum = 0;
    double most = 0;
    int64_t largest = 0;
    for (int64_t i = 0; i < n; i++) {
        gs_complex x = scaled(v, b, i, 1 / bound);
        double square = gs_square(x);
        sum += square;
        largest = square > most ? i : largest;
        most = gs_larger(most, square);
    }
    gs_complex turn = scaled(v, b, largest, 1 / bound / __builtin_sqrt(sum * most));
    turn.im = -turn.im;
    for (int64_t i = 0; i < n; i++)
        set(v, i, gs_product(scaled(v, b, i, 1 / bound), turn));
    set(v, largest, (gs_complex){get(v, largest).re, 0});
}

static void swap_back(const vector *v, const gs_balanced *b, int64_t i) {
    int64_t other = (int64_t)gs_get_real(v->call, b->scale, i) - 1;
    gs_complex moved = get(v, i);
    set(v, i, get(v, other));
    set(v, other, moved);
}

typedef struct {
    const gs_call *call;
    const gs_balanced *balanced;
    const gs_operand *vectors;
    const void *imaginary_parts;
    gs_side side;
} unbalancing;

static void unbalance_column(const void *context, int column) {
    const unbalancing *work = context;
    const gs_call *call = work->call;
    const gs_balanced *b = work->balanced;
    const int64_t pitch = work->vectors->ld * work->vectors->element;
    vector v = {call, work->vectors->data + column * pitch, NULL, 1, work->side};
    if (gs_call_is_complex(call))
        v = (vector){call, v.real, v.real + work->vectors->element / 2, 2, work->side};
    else if (gs_get_real(call, work->imaginary_parts, column) > 0)
        v.imaginary = v.real + pitch;
    else if (gs_get_real(call, work->imaginary_parts, column) < 0)
        return;
    normalise(&v, b);
    for (int64_t i = b->low - 2; i >= 0; i--)
        swap_back(&v, b, i);
    for (int64_t i = b->high; i < work->vectors->rows; i++)
        swap_back(&v, b, i);
}

void gs_unbalance(const gs_call *call, const gs_balanced *balanced, gs_side side, const gs_operand *vectors,
                  const void *imaginary_parts) {
    gs_parallel_for(unbalance_column, &(unbalancing){call, balanced, vectors, imaginary_parts, side},
                    (int)vectors->cols);
}
