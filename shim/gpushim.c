#pragma GCC visibility push(default)
#include "shim/include/gpushim.h"
#pragma GCC visibility pop

#include "shim/jumps.h"
#include "src/cache/promise.h"
#include "src/route/dispatch.h"
#include "src/route/lifecycle.h"
#include "src/route/start.h"
#include "src/runtime/log.h"
#include "src/runtime/signals.h"
#include "src/runtime/tally.h"

/* Makes the next call of each name work out its gate again. */
static void reset_gates(void) {
    for (gs_symbol *symbol = gs_symbols; (uintptr_t)symbol < (uintptr_t)gs_symbols_end; symbol++)
        symbol->gate = 0;
    gs_tallies_close();
}

static int status(bool succeeded) {
    return succeeded ? 0 : -1;
}

__attribute__((constructor)) static void loaded(void) {
    gs_library_loaded();
}

const char *gpushim_version(void) {
    return GS_VERSION;
}

int gpushim_set_option(const char *name, const char *value) {
    gs_thread_state saved = gs_thread_save();
    gs_initialise();
    int cache = gs_options.cache;
    gs_amount memory = gs_options.memory;
    bool set = gs_options_set(name ? name : "", value ? value : "");
    reset_gates();
    gs_start_if_eager();
    /* What is held may be over the new limit, or rest on a proof that is no longer trusted. */
    if (cache != gs_options.cache || memory.bytes != gs_options.memory.bytes ||
        memory.share != gs_options.memory.share)
        set = gs_scheduler_release_memory(&gs_process_scheduler) && set;
    gs_thread_restore(&saved);
    return status(set);
}

int gpushim_get_counters(const char *routine, gpushim_counters *counters) {
    if (gs_count_all_calls())
        reset_gates();
    for (gs_routine id = 0; routine && counters && id < GS_NAMED_COUNT; id++) {
        if (*gs_plain_name(id) && gs_text_is(gs_text_of(routine), gs_plain_name(id))) {
            gs_totals totals = gs_report_totals(id);
            *counters = (gpushim_counters){totals.cpu_calls,   totals.gpu_calls, totals.cpu_seconds,
                                           totals.gpu_seconds, totals.bytes_up,  totals.bytes_down,
                                           totals.cache_hits};
            return 0;
        }
    }
    return -1;
}

char *gpushim_report(int as_json) {
    gs_thread_state saved = gs_thread_save();
    gs_initialise();
    char *text = gs_report_text(as_json);
    gs_thread_restore(&saved);
    return text;
}

int gpushim_promise_unchanged(const void *start, size_t bytes) {
    gs_initialise();
    gs_range range = {(uintptr_t)start, (uintptr_t)start + bytes};
    const sigset_t mask = gs_block_signals();
    const bool began = start && range.start < range.end && gs_promise_begin(range);
    gs_restore_signals(&mask);
    return status(began);
}

int gpushim_end_promise(const void *start) {
    const sigset_t mask = gs_block_signals();
    const bool ended = gs_promise_end((uintptr_t)start);
    gs_restore_signals(&mask);
    return status(ended);
}

int gpushim_release_memory(void) {
    gs_thread_state saved = gs_thread_save();
    bool released = gs_scheduler_release_memory(&gs_process_scheduler);
    gs_thread_restore(&saved);
    return status(released);
}
