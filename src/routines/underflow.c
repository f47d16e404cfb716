#include "src/routines/underflow.h"

#include <math.h>
#include <string.h>

/* The 1-norm after scaling: a little below where LAPACK's drivers scale a matrix down. */
static double highest_norm(const gs_call *call) {
    return gs_is_double(gs_call_precision(call)) ? 0x1p480 : 0x1p50;
}

double gs_power_of_two_below(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits &= ~(uint64_t)0 << (DBL_MANT_DIG - 1);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* What is dropped is negligible beside every element of the diagonal, so it costs no relative accuracy. But
 * the reduction of a matrix with zero rows, or of exactly low rank, makes ever smaller columns by itself.
 * Noise prevents that. It also fills in zeros that the vectors would have kept, so it is the last resort. */
double gs_avoid_underflow(gs_job *job, gs_view a, const gs_column_sizes *columns) {
    const double negligible = gs_call_epsilon(job->call) * gs_call_epsilon(job->call);
    double norm = 0;
    double largest = 0;
    double least_on_diagonal = INFINITY;
    for (int64_t j = 0; j < a.cols; j++) {
        norm = gs_larger(norm, columns[j].sum);
        largest = gs_larger(largest, columns[j].whole);
        least_on_diagonal = columns[j].diagonal < least_on_diagonal ? columns[j].diagonal : least_on_diagonal;
    }
    const double factor = gs_power_of_two_below(highest_norm(job->call) / norm);
    gs_rescale(
        job, a,
        (gs_rescaling){factor, negligible * least_on_diagonal, job->is_retry ? negligible * largest : 0});
    job->has_remedy = true;
    return factor;
}
