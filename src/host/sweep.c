#include "src/host/sweep.h"

#include "src/host/thread_pool.h"
#include "src/runtime/signals.h"

#include <string.h>

/* Of a thread in one round. More leave threads idle less often, and keep signals waiting longer. */
enum { TASKS_IN_ROUND = 16 };

/* Columns change places in slabs of this many bytes' height. Lower slabs spread better, and read shorter
 * runs.
 */
enum { SLAB_BYTES = 512 };

typedef struct {
    void (*run)(const void *context, int64_t index);
    const void *context;
    int64_t first;
} round_of_tasks;

static void run_task(const void *context, int index) {
    const round_of_tasks *round = context;
    round->run(round->context, round->first + index);
}

void gs_sweep(int threads, void (*run)(const void *context, int64_t index), const void *context,
              int64_t count) {
    const int64_t step = (int64_t)TASKS_IN_ROUND * threads;
    for (round_of_tasks round = {run, context, 0}; round.first < count; round.first += step) {
        const sigset_t mask = gs_block_signals();
        gs_threads_limit(threads);
        gs_threads_start(threads);
        gs_parallel_for(run_task, &round, (int)gs_min(step, count - round.first));
        gs_restore_signals(&mask);
    }
}

static int64_t columns_in_task(gs_matrix a) {
    return gs_divide_up(GS_SWEEP_TASK_BYTES, gs_max(1, a.rows * a.element));
}

typedef struct {
    gs_matrix a;
    gs_interchanges list;
} interchanging;

/* `lines` of `bytes` each lie `stride` apart. Inlined, so that an element moves in one instruction. */
static inline __attribute__((always_inline)) void swap_lines(gs_interchanges list, char *first, int64_t lines,
                                                             int64_t stride, size_t bytes) {
    for (int64_t step = 0; step < list.count; step++) {
        const int64_t line = list.backwards ? list.count - 1 - step : step;
        const int64_t other = gs_integer_at((const char *)list.pivots + line * list.width, list.width) - 1;
        if (other == line || other < 0 || other >= lines)
            continue;
        char kept[SLAB_BYTES];
        memcpy(kept, first + line * stride, bytes);
        memcpy(first + line * stride, first + other * stride, bytes);
        memcpy(first + other * stride, kept, bytes);
    }
}

static void interchange_rows(const void *context, int64_t index) {
    const interchanging *job = context;
    const gs_matrix a = job->a;
    const int64_t width = columns_in_task(a);
    for (int64_t j = index * width; j < gs_min(a.cols, (index + 1) * width); j++) {
        if (a.element == 4)
            swap_lines(job->list, gs_matrix_at(a, 0, j), a.rows, 4, 4);
        else if (a.element == 8)
            swap_lines(job->list, gs_matrix_at(a, 0, j), a.rows, 8, 8);
        else
            swap_lines(job->list, gs_matrix_at(a, 0, j), a.rows, 16, 16);
    }
}

static void interchange_columns(const void *context, int64_t index) {
    const interchanging *job = context;
    const gs_matrix a = job->a;
    const int64_t above = index * SLAB_BYTES;
    swap_lines(job->list, a.data + above, a.cols, a.ld * a.element,
               (size_t)gs_min(SLAB_BYTES, a.rows * a.element - above));
}

void gs_interchange(int threads, gs_matrix a, gs_interchanges interchanges) {
    const interchanging job = {a, interchanges};
    if (interchanges.of_columns)
        gs_sweep(threads, interchange_columns, &job, gs_divide_up(a.rows * a.element, SLAB_BYTES));
    else
        gs_sweep(threads, interchange_rows, &job, gs_divide_up(a.cols, columns_in_task(a)));
}

typedef struct {
    gs_matrix a;
    bool only_below;
    char *saved;
} clearing;

static void clear_columns(const void *context, int64_t index) {
    const clearing *job = context;
    const gs_matrix a = job->a;
    const int64_t width = columns_in_task(a);
    for (int64_t j = index * width; j < gs_min(a.cols, (index + 1) * width); j++) {
        const int64_t top = job->only_below ? gs_min(j + 1, a.rows) : 0;
        const size_t bytes = (size_t)((a.rows - top) * a.element);
        if (job->saved)
            memcpy(job->saved + (top + j * a.rows) * a.element, gs_matrix_at(a, top, j), bytes);
        memset(gs_matrix_at(a, top, j), 0, bytes);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tasks write to it
void gs_clear(int threads, gs_matrix a, bool only_below, char *saved) {
    gs_sweep(threads, clear_columns, &(clearing){a, only_below, saved},
             gs_divide_up(a.cols, columns_in_task(a)));
}
