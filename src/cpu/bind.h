/* Remembers where each exported name forwards to. */
#pragma once

#include "src/host/cores.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The CPU routine for callers in one range of addresses. Never freed: readers take no lock. */
typedef struct gs_binding {
    uintptr_t start;
    _Atomic uintptr_t size; /* 0 once the binding no longer holds */
    const struct link_map
        *_Atomic newest; /* if set, the binding holds until something is loaded after this */
    void *routine;
    struct gs_binding *_Atomic next; /* of the same symbol */
    struct gs_binding *older;
    const struct gs_symbol *symbol;
    uintptr_t extent; /* `size` while it holds; UINTPTR_MAX if it is for all callers */
    void *helper;     /* the routine that the symbol names as such, or NULL */
    /* `routine` is the symbol's `fallback`, since the library's `own` is missing or not trusted. */
    bool uses_fallback;
    void *own;
    bool is_relayed; /* the library may be a forwarder: see forwarder.h */
    /* About the library, once gs_probe_library() has returned. */
    atomic_bool is_probed;
    atomic_int width;                     /* bytes in an integer; 0 if it will not tell */
    _Atomic gs_thread_getter get_threads; /* or NULL */
    atomic_bool is_openblas; /* which, if it says 1, may be built so that two threads must not call it */
} gs_binding;

/* One for each exported name. shim/jumps.S lays out the same fields. */
typedef struct gs_symbol {
    void *_Atomic routine; /* where the name jumps: the CPU routine once all callers are known to share it */
    _Atomic uint64_t gate; /* a call whose sizes multiply to less than this takes that jump */
    gs_binding *_Atomic bindings;
    const char *name;
    int64_t width;      /* the integer size that the name implies, or 0 */
    const char *helper; /* a second routine that it needs of the same library, or NULL */
    /* For a name that the library may lack: the C function that makes do with the helper. With no helper, the
     * name is not BLAS's, and this answers if none of the program's libraries does. */
    void *fallback;
    void *entry;                    /* the C function behind its gate */
    struct gs_tally *_Atomic tally; /* once a report counts its calls */
    int64_t cpu_routine;            /* its number in cpu_routines.def; 0 if it is not there */
    void *_Atomic assigned;         /* what gs_assign() has put in place of the search, or NULL */
} gs_symbol;

static inline bool gs_is_overtaken(const gs_binding *binding) {
    const struct link_map *newest = atomic_load_explicit(&binding->newest, memory_order_relaxed);
    return newest && newest->l_next;
}

/* The binding in force for a call that returns to `caller`, or NULL if there is none yet. */
static inline gs_binding *gs_bound(gs_symbol *symbol, const void *caller) {
    gs_binding *binding = atomic_load_explicit(&symbol->bindings, memory_order_acquire);
    for (; binding; binding = binding->next)
        if ((uintptr_t)caller - binding->start < atomic_load_explicit(&binding->size, memory_order_relaxed) &&
            !gs_is_overtaken(binding))
            break;
    return binding;
}

/* Searches for the CPU routine and remembers it. Never returns NULL. Signals must be blocked. */
gs_binding *gs_bind(gs_symbol *symbol, const void *caller);

/* Makes `routine` the symbol's CPU routine for all callers. False if its library lacks the helper that the
 * symbol is built on. Signals must be blocked. */
bool gs_assign(gs_symbol *symbol, void *routine);

/* Fills in what only a call that may be offloaded has to know. Takes the loader's lock the first time. */
void gs_probe_library(gs_binding *binding);

/* The symbol's bindings may lead to other libraries than those that were probed. */
void gs_probe_again(const gs_symbol *symbol);

/* For fork: a child must not inherit the loader's locks from a thread that is binding. */
void gs_binding_pause(void);
void gs_binding_resume(bool in_child);
