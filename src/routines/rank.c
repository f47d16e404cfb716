#include "src/routines/rank.h"

#include "src/exec/scratch.h"
#include "src/routines/algebra.h"

#include <math.h>

/* Two methods' singular values differ by about this many epsilons of the largest, so their ranks could too.
 */
static const double RANK_MARGIN = 8;

static bool exceeds(gs_job *job, double value, double share, double largest) {
    const double above = value - share * largest;
    gs_require(job, fabs(above) > RANK_MARGIN * gs_call_epsilon(job->call) * largest, GS_SINGULAR);
    return above > 0;
}

int64_t gs_rank_of_values(gs_job *job, const void *values, int64_t count, double rcond) {
    const gs_call *call = job->call;
    const double share = rcond > 0 && rcond < 1 ? rcond : gs_call_epsilon(call) / 2;
    int64_t rank = 0;
    for (int64_t i = 0; i < count; i++)
        rank += exceeds(job, gs_get_real(call, values, i), share, gs_get_real(call, values, 0));
    return rank;
}

/* An extreme singular value of a leading block of R, as the length of x* R for a unit vector x. */
typedef struct {
    bool is_least;
    double value;
    gs_complex *x;
} estimate;

/* Bischof's incremental estimation. The best vector of the form (s x, c) for the next block has for (s, c) a
 * left singular vector of the triangle with the rows (value, x* column) and (0, diagonal). */
static void take_column(const gs_call *call, estimate *e, const void *column, int64_t j) {
    gs_complex above = {0};
    for (int64_t i = 0; i < j; i++)
        above = gs_plus(above, gs_product(gs_conjugate_if(true, e->x[i]), gs_get_complex(call, column, i)));
    const double unit = e->value + gs_abs1(above) + gs_abs1(gs_get_complex(call, column, j));
    const double old = e->value / unit;
    const gs_complex diagonal = gs_times_real(gs_get_complex(call, column, j), 1 / unit);
    above = gs_times_real(above, 1 / unit);
    const gs_complex coupling = gs_product(above, gs_conjugate_if(true, diagonal));
    const double half_gap = (old * old + gs_square(above) - gs_square(diagonal)) / 2;
    const double root = __builtin_sqrt(half_gap * half_gap + gs_square(coupling));
    const double largest = __builtin_sqrt(gs_square(diagonal) + half_gap + root);
    const gs_complex leading = {root > 0 ? root + fabs(half_gap) : 1, 0};
    const gs_complex s = half_gap >= 0 ? leading : coupling;
    const gs_complex c = half_gap >= 0 ? gs_conjugate_if(true, coupling) : leading;
    const double scale = 1 / __builtin_sqrt(gs_square(s) + gs_square(c));
    const gs_complex factor =
        e->is_least ? gs_times_real(gs_conjugate_if(true, c), -scale) : gs_times_real(s, scale);
    for (int64_t i = 0; i < j; i++)
        e->x[i] = gs_product(e->x[i], factor);
    e->x[j] = gs_times_real(e->is_least ? gs_conjugate_if(true, s) : c, scale);
    e->value = unit * (e->is_least ? old * __builtin_sqrt(gs_square(diagonal)) / largest : largest);
}

int64_t gs_rank_of_triangle(gs_job *job, gs_view r, double rcond) {
    const gs_call *call = job->call;
    const size_t mark = gs_scratch_mark(job);
    const gs_view packed = {
        gs_scratch(job, (size_t)(r.rows * r.rows * r.element)), r.rows, r.rows, r.rows, r.element, 0};
    gs_copy(job, GS_OP_NONE, r, packed);
    const char *columns = gs_fetch(job, packed);
    gs_scratch_rewind(job, mark);
    gs_complex *vectors = gs_host_scratch(job, 2 * (size_t)r.rows * sizeof *vectors);
    const double first = vectors ? gs_abs1(gs_get_complex(call, columns, 0)) : 0;
    if (!vectors || !gs_require(job, first > 0, GS_SINGULAR))
        return 0;
    estimate least = {true, first, vectors};
    estimate largest = {false, first, vectors + r.rows};
    least.x[0] = largest.x[0] = (gs_complex){1, 0};
    int64_t rank = 1;
    for (; rank < r.rows; rank++) {
        if (rcond > 0 &&
            gs_abs1(gs_get_complex(call, columns, rank * (r.rows + 1))) == 0) /* no rounding in that */
            break;
        take_column(call, &least, columns + rank * r.rows * r.element, rank);
        take_column(call, &largest, columns + rank * r.rows * r.element, rank);
        if (!exceeds(job, least.value, rcond, largest.value))
            break;
    }
    return rank;
}
