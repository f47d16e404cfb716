#include "tests/support/problem.h"

#include "tests/support/batch.h"
#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"
#include "tests/support/level2.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARRAYS = WORK, MOST_GROUPS = 4 };
enum { ROUTES = 2 }; /* each has its own rounding */

/* An array that the call may write. A result that has passed the check once is known by its bits. */
typedef struct {
    matrix now;
    bool is_input;
    char *original, *passed[ROUTES];
} array;

struct problem {
    problem_case wanted;
    void (*call)(problem *);
    void (*check)(const problem *);
    array array[MOST_ARRAYS];
    int arrays, passes;

    void (*routine)(library, const product *);
    product product;
    group group[MOST_GROUPS];
    int groups;
    stack given, factors, inverses;
    matrix pivots, info;
    lapack_call lapack;
};

/* FAMILY_COUNT if it is none of them. */
static family level3_family(gs_family_id id) {
    family f = 0;
    while (f < FAMILY_COUNT && families[f].id != id)
        f++;
    return f;
}

static bool is_one_of(gs_family_id id, gs_family_id first, gs_family_id last) {
    return id >= first && id <= last;
}

problem_case case_of_family(gs_family_id id, char precision, int scale) {
    precision = nearest_precision(id, precision);
    problem_case one = {id, precision, 15 * scale, 12 * scale, 13 * scale, .options = "", .items = 9};
    if (id == GS_GBMV || id == GS_SBMV)
        one.k = 3 * scale;
    const lapack_family *known = lapack_family_of(id);
    if (known)
        one = (problem_case){id,
                             precision,
                             known->small.m * scale,
                             known->small.n * scale,
                             known->small.k * scale,
                             .options = known->small.options};
    return one;
}

static void add_array(problem *p, matrix now, bool is_input) {
    array *one = &p->array[p->arrays++];
    *one = (array){now, is_input, .original = memcpy(malloc(now.bytes + 1), now.data, now.bytes)};
}

static matrix original(const problem *p, int index) {
    matrix view = p->array[index].now;
    view.data = p->array[index].original;
    return view;
}

static void choose_beta(const problem *p, product *shape) {
    if (p->wanted.result != EITHER)
        shape->beta = p->wanted.result == UPDATE ? -1.25 : 0;
}

static void call_product(problem *p) {
    p->routine(SHIM, &p->product);
}

static void check_result_of_product(const problem *p) {
    const matrix before = original(p, 0);
    product expected = p->product;
    expected.c = matrix_copy(&before);
    p->routine(CPU, &expected);
    assert_product_close(&p->product.c, &expected);
    matrix_free(&expected.c);
}

static void set_product(problem *p, void (*routine)(library, const product *), product made) {
    const bool in_place = routine == trmm || routine == trsm || routine == trmv || routine == trsv;
    choose_beta(p, &made);
    for (int i = 0; (routine == herk || routine == her2k) && i < made.n; i++)
        matrix_set(&made.c, i, i, creal(matrix_get(&made.c, i, i)));
    p->routine = routine;
    p->product = made;
    p->call = call_product;
    p->check = check_result_of_product;
    add_array(p, made.c, in_place || made.beta != 0);
}

static void set_level2(problem *p, problem_case w) {
    if (w.family == GS_GEMV)
        set_product(p, gemv, random_gemv(w.precision, w.m, w.n));
    else if (w.family == GS_GBMV)
        set_product(p, gbmv, random_gbmv(w.precision, w.m, w.n, w.k, w.k + 1));
    else if (w.family == GS_SBMV)
        set_product(p, sbmv, random_sbmv(w.precision, w.n, w.k));
    else
        set_product(p,
                    w.family == GS_SYMV   ? symv
                    : w.family == GS_TRMV ? trmv
                                          : trsv,
                    random_trmv(w.precision, w.n, w.family != GS_SYMV));
}

static family batched_family(const problem *p) {
    return p->wanted.family == GS_GEMM_BATCH ? GEMM : SYRK;
}

static void call_product_batch(problem *p) {
    product_batch(batched_family(p), p->wanted.groups > 0 ? SCATTERED : STRIDED, p->group, p->groups);
}

