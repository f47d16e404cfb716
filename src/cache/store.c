#include "src/cache/store.h"

#include "src/cache/lock.h"
#include "src/cache/promise.h"
#include "src/cache/tracking.h"
#include "src/runtime/report.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    ENTRIES = 64,      /* of each GPU. Each watch costs the process two more mappings */
    MOST_SPARES = 2,   /* blocks kept for the next copy, which saves an allocation in a loop */
    MOST_RESULTS = 2,  /* kept on the chance that a later call wants them */
    RECENT_CALLS = 8,  /* an intact watch used this lately is not given up for one that overlaps it */
    IDLE_CALLS = 4096, /* a copy unused for this long goes, and its watch with it */
};

/* Calling threads read `region`, `proof` and `promise` and set `doubted`, under the cache's lock. */
typedef struct {
    gs_region region;
    gs_proof proof; /* GS_NO_PROOF: the entry is empty, or waits for its hash */
    bool doubted;
    gs_fingerprint *print; /* outlives its proof, until the entry is dropped */
    gs_watch watch;
    uint64_t promise;

    void *device;
    size_t capacity;
    int64_t ld;

    uint64_t last_call;
    int hits;
    unsigned users;    /* a bit for each of its GPU's queues whose call has a lease */
    bool is_exclusive; /* its one user fills or alters it */
    bool is_result, is_new;
} entry;

/* Held by a queue's thread in each function, even across a proof or an allocation. */
static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;
static entry entries[GS_MOST_GPUS * ENTRIES];
static atomic_int gpus_seen;
static uint64_t calls_ended;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_ENTRY_OF(e, first_gpu, gpus)                                                                    \
    for (entry *e = entries + (ptrdiff_t)(first_gpu)*ENTRIES, *end = e + (ptrdiff_t)(gpus)*ENTRIES; e < end; \
         e++)
// NOLINTEND(bugprone-macro-parentheses)
#define EACH_ENTRY(e) EACH_ENTRY_OF(e, 0, gpus_seen)
#define EACH_OWN_ENTRY(e, user) EACH_ENTRY_OF(e, (user)->gpu, 1)

static int gpu_of(const entry *e) {
    return (int)((e - entries) / ENTRIES);
}

static unsigned bit_of(const gs_store_user *user) {
    return 1U << user->queue;
}

static bool is_spare(const entry *e) {
    return e->device && e->proof == GS_NO_PROOF && !e->users;
}

static bool serves(entry *e, const gs_region *region, bool exact) {
    int64_t row = 0;
    int64_t col = 0;
    if (e->proof == GS_PROMISED && !gs_promise_holds(e->promise))
        e->doubted = true;
    if (e->proof == GS_NO_PROOF || e->doubted)
        return false;
    /* A hash covers all of an entry, and the rest of that may have been unmapped. */
    return exact || e->proof == GS_HASHED ? gs_same_region(&e->region, region)
                                          : gs_region_holds(&e->region, region, &row, &col);
}

static entry *best_for(const gs_region *region, bool exact, int first_gpu, int gpus) {
    entry *best = NULL;
    gs_cache_lock();
    EACH_ENTRY_OF(e, first_gpu, gpus) {
        if (serves(e, region, exact) && (!best || e->proof > best->proof))
            best = e;
    }
    gs_cache_unlock();
    return best;
}

gs_proof gs_store_predict(const gs_region *region, bool exact) {
    gs_cache_lock();
    const entry *best = best_for(region, exact, 0, gpus_seen);
    gs_proof proof = best ? best->proof : GS_NO_PROOF;
    gs_cache_unlock();
    return proof;
}

unsigned gs_store_holders(const gs_region *region, bool exact) {
    unsigned holders = 0;
    for (int gpu = 0; gpu < gpus_seen; gpu++)
        holders |= best_for(region, exact, gpu, 1) ? 1U << gpu : 0;
    return holders;
}

void gs_store_doubt(const gs_region *region) {
    gs_cache_lock();
    EACH_ENTRY(e) {
        e->doubted = serves(e, region, false) || e->doubted;
    }
    gs_cache_unlock();
}

