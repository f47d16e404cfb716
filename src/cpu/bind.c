#include "src/cpu/bind.h"

#include "src/call/cpu_routine.h"
#include "src/cpu/forwarder.h"
#include "src/cpu/search.h"
#include "src/cpu/width.h"
#include "src/runtime/log.h"
#include "src/runtime/notices.h"
#include "src/runtime/signals.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 100, MOST_NAPS = 10000 };

static atomic_int threads_binding, forks_under_way;

/* Every binding that was ever made, of all symbols, linked by `older`. */
static gs_binding *_Atomic all_bindings;

/* For changing the lists. The loader is never called under it: a caller may hold the loader's lock, in a
 * constructor, while another waits for that in here. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

void gs_binding_pause(void) {
    forks_under_way++;
    for (int nap = 0; threads_binding > 0 && nap < MOST_NAPS; nap++)
        usleep(NAP_MICROSECONDS);
}

void gs_binding_resume(bool in_child) {
    forks_under_way--;
    if (in_child) {
        threads_binding = 0;
        forks_under_way = 0;
        pthread_mutex_init(&list_lock, NULL);
    }
}

/* The wait is bounded, since the caller may be a fork handler itself. */
static void begin_binding(void) {
    threads_binding++;
    for (int nap = 0; forks_under_way > 0 && nap < MOST_NAPS; nap++) {
        threads_binding--;
        usleep(NAP_MICROSECONDS);
        threads_binding++;
    }
}

static void end_binding(void) {
    threads_binding--;
}

/* The module at `address` is being unloaded. Another, with another BLAS, may take its place. */
static void expire(uintptr_t address) {
    for (gs_binding *binding = all_bindings; binding; binding = binding->older)
        if (binding->newest || (binding->extent != UINTPTR_MAX && address - binding->start < binding->extent))
            binding->size = 0;
}

static bool is_same(const gs_binding *one, const gs_binding *other) {
    return one->symbol == other->symbol && one->start == other->start && one->extent == other->extent &&
           one->routine == other->routine && one->helper == other->helper && one->own == other->own;
}

/* A reader may still be looking at an expired binding, so that can be neither freed nor given other contents.
 * It can come back into force, and usually does: a plug-in that is loaded again gets its old address. */
static gs_binding *find_or_copy(const gs_binding *wanted) {
    for (gs_binding *old = all_bindings; old; old = old->older)
        if (is_same(old, wanted))
            return old;
    gs_binding *copy = malloc(sizeof *copy);
    if (!copy)
        gs_fatal(EXIT_FAILURE, "out of memory while binding %s", wanted->symbol->name);
    *copy = *wanted;
    copy->older = all_bindings;
    all_bindings = copy;
    return copy;
}

/* Puts it first in its symbol's list. What no longer holds is unlinked, so that it slows no call. */
static gs_binding *publish(gs_symbol *symbol, const gs_binding *wanted) {
    pthread_mutex_lock(&list_lock);
    gs_binding *binding = find_or_copy(wanted);
    gs_binding *_Atomic *link = &symbol->bindings;
    for (gs_binding *other; (other = *link);) {
        if (other == binding || other->size == 0 || gs_is_overtaken(other))
            *link = other->next;
        else
            link = &other->next;
    }
    binding->is_probed = false; /* another library may have come to the same address */
    binding->newest = wanted->newest;
    binding->size = binding->extent;
    binding->next = symbol->bindings;
    symbol->bindings = binding;
    pthread_mutex_unlock(&list_lock);
    return binding;
}

/* Generated code is in no module, and the answer is the same for all of it. So one binding covers the whole
 * gap between two modules, for as long as nothing is loaded that could lie there. */
static gs_binding *publish_for_caller(gs_symbol *symbol, gs_binding *wanted, const void *caller,
                                      bool is_guess) {
    gs_modules modules = gs_modules_list(); /* afresh: the search may have loaded a library */
    const gs_module *module = gs_module_at(&modules, caller);
    const gs_module callers = module ? *module : gs_gap_at(&modules, caller);
    const gs_module *newest =
        (is_guess || !module) && modules.count > 0 ? &modules.module[modules.count - 1] : NULL;
    wanted->start = callers.start;
    wanted->extent = callers.end - callers.start;
    wanted->newest = newest ? gs_module_entry(newest) : NULL;
    gs_binding *binding = publish(symbol, wanted);
    if (module)
        gs_module_watch(module, expire);
    if (newest)
        gs_module_watch(newest, expire);
    gs_modules_free(&modules);
    return binding;
}

static bool is_outside_blas(const gs_symbol *symbol) {
    return symbol->fallback && !symbol->helper;
}