static stack original_stack(const problem *p, int index, stack now) {
    now.whole = original(p, index);
    now.first.data = now.whole.data;
    return now;
}

static void check_groups(const problem *p) {
    for (int i = 0; i < p->groups; i++) {
        const stack before = original_stack(p, i, p->group[i].c);
        assert_group_multiplied(batched_family(p), &p->group[i], &before);
    }
}

static void set_product_batch(problem *p, problem_case w) {
    p->groups = most(w.groups, 1);
    assert_true(p->groups <= MOST_GROUPS);
    for (int i = 0; i < p->groups; i++) {
        product shape =
            random_level3(batched_family(p), w.precision, COL_MAJOR, w.variant + i, w.m, w.n + i, w.k);
        choose_beta(p, &shape);
        p->group[i] = group_random(shape, w.items, 0);
        add_array(p, p->group[i].c.whole, shape.beta != 0);
    }
    p->call = call_product_batch;
    p->check = check_groups;
}

static int *pivots_of(const problem *p, int item) {
    return (int *)p->pivots.data + (ptrdiff_t)item * p->wanted.n;
}

static void call_lu_batch(problem *p) {
    if (p->wanted.family == GS_GETRF_BATCH)
        getrf_batch(&p->factors, pivots_of(p, 0), p->wanted.n, (int *)p->info.data);
    else
        getri_batch(&p->factors, pivots_of(p, 0), p->wanted.n, &p->inverses, (int *)p->info.data);
}

/* A ratio costs several mappings, so a very long batch is sampled. */
static void check_lu_batch(const problem *p) {
    for (int item = p->given.count - 1; item >= 0; item -= 1 + p->given.count / 1024) {
        const matrix m[] = {stack_item(&p->given, item), stack_item(&p->factors, item),
                            stack_item(&p->inverses, item)};
        assert_int_equal(((int *)p->info.data)[item], 0);
        assert_true((p->wanted.family == GS_GETRF_BATCH ? lu_ratio(&m[0], &m[1], pivots_of(p, item))
                                                        : inverse_ratio(&m[0], &m[2])) < LAPACK_THRESHOLD);
    }
}

static void set_lu_batch(problem *p, problem_case w) {
    const bool inverts = w.family == GS_GETRI_BATCH;
    matrix model = matrix_untouched(w.precision, w.n, w.n, w.n);
    p->given = stack_random(&model, w.items, 0);
    p->factors = stack_copy(&p->given);
    p->inverses = stack_copy(&p->given);
    p->pivots = matrix_random('s', w.n, w.items, 0);
    p->info = matrix_random('s', w.items, 1, 0);
    matrix_free(&model);
    for (int item = 0; inverts && item < w.items; item++) {
        const matrix factors = stack_item(&p->factors, item);
        assert_int_equal(getrf(CPU, &factors, pivots_of(p, item)), 0);
    }
    add_array(p, inverts ? p->inverses.whole : p->factors.whole, !inverts);
    add_array(p, p->pivots, inverts);
    add_array(p, p->info, false);
    p->call = call_lu_batch;
    p->check = check_lu_batch;
}

static void call_lapack(problem *p) {
    lapack_run(SHIM, &p->lapack);
    assert_int_equal(p->lapack.info, 0);
}

static void check_lapack(const problem *p) {
    lapack_call before = p->lapack;
    for (int i = 0; i < p->arrays; i++)
        before.operand[i] = original(p, i);
    assert_solved(&before, &p->lapack);
}

static void set_lapack(problem *p, problem_case w) {
    const lapack_case wanted = {family_name(w.family), w.options ? w.options : "", w.m, w.n, w.k};
    matrix source =
        w.kind == RANDOM ? zeros(w.precision, 0, 0) : general_sample(w.kind, w.precision, w.m, w.n);
    p->lapack = lapack_new(wanted, w.precision, w.kind == RANDOM ? NULL : &source);
    matrix_free(&source);
    for (operand_name i = 0; i < WORK; i++)
        add_array(p, p->lapack.operand[i], i == A || i == B);
    p->call = call_lapack;
    p->check = check_lapack;
}

