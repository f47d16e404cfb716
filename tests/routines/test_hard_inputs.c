/* Every LAPACK family on every hard input: the GPU's result passes LAPACK's test, or the CPU library's is
 * given. Usage: test_hard_inputs [ORDER [PRECISIONS [PART OF THE INPUTS' NAMES]]] */
#include "tests/support/batch.h" /* first, since level3.h takes a name that lapack.h uses */

#include "tests/support/cmocka.h"
#include "tests/support/faults.h"
#include "tests/support/hard_inputs.h"
#include "tests/support/lapack.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int order;
static const char *precisions; /* NULL for two of them, which change from input to input */
static const char *wanted_inputs = "";
static int calls, on_gpu, faults;

static void judge(const hard_input *input, const char *routine, const char *options, bool is_right,
                  const char *what, double figure) {
    if (!is_right)
        printf("    %s \"%s\" on %s: %s (%g)\n", routine, options, input->name, what, figure);
    faults += !is_right;
}

/* Some of LAPACK's own results miss its ratio on such input, such as geev's after balancing. */
static void solve(const hard_input *input, lapack_call *call, bool must_stay) {
    lapack_call before = lapack_copy(call);
    clear_trace();
    const traced_call traced = lapack_offer(call);
    const bool ran_on_gpu = strcmp(traced.route, "gpu") == 0;
    const double ratio = ran_on_gpu ? lapack_ratio(&before, call) : 0;
    if (!ran_on_gpu || !(ratio < LAPACK_THRESHOLD)) {
        lapack_call expected = lapack_expected(&before);
        const bool is_right =
            ran_on_gpu ? ratio < 3 * lapack_ratio(&before, &expected) : lapack_agrees(call, &expected);
        judge(input, traced.routine, call->option, is_right,
              ran_on_gpu ? "the ratio" : "not the CPU's result", ratio);
        lapack_free(&expected);
    }
    judge(input, traced.routine, call->option,
          ran_on_gpu ? call->info == 0
                     : !must_stay && strstr("singular special_values unsupported no_convergence check_failed",
                                            traced.reason),
          traced.reason, call->info);
    if (count_logged(" failed ") > 0) {
        printf("    %s \"%s\" on %s ended on the %s after:\n", traced.routine, call->option, input->name,
               traced.route);
        print_logged(" failed ");
    }
    calls++;
    on_gpu += ran_on_gpu;
    lapack_free(&before);
}

/* The CPU library's factor in the upper triangle; without columns if it has none. */
static matrix upper_factor(const char *routine, const matrix *a) {
    lapack_call call = lapack_new((lapack_case){routine, "U", 0, order, 0}, a->precision, a);
    lapack_run(CPU, &call);
    matrix factor = part_of('U', &call.operand[A]);
    if (call.info != 0 || !isfinite(norm(&factor))) {
        matrix_free(&factor);
        factor = zeros(a->precision, 0, 0);
    }
    lapack_free(&call);
    return factor;
}

/* Signs on the rows end the symmetry, and keep the singular values. */
static matrix unsymmetric(const matrix *a) {
    matrix general = part_of('A', a);
    for (int i = 0; i < order; i++) {
        const matrix row = matrix_block(&general, i, 0, 1, order);
        rescale(&row, random_below(2) ? 1 : -1);
    }
    return general;
}

/* Signs on the diagonal call for pivots of order two. */
static matrix indefinite_from(const matrix *hermitian) {
    matrix a = part_of('A', hermitian);
    for (int i = 0; i < order; i++)
        matrix_set(&a, i, i, (random_below(3) - 1) * matrix_get(&a, i, i));
    return a;
}

static bool lacks_ldl_factors(const lapack_family *f, const char *options, const matrix *a) {
    if (f->hard.given != INDEFINITE || !f->factored_by)
        return false;
    lapack_call call = lapack_new((lapack_case){f->factored_by, options, 0, order, 0}, a->precision, a);
    lapack_run(CPU, &call);
    const bool lacks = call.info != 0;
    lapack_free(&call);
    return lacks;
}

