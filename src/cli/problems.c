#include "src/cli/problems.h"

#include "src/cli/cli.h"
#include "src/cli/library.h"
#include "src/runtime/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Integers are passed as 64 bits, which a library of either width reads right on a little-endian machine. */
typedef const void *ref;
enum { MOST_ARGUMENTS = 16 };
typedef void fortran_routine(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref);

#define CALL(routine, ...) call(routine, (ref[MOST_ARGUMENTS]){__VA_ARGS__})

bool gs_uses_numpys_library(void) {
    const char *chosen = getenv("GPUSHIM_CPU_BLAS");
    return chosen && strstr(chosen, "libscipy_openblas64_");
}

char *gs_symbol_to_call(gs_routine routine) {
    return gs_format(gs_uses_numpys_library() ? "scipy_%s_64_" : "%s_", gs_routine_name(routine));
}

/* The arguments left over are the hidden lengths of the options, or are ignored. */
static double call(gs_routine routine, ref *a) {
    char *name = gs_symbol_to_call(routine);
    fortran_routine *function = gs_library_symbol(name);
    free(name);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        a[i] = a[i] ? a[i] : (ref)1;
    double start = gs_now();
    function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14],
             a[15]);
    return gs_now() - start;
}

/* Never the same twice, or the library would see a repeated matrix. */
static void fill(void *matrix, bool wide, int64_t rows, int64_t columns, double diagonal) {
    static uint64_t state = 1;
    for (int64_t j = 0; j < columns; j++) {
        for (int64_t i = 0; i < rows; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            double value = (double)(int32_t)(state >> 32) * 0x1p-31 + (i == j ? diagonal : 0);
            if (wide)
                ((double *)matrix)[i + j * rows] = value;
            else
                ((float *)matrix)[i + j * rows] = (float)value;
        }
    }
}

typedef struct {
    void *a, *b, *c, *values, *work;
    int64_t *integers;
    int64_t work_size, info;
} operands;

static double call_routine(const gs_problem *problem, operands *o) {
    static const double wide_one = 1;
    static const float narrow_one = 1;
    static const double zero = 0; /* in both precisions */
    const gs_routine routine = problem->routine;
    ref one = gs_is_double(gs_precision_of(routine)) ? (ref)&wide_one : (ref)&narrow_one;
    ref m = &problem->m;
    ref n = &problem->n;
    ref k = &problem->k;
    const int64_t integer_count = 8 * problem->n;
    switch (gs_family_of(routine)) {
    case GS_GEMM:
        return CALL(routine, "N", "N", m, n, k, one, o->a, m, o->b, k, &zero, o->c, m);
    case GS_SYRK:
        return CALL(routine, "L", "N", n, k, one, o->a, n, &zero, o->c, n);
    case GS_TRSM:
        return CALL(routine, "L", "L", "N", "N", m, n, one, o->a, m, o->b, m);
    case GS_GETRF:
        return CALL(routine, m, n, o->a, m, o->integers, &o->info);
    case GS_GETRI:
        return CALL(routine, n, o->a, n, o->integers, o->work, &o->work_size, &o->info);
    case GS_POTRF:
        return CALL(routine, "L", n, o->a, n, &o->info);
    case GS_GEQRF:
        return CALL(routine, m, n, o->a, m, o->values, o->work, &o->work_size, &o->info);
    case GS_SYEVD:
        return CALL(routine, "V", "L", n, o->a, n, o->values, o->work, &o->work_size, o->integers,
                    &integer_count, &o->info);
    case GS_GESDD:
        return CALL(routine, "S", m, n, o->a, m, o->values, o->c, m, o->b, n, o->work, &o->work_size,
                    o->integers, &o->info);
    default:
        return -1;
    }
}

/* With its pages mapped, as a program's are once it is under way. */
static void *allocate(int64_t count, size_t size) {
    void *memory = malloc((size_t)count * size);
    if (memory)
        explicit_bzero(memory, (size_t)count * size);
    return memory;
}

static int64_t ask_work_size(const gs_problem *problem, operands o) {
    union {
        double wide;
        float narrow;
    } answer = {0};
    o.work = &answer;
    o.work_size = -1;
    call_routine(problem, &o);
    /* A float may round the size down. */
    return 1 +
           (int64_t)(1.001 * (gs_is_double(gs_precision_of(problem->routine)) ? answer.wide : answer.narrow));
}

double gs_time_problem(const gs_problem *problem) {
    const gs_family_id family = gs_family_of(problem->routine);
    const gs_precision precision = gs_precision_of(problem->routine);
    const size_t size = gs_real_size(precision);
    const bool reads_b = family == GS_GEMM || family == GS_TRSM;
    const bool writes_c = family == GS_GEMM || family == GS_SYRK || family == GS_GESDD;
    const bool iterates = family == GS_SYEVD || family == GS_GESDD;
    operands o = {.a = malloc((size_t)(problem->m * problem->k) * size),
                  .b = allocate(reads_b || family == GS_GESDD ? problem->k * problem->n : 1, size),
                  .c = allocate(writes_c ? problem->m * problem->n : 1, size),
                  .values = allocate(problem->n, size),
                  .integers = allocate(8 * problem->n, sizeof(int64_t))};
    double seconds = -1;
    if (o.a && o.b && o.c && o.values && o.integers) {
        /* A heavy diagonal keeps solves well conditioned, but would make eigenvalues too easy. */
        fill(o.a, gs_is_double(precision), problem->m, problem->k, iterates ? 0 : (double)problem->m);
        fill(o.b, gs_is_double(precision), problem->k, reads_b ? problem->n : 0, 0);
        if (family == GS_GETRI)
            CALL(GS_ROUTINE(GS_GETRF, precision), &problem->n, &problem->n, o.a, &problem->n, o.integers,
                 &o.info);
        o.work_size = iterates || family == GS_GETRI || family == GS_GEQRF ? ask_work_size(problem, o) : 1;
        o.work = allocate(o.work_size, size);
        seconds = o.work ? call_routine(problem, &o) : -1;
    }
    void *all[] = {o.a, o.b, o.c, o.values, o.integers, o.work};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        free(all[i]);
    return o.info == 0 ? seconds : -1;
}

enum { ORDER = 128 };
static const int64_t order = ORDER;
static double left[ORDER * ORDER], right[ORDER * ORDER], product[ORDER * ORDER];

static void multiply_by_hand(void) {
    fill(left, true, ORDER, ORDER, ORDER);
    fill(right, true, ORDER, ORDER, 0);
    memset(product, 0, sizeof product);
    for (int j = 0; j < ORDER; j++)
        for (int l = 0; l < ORDER; l++)
            for (int i = 0; i < ORDER; i++)
                product[i + j * ORDER] += left[i + l * ORDER] * right[l + j * ORDER];
}

static bool agree(const double *one, const double *other) {
    bool same = true;
    for (int i = 0; i < ORDER * ORDER; i++)
        same = same && fabs(one[i] - other[i]) < 1e-10;
    return same;
}

bool gs_dgemm_is_right(void) {
    static double result[ORDER * ORDER];
    const double one = 1;
    const double zero = 0;
    multiply_by_hand();
    CALL(GS_ROUTINE(GS_GEMM, GS_D), "N", "N", &order, &order, &order, &one, left, &order, right, &order,
         &zero, result, &order);
    return agree(result, product);
}

bool gs_dgesv_is_right(void) {
    int64_t pivots[ORDER];
    int64_t info = 0;
    multiply_by_hand();
    CALL(GS_ROUTINE(GS_GESV, GS_D), &order, &order, left, &order, pivots, product, &order, &info);
    return info == 0 && agree(product, right);
}
