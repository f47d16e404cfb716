#include "src/cpu/search.h"

#include "src/cpu/width.h"
#include "src/runtime/log.h"
#include "src/runtime/notices.h"
#include "src/runtime/system.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_LIBRARY "libopenblas.so.0"

/* Looks `name` up in `path`, if that is loaded, and in what it depends on. */
static void *look_in(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *routine = library ? gs_foreign_symbol(library, name) : NULL;
    if (library)
        dlclose(library);
    return routine;
}

/* For good. A CPU library sizes its pool of threads by the affinity of the thread that loads it. */
static void *load(const char *path) {
    cpu_set_t own;
    cpu_set_t all = gs_process_affinity();
    bool widened = sched_getaffinity(0, sizeof own, &own) == 0 && !CPU_EQUAL(&own, &all) &&
                   sched_setaffinity(0, sizeof all, &all) == 0;
    void *library = dlopen(path, RTLD_LAZY);
    if (widened)
        sched_setaffinity(0, sizeof own, &own);
    return library;
}

static bool is_cpu_library(const char *path) {
    static const char *const signs[] = {"ddot_",   "sdot_",    "dgemm_",      "cblas_ddot",
                                        "dgetrf_", "ddot_64_", "scipy_ddot_", "scipy_ddot_64_"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (look_in(path, signs[i]))
            return true;
    return false;
}

static void warn_of_unusable(const char *path, const char *why) {
    gs_log(GS_LOG_WARN,
           "ignoring %s in GPUSHIM_CPU_BLAS, which accepts BLAS and LAPACK libraries joined by ':': %s", path,
           why);
    gs_notify(GS_NOTICE_UNUSABLE_LIBRARY, path, why);
}

/* The libraries of GPUSHIM_CPU_BLAS. Sets `usable` if one of them could be loaded. */
static void *look_in_chosen(const char *name, bool *usable) {
    static atomic_bool checked;
    bool warn = !atomic_exchange(&checked, true);
    void *routine = NULL;
    for (gs_text rest = gs_text_of(gs_options.cpu_blas ? gs_options.cpu_blas : ""); rest.length > 0;) {
        gs_text part = gs_text_split(&rest, ":");
        char *path = part.length > 0 ? strndup(part.start, part.length) : NULL;
        const char *fault = !path ? NULL : load(path) ? "it has no BLAS of its own" : dlerror();
        char *why = fault ? strdup(fault) : NULL;
        void *found = path ? look_in(path, name) : NULL;
        routine = routine ? routine : found;
        if (found || (path && is_cpu_library(path)))
            *usable = true;
        else if (why && warn)
            warn_of_unusable(path, why);
        free(why);
        free(path);
    }
    return routine;
}

static bool links_us(const gs_module *module) {
    const char *library = NULL;
    for (int i = 0; module && (library = gs_module_dependency(module, i)); i++)
        if (strstr(library, "libgpushim.so"))
            return true;
    return false;
}

/* The module itself and its dependencies. One by one if need be, since gpushim may be among the first. */
static void *look_in_scope(const gs_module *module, const char *name) {
    if (!module->path[0])
        return NULL;
    void *routine = look_in(module->path, name);
    const char *library = NULL;
    for (int i = 0; !routine && (library = gs_module_dependency(module, i)); i++)
        routine = look_in(library, name);
    return routine;
}

static void warn_of_guess(const char *name, const char *chosen, const char *other) {
    gs_log(GS_LOG_WARN,
           "cannot tell who calls %s, and the loaded libraries disagree on integer width: using %s, not %s. "
           "If that is wrong, compile the caller with -fno-optimize-sibling-calls",
           name, chosen, other);
    gs_notify(GS_NOTICE_UNKNOWN_CALLER, name, chosen);
}

/* For a caller that a tail call has hidden. The library loaded last is the likeliest to be in use. */
static void *guess(const gs_modules *modules, const char *name, int width) {
    static atomic_bool warned;
    void *newest = NULL;
    for (int i = modules->count - 1; i > 0; i--) {
        void *routine = look_in(modules->module[i].path, name);
        if (gs_module_at(modules, routine) != &modules->module[i])
            continue;
        if (!newest)
            newest = routine;
        else if (width == 0 && gs_probe_width(routine) != gs_probe_width(newest) &&
                 !atomic_exchange(&warned, true))
            warn_of_guess(name, gs_module_at(modules, newest)->path, modules->module[i].path);
    }
    return newest;
}

/* The program's own choice, if it has one. */
static gs_found look_in_program(const gs_modules *modules, const gs_module *caller, const char *name,
                                int width, bool is_blas) {
    /* If gpushim came with a plug-in, what is next in order belongs to that plug-in alone. */
    void *next = dlsym(dlopen(NULL, RTLD_LAZY), GS_OUR_OWN_NAME) ? dlsym(RTLD_NEXT, name) : NULL;
    next = gs_is_disowned(next) ? NULL : next;
    const gs_module *global = gs_module_at(modules, next);
    if (global && gs_module_is_initial(modules, global))
        return (gs_found){next, GS_FOR_EVERYONE};
    /* Linked in place of -lblas, our CPU library stands where that would have: ahead of every plug-in's. */
    if (is_blas && width == 0 && links_us(modules->module))
        return (gs_found){NULL, GS_FOR_EVERYONE};
    /* A library that joined the global scope through dlopen serves only the modules loaded after it. */
    void *own = NULL;
    if (caller && !(global && global < caller)) {
        own = look_in_scope(gs_module_root(modules, caller), name);
        own = own ? own : look_in_scope(caller, name);
    }
    if (own || global || links_us(caller))
        return (gs_found){own ? own : next, GS_FOR_CALLER};
    return (gs_found){guess(modules, name, width), width == 0 ? GS_FOR_NOW : GS_FOR_CALLER};
}

static _Noreturn void give_up(const gs_modules *modules, const char *name, const char *last_resort) {
    char *tried = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&tried, &length);
    for (int i = 1; out && i < modules->count; i++)
        if (is_cpu_library(modules->module[i].path))
            fprintf(out, " %s,", modules->module[i].path);
    if (out)
        fclose(out);
    gs_notify(GS_NOTICE_NO_CPU_ROUTINE, name, "");
    fflush(NULL);
    gs_fatal(GS_NO_SUCH_ROUTINE_STATUS,
             "no CPU library has %s. Tried the program's libraries,%s and %s. "
             "Install OpenBLAS, or set GPUSHIM_CPU_BLAS to a library that has it",
             name, tried ? tried : "", last_resort);
}