static void set_proof(entry *e, gs_proof proof, uint64_t promise) {
    if (e->proof == GS_WATCHED)
        gs_watch_end(&e->watch);
    gs_cache_lock();
    e->proof = proof;
    e->promise = promise;
    e->doubted = false;
    gs_cache_unlock();
}

/* The GPU memory stays, as a spare once its users have ended. An upload may still be writing to the watch of
 * a new entry, so that is only doubted. */
static void drop(entry *e) {
    if (e->is_new) {
        gs_cache_lock();
        e->doubted = true;
        gs_cache_unlock();
        return;
    }
    set_proof(e, GS_NO_PROOF, 0);
    free(e->print);
    e->print = NULL;
}

static void release(const gs_store_user *user, entry *e) {
    drop(e);
    user->give_back(user->pool, e->device, e->capacity);
    e->device = NULL;
}

void gs_store_open(const gs_store_user *user) {
    pthread_mutex_lock(&queues_lock);
    if (gpus_seen <= user->gpu)
        gpus_seen = user->gpu + 1;
    EACH_ENTRY(e) {
        if (e->proof == GS_NO_PROOF)
            continue;
        gs_cache_lock();
        bool doubted = e->doubted;
        gs_cache_unlock();
        if (doubted || (!e->users && calls_ended - e->last_call > IDLE_CALLS))
            drop(e);
    }
    pthread_mutex_unlock(&queues_lock);
}

/* Copies that took a watch from each other would each be sent again and again. */
static bool has_better_claim(const entry *e, const entry *candidate) {
    int64_t row = 0;
    int64_t col = 0;
    if (gpu_of(e) != gpu_of(candidate))
        return true;
    if (calls_ended - e->last_call >= RECENT_CALLS ||
        gs_region_holds(&candidate->region, &e->region, &row, &col))
        return false;
    return e->hits < GS_HITS_TO_PAY || !gs_range_holds(gs_watch_pages(&candidate->region), e->watch.pages);
}

/* Arming erases what the kernel has seen, so no page may belong to two watches. */
static bool make_way_for_watch(const entry *candidate) {
    gs_range pages = gs_watch_pages(&candidate->region);
    EACH_ENTRY(e) {
        if (e->proof != GS_WATCHED || !gs_ranges_meet(e->watch.pages, pages))
            continue;
        /* A freed matrix keeps its watch, and the next one often takes its address. */
        if (e->users || (has_better_claim(e, candidate) && gs_tracking_is_clean(e->watch.pages)))
            return false;
        drop(e);
    }
    return true;
}

/* From now on, a change to the region shows. It says nothing of changes before. */
static bool begin_proof(const gs_store_user *user, entry *e, gs_proof wanted, gs_copy_feedback *feedback) {
    uint64_t promise = wanted == GS_PROMISED ? gs_promise_for(gs_region_span(&e->region)) : 0;
    if (wanted == GS_WATCHED &&
        !(make_way_for_watch(e) && gs_watch_begin(&e->watch, &e->region, user->may_hold_pinned)))
        feedback->unwatchable = true;
    else if (wanted == GS_WATCHED || promise != 0) {
        set_proof(e, wanted, promise);
        return true;
    }
    return false;
}

static bool prove(const gs_store_user *user, entry *e, const gs_region *region, gs_proof wanted,
                  gs_copy_feedback *feedback) {
    bool improve = wanted > e->proof && gs_same_region(&e->region, region);
    if (e->proof == GS_HASHED) { /* the new proof first, so that no moment is covered by neither */
        if (improve)
            begin_proof(user, e, wanted, feedback);
        return gs_hash_matches(e->print, &e->region, e->proof == GS_WATCHED ? &e->watch : NULL);
    }
    if (e->proof == GS_WATCHED && !gs_watch_proves(&e->watch, region))
        return false;
    if (improve)
        begin_proof(user, e, wanted, feedback);
    return true;
}

