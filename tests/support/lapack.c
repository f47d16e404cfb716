/* From a call as data to the routine's own argument list. */
#include "tests/support/lapack.h"

#include "tests/support/cmocka.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* The arrays in routines.def, their leading dimensions, and the operands that hold them. */
static const struct {
    const char *name, *ld;
    operand_name operand;
} arrays[] = {
    {"a", "lda", A},        {"b", "ldb", B},
    {"c", "ldc", B},        {"u", "ldu", U},
    {"vl", "ldvl", U},      {"vt", "ldvt", V},
    {"vr", "ldvr", V},      {"z", "ldz", V},
    {"tau", "", TAU},       {"w", "", W},
    {"s", "", W},           {"wi", "", WI},
    {"ipiv", "", PIVOTS},   {"isuppz", "", SUPPORT},
    {"m", "", FOUND},       {"rank", "", FOUND},
    {"ilo", "", ILO},       {"ihi", "", IHI},
    {"scale", "", SCALE},   {"rcond", "", SCALAR},
    {"abnrm", "", SCALAR},  {"rconde", "", RCONDE},
    {"rcondv", "", RCONDV}, {"work", "", WORK},
    {"rwork", "", RWORK},   {"iwork", "", IWORK},
    {"jpvt", "", PIVOTS},   {"ifail", "", SUPPORT},
    {"sdim", "", FOUND},    {"vs", "ldvs", V},
    {"bwork", "", BWORK},   {"y", "", B},
    {"x", "", V},           {"rsd", "", U},
    {"qty", "", WI},        {"qraux", "", TAU},
};

/* trsyl has both a B and a C. */
static operand_name operand_for(const lapack_call *call, size_t array) {
    return lapack_is(call, GS_TRSYL) && strcmp(arrays[array].name, "b") == 0 ? U : arrays[array].operand;
}

static int selects_single(const float *value) {
    return lapack_selects(*value);
}

static int selects_double(const double *value) {
    return lapack_selects(*value);
}

static const char *const lengths[] = {"lwork", "lrwork", "liwork"};

const lapack_family *lapack_family_of(gs_family_id id) {
    FOR_EACH_LAPACK_FAMILY(f) {
        if (f->id == id)
            return f;
    }
    return NULL;
}

static gs_routine routine_of_call(const lapack_call *call) {
    return routine_of(call->family->id, call->precision);
}

bool lapack_has(const lapack_call *call, const char *argument) {
    return gs_has_parameter(routine_of_call(call), argument);
}

bool lapack_has_length(const lapack_call *call, int workspace) {
    return lapack_has(call, lengths[workspace]);
}

char lapack_option(const lapack_call *call, const char *name) {
    const char *option = call->option;
    for (const gs_parameter *p = gs_signature(routine_of_call(call)); p->name;
         option += gs_is_option(p++->sort))
        if (strcmp(p->name, name) == 0)
            return (char)toupper(*option);
    return 0;
}

static bool is_written(const gs_parameter *p) {
    return p->sort == GS_SORT_output || p->sort == GS_SORT_work;
}

bool lapack_writes(const lapack_call *call, operand_name which) {
    for (const gs_parameter *p = gs_signature(routine_of_call(call)); p->name; p++)
        for (size_t i = 0; is_written(p) && i < COUNT(arrays); i++)
            if (arrays[i].operand == which && strcmp(arrays[i].name, p->name) == 0)
                return true;
    return false;
}

const char *lapack_name(const lapack_call *call) {
    return gs_routine_name(routine_of_call(call));
}

int *lapack_integers(const lapack_call *call, operand_name which) {
    return (int *)call->operand[which].data;
}

void lapack_replace(lapack_call *call, operand_name which, matrix replacement) {
    matrix_free(&call->operand[which]);
    call->operand[which] = replacement;
}

lapack_call lapack_copy(const lapack_call *original) {
    lapack_call copy = *original;
    copy.is_copy = true;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const matrix *one = &original->operand[i];
        copy.operand[i] = roomy(one->precision, one->rows, one->cols, one->ld);
        copy.operand[i].part = one->part;
        if (i < WORK)
            memcpy(copy.operand[i].data, one->data, one->bytes);
    }
    return copy;
}

void lapack_free(lapack_call *call) {
    for (int i = 0; i < OPERAND_COUNT; i++)
        matrix_free(&call->operand[i]);
    if (!call->is_copy)
        matrix_free(&call->source);
}

void lapack_run(library which, lapack_call *call) {
    double reals[] = {call->low, call->high, call->given};
    for (size_t i = 0; i < COUNT(reals); i++)
        matrix_set(&(matrix){.precision = real_precision(call->precision), .data = (char *)&reals[i]}, 0, 0,
                   reals[i]);
    const void *given = call->lacks_given ? (const void *)1 : &reals[2];
    // clang-format off
    const named_argument *scalars = NAMED(
        {"m", &call->m}, {"n", &call->n}, {"k", &call->k}, {"nrhs", &call->k}, {"itype", &call->itype},
        {"il", &call->first}, {"iu", &call->last}, {"vl", &reals[0]}, {"vu", &reals[1]},
        {"anorm", given}, {"rcond", given}, {"abstol", given}, {"tol", given}, {"further", given},
        {"isgn", &call->itype}, {"info", &call->info},
        {"select", real_precision(call->precision) == 's' ? (void *)selects_single : (void *)selects_double},
        {lengths[0], &call->length[0]}, {lengths[1], &call->length[1]}, {lengths[2], &call->length[2]});
    // clang-format on

    /* m, vl and rcond are scalar inputs of some routines, and results of others. */
    named_argument arguments[GS_MOST_ARGUMENTS] = {0};
    named_argument *next = arguments;
    int ld[COUNT(arrays)];
    for (const gs_parameter *p = gs_signature(routine_of_call(call)); p->name; p++, next++) {
        next->name = p->name;
        for (size_t i = 0; i < COUNT(arrays); i++) {
            const matrix *operand = &call->operand[operand_for(call, i)];
            ld[i] = (int)operand->ld + (arrays[i].operand == A ? call->lda_error : 0);
            if (strcmp(p->name, arrays[i].name) == 0)
                next->address = operand->data;
            if (strcmp(p->name, arrays[i].ld) == 0)
                next->address = &ld[i];
        }
        for (const named_argument *scalar = scalars; !is_written(p) && scalar->name; scalar++)
            if (strcmp(p->name, scalar->name) == 0)
                next->address = scalar->address;
        if (!next->address && !gs_is_option(p->sort))
            fail_msg("a lapack_call has nothing for the argument %s", p->name);
    }
    call->info = lapack_has(call, "info") ? -99 : 0;
    call_routine((callee){which, routine_of_call(call), FORTRAN, 0}, call->option, arguments);
}

lapack_call lapack_expected(const lapack_call *call) {
    lapack_call expected = lapack_copy(call);
    lapack_run(CPU, &expected);
    return expected;
}

/* By name, since the tests of single parts are linked without the shipped library. */
void lapack_set_option(const char *name, const char *value) {
    int (*set)(const char *, const char *) = dlsym(RTLD_DEFAULT, "gpushim_set_option");
    assert_int_equal(set(name, value), 0);
}

traced_call lapack_offer(lapack_call *call) {
    char route[32];
    snprintf(route, sizeof route, "%s=gpu", family_name(call->family->id));
    lapack_set_option("route", route);
    lapack_run(SHIM, call);
    lapack_set_option("route", NULL);
    traced_call traced = last_call();
    assert_string_equal(traced.routine, lapack_name(call));
    return traced;
}
