#include "src/gpu/pool.h"

#include "src/gpu/api.h"
#include "src/runtime/log.h"

/* A block grows by at least this part, so that slowly growing matrices do not allocate in every call. */
enum { GROWTH_DIVISOR = 8 };

/* Block i serves the i-th largest need of a call. So the pool holds little more than its largest call
 * takes, and stops allocating once it has seen that call. */
static struct {
    CUdeviceptr address[GS_POOL_BLOCKS];
    size_t size[GS_POOL_BLOCKS];
    size_t held;
    size_t free_at_start;
} pool;

bool gs_pool_start(void) {
    size_t available = 0;
    size_t total = 0;
    bool ok = GS_CUDA(cuMemGetInfo, &available, &total);
    pool = (__typeof__(pool)){.free_at_start = available};
    return ok;
}

bool gs_pool_allows(size_t bytes) {
    return (double)bytes <= gs_options.memory.bytes + gs_options.memory.share * (double)pool.free_at_start;
}

static bool release(int block) {
    if (pool.size[block] > 0 && !GS_CUDA(cuMemFree, pool.address[block]))
        return false;
    pool.held -= pool.size[block];
    pool.size[block] = 0;
    return true;
}

bool gs_pool_release(void) {
    bool ok = true;
    for (int block = 0; block < GS_POOL_BLOCKS; block++)
        ok = release(block) && ok;
    return ok;
}

static bool allocate(CUdeviceptr *address, size_t size) {
    if (!gs_pool_allows(pool.held + size) || !GS_CUDA(cuMemAlloc, address, size))
        return false;
    pool.held += size;
    gs_log(GS_LOG_INFO, "allocated %zu bytes on the GPU; holding %zu", size, pool.held);
    return true;
}

void *gs_pool_take(size_t size) {
    CUdeviceptr address = 0;
    return allocate(&address, size) || (gs_pool_release() && allocate(&address, size)) ? (void *)address
                                                                                       : NULL;
}

/* The second try is for a passing fault, which would otherwise cost the block for good. */
void gs_pool_give_back(void *block, size_t size) {
    for (int attempt = 0; attempt < 2 && !GS_CUDA(cuMemFree, (CUdeviceptr)block); attempt++) {
    }
    pool.held -= size;
}

static bool provide(int block, size_t size) {
    if (pool.size[block] >= size)
        return true;
    size_t grown = pool.size[block] + pool.size[block] / GROWTH_DIVISOR;
    size = size > grown ? size : grown;
    if (!release(block) || !allocate(&pool.address[block], size))
        return false;
    pool.size[block] = size;
    return true;
}

static bool provide_all(const size_t *sizes, void **blocks, int count) {
    for (int i = 0; i < count; i++) {
        int rank = 0;
        for (int other = 0; other < count; other++)
            rank += sizes[other] > sizes[i] || (sizes[other] == sizes[i] && other < i);
        if (!provide(rank, sizes[i]))
            return false;
        blocks[i] = sizes[i] > 0 ? (void *)pool.address[rank] : NULL;
    }
    return true;
}

bool gs_pool_acquire(const size_t *sizes, void **blocks, int count) {
    size_t total = 0;
    for (int i = 0; i < count; i++)
        total += sizes[i];
    if (!gs_pool_allows(total))
        return false;
    if (provide_all(sizes, blocks, count) || (gs_pool_release() && provide_all(sizes, blocks, count)))
        return true;
    gs_pool_release(); /* on a full GPU, others need what is of no use to us */
    return false;
}