/* The other GPUs' copies of it go too, so that one change loses one bet. Returns the hits of them all. */
static int drop_stale(const entry *stale) {
    int hits = 0;
    EACH_ENTRY(e) {
        if (e->proof != GS_NO_PROOF && gs_same_region(&e->region, &stale->region)) {
            hits += e->hits;
            drop(e);
        }
    }
    return hits;
}

static gs_lease find(const gs_store_user *user, const gs_region *region, gs_proof wanted, gs_copy_use use,
                     gs_copy_feedback *feedback) {
    entry *e = best_for(region, use == GS_CONSUMES, user->gpu, 1);
    if (!e || (use == GS_CONSUMES && e->users))
        return (gs_lease){0};
    if ((e->users & ~bit_of(user)) && (e->is_exclusive || use == GS_ALTERS))
        return (gs_lease){.is_taken = true};
    bool was_watched = e->proof == GS_WATCHED;
    if (!prove(user, e, region, use == GS_CONSUMES ? GS_NO_PROOF : wanted, feedback)) {
        feedback->changed = true;
        bool unpaid = drop_stale(e) < GS_HITS_TO_PAY && !e->is_result;
        /* What trips a watch may lie between the region's columns, where a hash does not look. */
        feedback->unwatchable =
            unpaid && was_watched && (region->ld > region->rows || gs_is_triangle(region->part));
        feedback->lost_bet = unpaid && !feedback->unwatchable;
        return (gs_lease){0};
    }
    int64_t row = 0;
    int64_t col = 0;
    gs_region_holds(&e->region, region, &row, &col);
    e->last_call = calls_ended;
    e->users |= bit_of(user);
    e->is_exclusive = e->is_exclusive || use != GS_READS;
    e->hits += e->hits < GS_HITS_TO_PAY;
    e->is_result = false;
    if (use == GS_CONSUMES)
        drop(e);
    return (gs_lease){(char *)e->device + (row + col * e->ld) * region->element, e->ld, .present = true};
}

gs_lease gs_store_find(const gs_store_user *user, const gs_region *region, gs_proof wanted, gs_copy_use use,
                       gs_copy_feedback *feedback) {
    pthread_mutex_lock(&queues_lock);
    const gs_lease lease = find(user, region, wanted, use, feedback);
    pthread_mutex_unlock(&queues_lock);
    return lease;
}

/* Spares go first, then what was used longest ago. */
static entry *evict(const gs_store_user *user) {
    entry *least = NULL;
    EACH_OWN_ENTRY(e, user) {
        if (e->device && !e->users &&
            (!least || (is_spare(e) == is_spare(least) ? e->last_call < least->last_call : is_spare(e))))
            least = e;
    }
    if (least)
        release(user, least);
    return least;
}

bool gs_store_evict(const gs_store_user *user) {
    pthread_mutex_lock(&queues_lock);
    const bool found = evict(user) != NULL;
    pthread_mutex_unlock(&queues_lock);
    return found;
}

static entry *entry_with_room(const gs_store_user *user, size_t bytes) {
    entry *empty = NULL;
    EACH_OWN_ENTRY(e, user) {
        if (is_spare(e) && e->capacity >= bytes && e->capacity / 2 <= bytes)
            return e;
        empty = e->device ? empty : e;
    }
    if (!user->allows(user->pool, bytes) || (!empty && !(empty = evict(user))))
        return NULL;
    empty->capacity = bytes;
    while (!(empty->device = user->take(user->pool, bytes)) && evict(user)) {
    }
    return empty->device ? empty : NULL;
}

static entry *admit(const gs_store_user *user, const gs_region *region, int64_t ld, bool is_result) {
    EACH_OWN_ENTRY(e, user) {
        if (e->proof != GS_NO_PROOF && gs_same_region(&e->region, region))
            drop(e);
    }
    entry *e = entry_with_room(user, (size_t)(ld * region->cols * region->element));
    if (!e)
        return NULL;
    gs_cache_lock();
    e->region = *region;
    gs_cache_unlock();
    e->ld = ld;
    e->last_call = calls_ended;
    e->hits = 0;
    e->users = bit_of(user);
    e->is_new = e->is_exclusive = true;
    e->is_result = is_result;
    return e;
}

