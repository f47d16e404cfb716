#include "src/device/pool.h"

#include "src/device/api.h"
#include "src/runtime/log.h"
#include "src/runtime/system.h"

/* A block grows by at least this part, so that slowly growing matrices do not allocate in every call. */
enum { GROWTH_DIVISOR = 8 };
/* Of the free memory, this part is left to cuBLAS, which loads kernels as it needs them, and to the program.
 */
enum { RESERVE_DIVISOR = 4 };

/* Kernels need this much to load, or this part of a GPU that is smaller still. */
static const double ROOM_FOR_KERNELS = 32 << 20;
static const double MOST_SHARE_FOR_KERNELS = 1.0 / 64;
/* Asking more often would slow the shortest calls; less often, miss more of a neighbour's arrivals. */
static const double ROOM_SEEN_SECONDS = 0.02;

enum { SCRATCH = GS_POOL_BLOCKS, BLOCKS };

/* A rank that starts late finds less free, but only because the others hold their shares. */
static bool raise_fair_share(gs_memory_budget *budget) {
    size_t available = 0;
    size_t total = 0;
    const size_t held_before = budget->held; /* another queue may allocate or free meanwhile */
    if (!GS_CUDA(cuMemGetInfo, &available, &total))
        return false;
    const double held = gs_smaller((double)held_before, (double)budget->held);
    const double found = gs_smaller((double)available + held, (double)total / budget->sharers);
    budget->fair_share = gs_larger(budget->fair_share, found);
    return true;
}

bool gs_budget_start(gs_memory_budget *budget, int sharers) {
    budget->sharers = sharers;
    return raise_fair_share(budget);
}

static double limit(const gs_pool *pool) {
    return (1 + pool->borrowed_shares) *
           (gs_options.memory.bytes + gs_options.memory.share * pool->budget->fair_share);
}

void gs_pool_borrow(gs_pool *pool, double share_of_node) {
    pool->borrowed_shares = gs_larger(0, share_of_node * pool->budget->sharers - 1);
}

bool gs_pool_repay(gs_pool *pool) {
    const bool had_loan = pool->borrowed_shares > 0;
    pool->borrowed_shares = 0;
    return !had_loan || (double)pool->budget->held <= limit(pool);
}

/* A neighbour that had the memory at the start may have left since. */
bool gs_pool_allows(gs_pool *pool, size_t bytes) {
    if ((double)bytes > limit(pool) && gs_options.memory.share > 0)
        raise_fair_share(pool->budget);
    return (double)bytes <= limit(pool);
}

size_t gs_pool_room(gs_pool *pool) {
    size_t available = 0;
    size_t total = 0;
    if (!GS_CUDA(cuMemGetInfo, &available, &total))
        return 0;
    available += pool->budget->held;
    available -= available / RESERVE_DIVISOR;
    return gs_pool_allows(pool, available) ? available : (size_t)limit(pool);
}

bool gs_pool_leaves_room(gs_pool *pool) {
    size_t available = 0;
    size_t total = 0;
    if (gs_now() < pool->room_seen_until || !GS_CUDA(cuMemGetInfo, &available, &total))
        return true;
    if ((double)available < gs_smaller(ROOM_FOR_KERNELS, MOST_SHARE_FOR_KERNELS * (double)total))
        return false;
    pool->room_seen_until = gs_now() + ROOM_SEEN_SECONDS;
    return true;
}

static bool release(gs_pool *pool, int block) {
    if (pool->size[block] > 0 && !GS_CUDA(cuMemFree, pool->address[block]))
        return false;
    pool->budget->held -= pool->size[block];
    pool->size[block] = 0;
    return true;
}

bool gs_pool_release(gs_pool *pool) {
    bool ok = true;
    for (int block = 0; block < BLOCKS; block++)
        ok = (pool->in_use[block] || release(pool, block)) && ok;
    pool->expected_scratch = 0;
    return ok;
}

