/* Puts gpushim between libblastrampoline, through which Julia calls BLAS, and the library behind that. Julia
 * looks its routines up in libblastrampoline's own handle, so a preload alone sees none of them. */
#pragma GCC visibility push(default)
#include "shim/include/gpushim.h"
#pragma GCC visibility pop

#include "shim/jumps.h"
#include "src/runtime/signals.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* libblastrampoline's constants. The conventions concern only dot products, which have no `entry` and are
 * left to it. */
enum { ILP64 = 64, PLAIN = 0, QUIET = 0 };

typedef struct {
    void *(*get_forward)(const char *name, int32_t interface, int32_t f2c);
    int32_t (*set_forward)(const char *name, void *routine, int32_t interface, int32_t complex_style,
                           int32_t f2c, int32_t verbose);
    void *(*get_default)(void);
} trampoline;

/* Returns whether the symbol's calls now come to us. */
static bool attach(const trampoline *lbt, void *self, gs_symbol *symbol) {
    static const char suffix[] = "64_";
    if (!symbol->entry || symbol->width != sizeof(int64_t) ||
        strncmp(symbol->name, "scipy_", strlen("scipy_")) == 0)
        return false;
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)(strlen(symbol->name) - strlen(suffix)), symbol->name);
    void *ours = dlsym(self, symbol->name);
    void *theirs = lbt->get_forward(name, ILP64, PLAIN);
    if (theirs == ours)
        return true;
    const bool is_served = theirs && theirs != (void *)-1 && theirs != lbt->get_default();
    return is_served && gs_assign(symbol, theirs) &&
           lbt->set_forward(name, ours, ILP64, PLAIN, PLAIN, QUIET) == 0;
}

int gpushim_attach_blastrampoline(void *library) {
    if (!library)
        return -1;
    const trampoline lbt = {dlsym(library, "lbt_get_forward"), dlsym(library, "lbt_set_forward"),
                            dlsym(library, "lbt_get_default_func")};
    Dl_info own;
    if (!lbt.get_forward || !lbt.set_forward || !lbt.get_default || !dladdr(gs_symbols, &own))
        return -1;
    const sigset_t mask = gs_block_signals();
    void *self = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    bool attached = false;
    for (gs_symbol *symbol = gs_symbols; self && (uintptr_t)symbol < (uintptr_t)gs_symbols_end; symbol++)
        attached |= attach(&lbt, self, symbol);
    gs_restore_signals(&mask);
    return attached ? 0 : -1;
}