static bool is_being_sent_by_another(const gs_store_user *user, const gs_region *region) {
    EACH_OWN_ENTRY(e, user) {
        if (e->is_new && e->users != bit_of(user) && gs_same_region(&e->region, region))
            return true;
    }
    return false;
}

static gs_lease admit_input(const gs_store_user *user, const gs_region *region, int64_t ld, gs_proof wanted,
                            gs_copy_feedback *feedback) {
    if (is_being_sent_by_another(user, region))
        return (gs_lease){0};
    entry *e = admit(user, region, ld, false);
    if (!e) {
        feedback->lost_bet = true;
        return (gs_lease){0};
    }
    const bool has_proof =
        begin_proof(user, e, wanted == GS_WATCHED && feedback->unwatchable ? GS_HASHED : wanted, feedback);
    return (gs_lease){e->device, ld, .watch = e->proof == GS_WATCHED ? &e->watch : NULL,
                      .wants_hash = !has_proof && gs_hash_available()};
}

gs_lease gs_store_admit(const gs_store_user *user, const gs_region *region, int64_t ld, gs_proof wanted,
                        gs_copy_feedback *feedback) {
    pthread_mutex_lock(&queues_lock);
    const gs_lease lease = admit_input(user, region, ld, wanted, feedback);
    pthread_mutex_unlock(&queues_lock);
    return lease;
}

gs_lease gs_store_admit_result(const gs_store_user *user, const gs_region *region, int64_t ld) {
    int results = 0;
    entry *oldest = NULL;
    pthread_mutex_lock(&queues_lock);
    EACH_OWN_ENTRY(e, user) {
        if (e->proof != GS_NO_PROOF && e->is_result && !e->is_new && ++results &&
            (!oldest || e->last_call < oldest->last_call))
            oldest = e;
    }
    if (results >= MOST_RESULTS)
        drop(oldest);
    const entry *e = admit(user, region, ld, true);
    const gs_lease lease = {e ? e->device : NULL, ld, .wants_hash = true};
    pthread_mutex_unlock(&queues_lock);
    return lease;
}

void gs_store_set_hash(const gs_store_user *user, const void *device, gs_fingerprint *print) {
    pthread_mutex_lock(&queues_lock);
    EACH_OWN_ENTRY(e, user) {
        if (print && e->is_new && e->device == device && e->proof == GS_NO_PROOF) {
            e->print = print;
            print = NULL;
            set_proof(e, GS_HASHED, 0);
        }
    }
    pthread_mutex_unlock(&queues_lock);
    free(print);
}

void gs_store_clear_for(gs_range span) {
    if (span.start == span.end)
        return;
    pthread_mutex_lock(&queues_lock);
    EACH_ENTRY(e) {
        if (e->proof == GS_WATCHED && gs_ranges_meet(e->watch.pages, span))
            drop(e);
    }
    pthread_mutex_unlock(&queues_lock);
}

void gs_store_close(const gs_store_user *user, bool succeeded) {
    int spares = 0;
    pthread_mutex_lock(&queues_lock);
    EACH_OWN_ENTRY(e, user) {
        if (e->users & bit_of(user)) {
            const bool is_unfilled = e->is_new && !succeeded;
            e->users &= ~bit_of(user);
            e->is_new = e->is_exclusive = false;
            if (is_unfilled)
                drop(e);
        }
        spares += is_spare(e);
    }
    calls_ended++;
    while (spares-- > MOST_SPARES)
        evict(user);
    pthread_mutex_unlock(&queues_lock);
}

void gs_store_forget(int gpu) {
    pthread_mutex_lock(&queues_lock);
    EACH_ENTRY_OF(e, gpu, 1) {
        drop(e);
        e->device = NULL;
    }
    pthread_mutex_unlock(&queues_lock);
}