/* A family that is new here is taken for LAPACK's, whose table then fails the test for want of it. */
problem *problem_new(problem_case w) {
    problem *p = calloc(1, sizeof *p);
    p->wanted = w;
    const family f = level3_family(w.family);
    if (f < FAMILY_COUNT)
        set_product(p, families[f].routine,
                    random_level3(f, w.precision, (convention)(w.variant % CONVENTION_COUNT), w.variant, w.m,
                                  w.n, w.k));
    else if (is_one_of(w.family, GS_GEMV, GS_TRSV))
        set_level2(p, w);
    else if (w.family == GS_GEMM_BATCH || w.family == GS_SYRK_BATCH)
        set_product_batch(p, w);
    else if (w.family == GS_GETRF_BATCH || w.family == GS_GETRI_BATCH)
        set_lu_batch(p, w);
    else
        set_lapack(p, w);
    return p;
}

void problem_free(problem *p) {
    for (array *one = p->array; one < p->array + p->arrays; one++) {
        free(one->original);
        for (int i = 0; i < ROUTES; i++)
            free(one->passed[i]);
    }
    if (p->call == call_product)
        product_free(&p->product);
    if (p->call == call_lapack)
        lapack_free(&p->lapack);
    for (int i = 0; i < p->groups; i++)
        group_free(&p->group[i]);
    if (p->call == call_lu_batch) {
        stack_free(&p->given);
        stack_free(&p->factors);
        stack_free(&p->inverses);
        matrix_free(&p->pivots);
        matrix_free(&p->info);
    }
    free(p);
}

const char *problem_routine(const problem *p) {
    return gs_routine_name(routine_of(p->wanted.family, p->wanted.precision));
}

void problem_route_to_gpu(const problem *p) {
    char route[32];
    snprintf(route, sizeof route, "%s=gpu", family_name(p->wanted.family));
    lapack_set_option("route", route);
}

static bool has_passed_before(const problem *p) {
    bool same = false;
    for (int pass = 0; !same && pass < least(p->passes, ROUTES); pass++) {
        same = true;
        for (const array *one = p->array; same && one < p->array + p->arrays; one++)
            same = memcmp(one->now.data, one->passed[pass], one->now.bytes) == 0;
    }
    return same;
}

void problem_call(problem *p) {
    for (array *one = p->array; one < p->array + p->arrays; one++)
        memcpy(one->now.data, one->original, one->now.bytes);
    p->call(p);
}

void problem_check(problem *p) {
    if (has_passed_before(p))
        return;
    p->check(p);
    const int pass = p->passes++ % ROUTES;
    for (array *one = p->array; one < p->array + p->arrays; one++) {
        if (!one->passed[pass])
            one->passed[pass] = malloc(one->now.bytes + 1);
        memcpy(one->passed[pass], one->now.data, one->now.bytes);
    }
}

traced_call problem_solve(problem *p) {
    problem_call(p);
    const traced_call traced = last_call(); /* the check may make calls of its own */
    assert_string_equal(traced.routine, problem_routine(p));
    problem_check(p);
    return traced;
}

traced_call solve_new(problem_case wanted) {
    problem *p = problem_new(wanted);
    problem_route_to_gpu(p);
    const traced_call traced = problem_solve(p);
    problem_free(p);
    return traced;
}

/* The diagonal stays, and with it a triangle's condition. So does the NaN in what is not to be read. */
void problem_change(problem *p) {
    const matrix *a = &p->product.a;
    for (;;) {
        const int i = random_below((int)a->rows);
        const int j = random_below((int)a->cols);
        const double complex value = matrix_get(a, i, j);
        if (i != j && isfinite(creal(value))) {
            matrix_set(a, i, j, CMPLX(creal(value) > 0 ? -0.5 : 0.5, cimag(value)));
            p->passes = 0;
            return;
        }
    }
}

bool problem_is_half_written(const problem *p) {
    bool changed = false;
    for (const array *one = p->array; one < p->array + p->arrays; one++)
        changed = changed || (one->is_input && memcmp(one->now.data, one->original, one->now.bytes) != 0);
    return changed && !has_passed_before(p);
}