/* GPUSHIM_CPU_BLAS may be exported for a whole shell, where some program has integers of the other width. */
static bool can_replace(void *own, void *chosen, const char *name, int width) {
    static atomic_bool warned;
    if (!own || own == chosen || width != 0 || gs_probe_width(own) + gs_probe_width(chosen) != 4 + 8)
        return true;
    if (!atomic_exchange(&warned, true))
        gs_log(GS_LOG_WARN,
               "ignoring GPUSHIM_CPU_BLAS for %s: the program's own library has another integer width", name);
    return false;
}

static gs_found search_program(const gs_modules *modules, const gs_module *caller, const char *name,
                               int width) {
    gs_found found = look_in_program(modules, caller, name, width, false);
    const gs_module *library = gs_module_at(modules, found.routine);
    if (library && library != caller)
        gs_module_keep(library);
    dlerror();
    return found;
}

gs_found gs_search(const gs_modules *modules, const gs_module *caller, const char *name, int width) {
    gs_found found = look_in_program(modules, caller, name, width, true);
    bool user_chose = false;
    void *chosen = look_in_chosen(name, &user_chose);
    const gs_module *library = gs_module_at(modules, found.routine);
    if (chosen && can_replace(found.routine, chosen, name, width))
        found.routine = chosen;
    else if (!library && !user_chose && load(DEFAULT_LIBRARY))
        found.routine = look_in(DEFAULT_LIBRARY, name);
    else if (library && (library != caller || found.validity != GS_FOR_CALLER))
        gs_module_keep(library);
    if (!found.routine) /* the library that stands in for -lblas may lack what another of the program's has */
        found = search_program(modules, caller, name, width);
    if (!found.routine)
        give_up(modules, name, user_chose ? gs_options.cpu_blas : DEFAULT_LIBRARY);
    dlerror();
    return found;
}

/* What stands in for the caller's missing library is no answer for other callers. */
gs_found gs_search_own_first(const gs_modules *modules, const gs_module *caller, const char *name,
                             int width) {
    gs_found found = search_program(modules, caller, name, width);
    if (!found.routine)
        found.routine = gs_search(modules, caller, name, width).routine;
    return found;
}

gs_found gs_search_program(const gs_modules *modules, const gs_module *caller, const char *name) {
    return search_program(modules, caller, name, sizeof(int32_t)); /* a width, so none is probed */
}