/* A BLAS name that may be missing is searched for by its helper. */
static gs_found search(const gs_symbol *symbol, const void *caller) {
    if (symbol->assigned)
        return (gs_found){symbol->assigned, GS_FOR_EVERYONE};
    gs_modules modules = gs_modules_list();
    const gs_module *module = gs_module_at(&modules, caller);
    const char *name = symbol->fallback ? symbol->helper : symbol->name;
    const bool is_lapack = gs_is_lapack_on_cpu((gs_cpu_routine)symbol->cpu_routine);
    const gs_found found = is_outside_blas(symbol) ? gs_search_program(&modules, module, symbol->name)
                           : is_lapack ? gs_search_own_first(&modules, module, name, (int)symbol->width)
                                       : gs_search(&modules, module, name, (int)symbol->width);
    gs_modules_free(&modules);
    return found;
}

/* Our gemmt and batches have MKL's signatures, and only its own are known to be right. Those of several
 * OpenBLAS releases crash, write the wrong triangle or change their input, in ways that no quick probe would
 * survive. */
static bool has_trusted_extensions(const void *routine) {
    return gs_symbol_beside(routine, "MKL_Get_Version") != NULL;
}

static void choose_routines(gs_binding *binding, const gs_symbol *symbol, void *found) {
    if (is_outside_blas(symbol)) {
        binding->routine = found ? found : symbol->fallback;
    } else if (symbol->fallback) {
        void *own = gs_symbol_beside(found, symbol->name);
        binding->own = gs_relay_to(symbol, own);
        binding->is_relayed = binding->own != own;
        binding->uses_fallback = !own || !has_trusted_extensions(own);
        binding->routine = binding->uses_fallback ? symbol->fallback : binding->own;
        binding->helper = found;
    } else {
        binding->routine = gs_relay_to(symbol, found);
        binding->is_relayed = binding->routine != found;
        binding->helper = symbol->helper ? gs_symbol_beside(found, symbol->helper) : NULL;
    }
}

static void announce(const gs_binding *binding, const void *found) {
    const char *name = binding->symbol->name;
    Dl_info library;
    if ((gs_options.log < GS_LOG_INFO && !gs_options.notices.wanted) || !dladdr(found, &library))
        return;
    gs_log(GS_LOG_INFO, "%s %s %s", name, binding->uses_fallback ? "is built on" : "forwards to",
           library.dli_fname);
    gs_notify(GS_NOTICE_BOUND, name, library.dli_fname);
}

gs_binding *gs_bind(gs_symbol *symbol, const void *caller) {
    begin_binding();
    const gs_found found = search(symbol, caller);
    gs_binding wanted = {.symbol = symbol, .extent = UINTPTR_MAX};
    choose_routines(&wanted, symbol, found.routine);
    gs_binding *binding = found.validity == GS_FOR_EVERYONE
                              ? publish(symbol, &wanted)
                              : publish_for_caller(symbol, &wanted, caller, found.validity == GS_FOR_NOW);
    if (found.validity == GS_FOR_EVERYONE)
        atomic_store(&symbol->routine, binding->routine);
    if (!is_outside_blas(symbol))
        announce(binding, found.routine);
    end_binding();
    return binding;
}

bool gs_assign(gs_symbol *symbol, void *routine) {
    void *found = symbol->fallback ? gs_symbol_beside(routine, symbol->helper) : routine;
    if (!found)
        return false;
    symbol->assigned = found;
    if (symbol->bindings)
        gs_bind(symbol, NULL);
    return true;
}

void gs_probe_again(const gs_symbol *symbol) {
    for (gs_binding *binding = symbol->bindings; binding; binding = binding->next)
        binding->is_probed = false;
}

/* What is found beside a routine stays loaded as long as that does. */
void gs_probe_library(gs_binding *binding) {
    static const char *const openblas[] = {
        "openblas_get_num_threads",       "openblas_get_num_threads64_",       "openblas_get_num_threads_64",
        "scipy_openblas_get_num_threads", "scipy_openblas_get_num_threads64_", NULL};
    static const char *const others[] = {"MKL_Get_Max_Threads", "bli_thread_get_num_threads", NULL};
    if (binding->is_probed)
        return;
    const sigset_t mask = gs_block_signals();
    begin_binding();
    const void *routine = binding->uses_fallback ? binding->helper : gs_behind_relay(binding->routine);
    binding->width = binding->symbol->width != 0 ? (int)binding->symbol->width : gs_probe_width(routine);
    void *getter = gs_first_symbol_beside(routine, openblas);
    binding->is_openblas = getter != NULL;
    binding->get_threads = getter ? getter : gs_first_symbol_beside(routine, others);
    binding->is_probed = true;
    end_binding();
    gs_restore_signals(&mask);
}
