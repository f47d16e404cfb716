#include "src/cache/promise.h"

#include "src/cache/lock.h"

/* Oldest first. */
static struct {
    gs_range range;
    uint64_t number;
} promises[GS_MOST_PROMISES];
static int count;

bool gs_promise_begin(gs_range range) {
    static uint64_t last_number;
    gs_cache_lock();
    bool room = count < GS_MOST_PROMISES;
    if (room) {
        promises[count].range = range;
        promises[count++].number = ++last_number;
    }
    gs_cache_unlock();
    return room;
}

bool gs_promise_end(uintptr_t start) {
    gs_cache_lock();
    int before = count;
    count = 0;
    for (int i = 0; i < before; i++)
        if (promises[i].range.start != start)
            promises[count++] = promises[i];
    bool found = count < before;
    gs_cache_unlock();
    return found;
}

uint64_t gs_promise_for(gs_range range) {
    uint64_t number = 0;
    gs_cache_lock();
    for (int i = 0; i < count && number == 0; i++)
        number = gs_range_holds(promises[i].range, range) ? promises[i].number : 0;
    gs_cache_unlock();
    return number;
}

bool gs_promise_holds(uint64_t promise) {
    bool holds = false;
    gs_cache_lock();
    for (int i = 0; i < count; i++)
        holds = holds || promises[i].number == promise;
    gs_cache_unlock();
    return holds;
}