static void factor_and_invert_batch(const hard_input *input, const matrix *a) {
    stack factors = stack_random(a, 1, 0);
    stack inverse = stack_copy(&factors);
    int *pivots = malloc((size_t)order * sizeof *pivots);
    int info = 0;
    copy_part('A', a, &factors.first);
    lapack_set_option("route", "getrf_batch=gpu,getri_batch=gpu");
    getrf_batch(&factors, pivots, order, &info);
    traced_call traced = last_call();
    double ratio = lu_ratio(a, &factors.first, pivots);
    judge(input, traced.routine, "", traced.bytes_up > 0 && !(ratio >= LAPACK_THRESHOLD), "the ratio", ratio);
    if (info == 0) {
        getri_batch(&factors, pivots, order, &inverse, &info);
        traced = last_call();
        ratio = inverse_ratio(a, &inverse.first);
        /* The CPU's inverse of a nearly singular matrix may overflow. */
        judge(input, traced.routine, "",
              traced.bytes_up > 0 && !(isfinite(ratio) && ratio >= LAPACK_THRESHOLD), "the ratio", ratio);
    }
    free(pivots);
    stack_free(&inverse);
    stack_free(&factors);
}

/* At some orders, 300 among them, cuSOLVER's vectors are not orthogonal with the noise either. */
static bool has_no_remedy(const hard_input *input, const lapack_call *call, char precision) {
    return precision == 'c' && lapack_is(call, GS_SYEVD) &&
           strcmp(input->name, "rank two in whole numbers") == 0;
}

static void solve_in_every_family(const hard_input *input, char precision, int turn) {
    const int fewer = order - order / 5;
    matrix made = input->make(input, precision, order);
    matrix general = unsymmetric(&made);
    matrix hermitian = hermitian_from('L', &made);
    matrix indefinite = indefinite_from(&hermitian);
    matrix u = upper_factor("getrf", &general);
    matrix r = upper_factor("potrf", &hermitian);
    const matrix given[] = {[SQUARE] = general,
                            [TALL] = matrix_block(&general, 0, 0, order, fewer),
                            [WIDE] = matrix_block(&general, 0, 0, fewer, order),
                            [MIRRORED] = hermitian,
                            [INDEFINITE] = indefinite,
                            [LU_FACTORS] = u.cols > 0 ? general : u,
                            [CHOLESKY_FACTOR] = r.cols > 0 ? hermitian : r,
                            [TRIANGLE] = u};
    FOR_EACH_LAPACK_FAMILY(f) {
        const matrix *a = &given[f->hard.given];
        assert_non_null(f->hard.options[turn]);
        if (a->cols == 0 || nearest_precision(f->id, precision) != precision ||
            lacks_ldl_factors(f, f->hard.options[turn], a))
            continue;
        const lapack_shape shape = {f->hard.options[turn], (int)a->rows, (int)a->cols,
                                    lapack_takes_reflectors(f) ? (int)a->cols : 2};
        lapack_call call = lapack_new(lapack_case_of(f, shape), precision, a);
        call.given =
            lapack_is(&call, GS_GELSD) || lapack_is(&call, GS_GELSY) ? sqrt(epsilon(precision)) : call.given;
        solve(input, &call,
              input->is_common && f->hard.keeps_common && !has_no_remedy(input, &call, precision));
        lapack_free(&call);
    }
    factor_and_invert_batch(input, &general);
    matrix all[] = {made, general, hermitian, indefinite, u, r};
    for (size_t i = 0; i < COUNT(all); i++)
        matrix_free(&all[i]);
}

TEST(every_family_is_right_on_every_hard_input) {
    for (const hard_input *input = hard_inputs; input->name; input++) {
        const int index = (int)(input - hard_inputs);
        const char *half = index / 2 % 2 ? "sz" : "dc";
        for (const char *p = precisions ? precisions : half; *p && strstr(input->name, wanted_inputs); p++)
            solve_in_every_family(input, *p, (index + is_complex(*p)) % 2);
    }
    printf("    %d calls, %d of them on the GPU\n", calls, on_gpu);
    assert_int_equal(faults, 0);
    assert_true(2 * on_gpu > calls);
}

int main(int count, char **arguments) {
    start_tracing("cpu");
    order = count > 1 ? (int)strtol(arguments[1], NULL, 10) : gpu_is_fake() ? 66 : 300;
    precisions = count > 2 ? arguments[2] : gpu_is_fake() && !wants_all_faults() ? NULL : PRECISIONS;
    wanted_inputs = count > 3 ? arguments[3] : wanted_inputs;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_is_right_on_every_hard_input),
    };
    return cmocka_run_group_tests_name("hard_inputs", tests, NULL, NULL);
}
