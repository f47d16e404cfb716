#include "tests/support/calling.h"

#include "tests/support/cmocka.h"
#include "tests/support/matrix.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

gs_routine routine_of(gs_family_id id, char precision) {
    static const char precisions[] = PRECISIONS;
    return GS_ROUTINE(id, strchr(precisions, precision) - precisions);
}

char nearest_precision(gs_family_id id, char precision) {
    const char complex_twin = strchr("sc", precision) ? 'c' : 'z';
    if (gs_routine_exists(routine_of(id, precision)))
        return precision;
    return (char)(gs_routine_exists(routine_of(id, complex_twin)) ? complex_twin : 'd');
}

const char *family_name(gs_family_id id) {
    return gs_routine_name(GS_ROUTINE(id, GS_D)) + 1;
}

/* Once it is loaded, the shim finds it too. */
static void *linpack(void) {
    char program[PATH_MAX];
    char path[PATH_MAX + 16];
    assert_non_null(realpath("/proc/self/exe", program));
    snprintf(path, sizeof path, "%s/liblinpack.so", dirname(program));
    void *loaded = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    assert_non_null(loaded);
    return loaded;
}

void *find_symbol(library which, const char *symbol) {
    void *cpu = strcmp(symbol, "dqrls_") == 0 ? linpack()
                : which == CPU                ? dlopen("libopenblas.so.0", RTLD_LAZY)
                                              : NULL;
    void *function = dlsym(which == SHIM ? RTLD_DEFAULT : cpu, symbol);
    if (!function)
        fail_msg("%s is not exported", symbol);
    return function;
}

void *find_routine(callee target) {
    for (const gs_exported_name *name = gs_exported_names(); name->symbol; name++)
        if (name->routine == target.routine && name->is_cblas == (target.convention != FORTRAN) &&
            target.alias-- == 0)
            return find_symbol(target.which, name->symbol);
    fail_msg("%s has no such name", gs_routine_name(target.routine));
    return NULL;
}

const void *find_argument(const named_argument *arguments, const char *name) {
    while (arguments->name && strcmp(arguments->name, name) != 0)
        arguments++;
    if (!arguments->name)
        fail_msg("the argument %s is not given", name);
    return arguments->address;
}

void call_routine(callee target, const char *options, const named_argument *arguments) {
    const void *x[GS_MOST_ARGUMENTS];
    int count = 0;
    for (const gs_parameter *p = gs_signature(target.routine); p->name; p++)
        x[count++] = gs_is_option(p->sort) ? options++ : find_argument(arguments, p->name);
    while (count < GS_MOST_ARGUMENTS)
        x[count++] = (const void *)1; /* the options' lengths */
    if (target.convention == FORTRAN)
        gs_call_fortran(find_routine(target), x);
    else
        gs_call_cblas(find_routine(target), target.routine, cblas_layout(target.convention), x);
}
