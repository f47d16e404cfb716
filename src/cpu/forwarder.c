#include "src/cpu/forwarder.h"

#include "src/call/signature.h"
#include "src/cpu/search.h"
#include "src/runtime/log.h"
#include "src/runtime/signals.h"
#include "src/runtime/thread_state.h"

#include <dlfcn.h>

_Static_assert(GS_MOST_ARGUMENTS <= 6 + GS_RELAY_STACK_WORDS, "a relay passes on every argument");

/* relay.S has an entry for each relay, and shares the next two variables. */
extern char gs_relay_code[GS_RELAY_COUNT][GS_RELAY_CODE_BYTES];

void *_Atomic gs_relay_targets[GS_RELAY_COUNT];

_Thread_local struct {
    uintptr_t frame_and_depth;
    size_t index;
    void *target;
} gs_innermost_relay __attribute__((tls_model("initial-exec")));

/* What each relay was made for. Never given back, since a binding is never freed. */
static struct {
    const gs_symbol *_Atomic symbol;
    void *_Atomic routine;
} relays[GS_RELAY_COUNT];
static atomic_size_t relay_count;

/* A library that computes reports bad arguments to xerbla, and has no use for dlsym, except for MKL, which
 * loads its own parts. To suspect a library wrongly costs about 10 ns a call. */
static bool may_forward(const void *routine) {
    gs_modules modules = gs_modules_list();
    const gs_module *library = gs_module_at(&modules, routine);
    const bool computes =
        library && gs_module_mentions(library, "xerbla") &&
        (!gs_module_mentions(library, "dlsym") || gs_module_mentions(library, "MKL_Get_Version"));
    gs_modules_free(&modules);
    return !computes;
}

void *gs_relay_to(const gs_symbol *symbol, void *routine) {
    if (!routine || !may_forward(routine))
        return routine;
    for (size_t i = 0; i < relay_count && i < GS_RELAY_COUNT; i++)
        if (relays[i].symbol == symbol && relays[i].routine == routine)
            return gs_relay_code[i];
    const size_t fresh = relay_count++;
    if (fresh >= GS_RELAY_COUNT)
        return routine;
    gs_relay_targets[fresh] = routine;
    relays[fresh].symbol = symbol;
    relays[fresh].routine = routine;
    return gs_relay_code[fresh];
}

void *gs_behind_relay(void *routine) {
    const uintptr_t index = ((uintptr_t)routine - (uintptr_t)gs_relay_code) / GS_RELAY_CODE_BYTES;
    return index < GS_RELAY_COUNT ? gs_relay_targets[index] : routine;
}

static const char *library_of(const void *routine) {
    Dl_info library;
    return dladdr(routine, &library) ? library.dli_fname : "generated code";
}

void gs_break_loop(void) {
    const size_t index = gs_innermost_relay.index;
    void *looping = gs_innermost_relay.target;
    if (gs_relay_targets[index] != looping) /* another thread was first */
        return;
    const sigset_t mask = gs_block_signals();
    const gs_thread_state saved = gs_thread_save();
    const gs_symbol *symbol = relays[index].symbol;
    gs_disown(looping);
    gs_modules modules = gs_modules_list();
    void *next = gs_search(&modules, NULL, symbol->name, (int)symbol->width).routine;
    gs_modules_free(&modules);
    if (atomic_compare_exchange_strong(&gs_relay_targets[index], &looping, next)) {
        gs_log(GS_LOG_INFO, "%s comes back from %s, and now forwards to %s", symbol->name,
               library_of(looping), library_of(next));
        gs_probe_again(symbol);
    }
    gs_thread_restore(&saved);
    gs_restore_signals(&mask);
}