void gs_pool_release_others(const gs_pool *pool) {
    for (int i = 0; i < GS_MOST_QUEUES; i++) {
        gs_pool *other = pool->budget->pool[i];
        if (other && other != pool && pthread_mutex_trylock(&other->lock) == 0) {
            gs_pool_release(other);
            pthread_mutex_unlock(&other->lock);
        }
    }
}

/* The bytes are counted first, so that two queues cannot both take the last of the limit. */
static bool allocate(gs_pool *pool, CUdeviceptr *address, size_t size) {
    if (!gs_pool_allows(pool, pool->budget->held + size))
        return false;
    const size_t held = atomic_fetch_add(&pool->budget->held, size) + size;
    if ((double)held > limit(pool) || !GS_CUDA(cuMemAlloc, address, size)) {
        pool->budget->held -= size;
        return false;
    }
    pool->room_seen_until = 0;
    gs_log(GS_LOG_INFO, "allocated %zu bytes on the GPU; holding %zu", size, held);
    return true;
}

void *gs_pool_take(gs_pool *pool, size_t size) {
    CUdeviceptr address = 0;
    return allocate(pool, &address, size) || (gs_pool_release(pool) && allocate(pool, &address, size))
               ? (void *)address
               : NULL;
}

/* The second try is for a passing fault, which would otherwise cost the block for good. */
void gs_pool_give_back(gs_pool *pool, void *block, size_t size) {
    for (int attempt = 0; attempt < GS_ATTEMPTS && !GS_CUDA(cuMemFree, (CUdeviceptr)block); attempt++) {
    }
    pool->budget->held -= size;
}

static bool provide(gs_pool *pool, int block, size_t size) {
    if (pool->size[block] >= size)
        return true;
    size_t grown = pool->size[block] + pool->size[block] / GROWTH_DIVISOR;
    size = size > grown ? size : grown;
    if (!release(pool, block) || !allocate(pool, &pool->address[block], size))
        return false;
    pool->size[block] = size;
    return true;
}

static int rank_of(const size_t *sizes, int count, int index) {
    int rank = 0;
    for (int other = 0; other < count; other++)
        rank += sizes[other] > sizes[index] || (sizes[other] == sizes[index] && other < index);
    return rank;
}

static bool provide_all(gs_pool *pool, const size_t *sizes, int count) {
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = provide(pool, rank_of(sizes, count, i), sizes[i]);
    return ok;
}

bool gs_pool_acquire(gs_pool *pool, const size_t *sizes, void **blocks, int count) {
    if (!provide_all(pool, sizes, count) && !(gs_pool_release(pool) && provide_all(pool, sizes, count))) {
        gs_pool_release(pool); /* on a full GPU, others need what is of no use to us */
        return false;
    }
    for (int i = 0; i < count; i++) {
        int block = rank_of(sizes, count, i);
        pool->in_use[block] = sizes[i] > 0;
        pool->oversized = pool->oversized || (sizes[i] > 0 && pool->size[block] > sizes[i]);
        blocks[i] = sizes[i] > 0 ? (void *)pool->address[block] : NULL;
    }
    return true;
}

void *gs_pool_scratch(gs_pool *pool, size_t *size) {
    if (gs_pool_allows(pool, pool->budget->held - pool->size[SCRATCH] + pool->expected_scratch))
        provide(pool, SCRATCH, pool->expected_scratch);
    *size = pool->size[SCRATCH];
    pool->in_use[SCRATCH] = true;
    pool->oversized = pool->oversized || *size > 0;
    return *size > 0 ? (void *)pool->address[SCRATCH] : NULL;
}

void gs_pool_expect_scratch(gs_pool *pool, size_t size) {
    pool->expected_scratch = size > pool->expected_scratch ? size : pool->expected_scratch;
}

bool gs_pool_end_call(gs_pool *pool) {
    bool oversized = pool->oversized;
    pool->oversized = false;
    for (int block = 0; block < BLOCKS; block++)
        pool->in_use[block] = false;
    return oversized;
}
