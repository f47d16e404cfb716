/* The kernels of src/device/block_*.h on several threads of the host, which the fake runs on one. They must
 * give the same result, and ThreadSanitizer finds a missing wait. */
#include "tests/support/cmocka.h"
#include "tests/support/matrix.h"

#include <pthread.h>

static int threads;
static _Thread_local int thread;
#define GS_THREADS threads
#define GS_THREAD thread

#include "src/device/block_columns.h"
#include "src/device/block_ldl.h"
#include "src/device/block_signed_lu.h"
#include "src/device/block_sylvester.h"

enum { MOST_THREADS = 5, N = 45 };

static pthread_barrier_t barrier;
static gs_peak shared[MOST_THREADS];

static void gs_wait_for_block(void) {
    pthread_barrier_wait(&barrier);
}

/* With the same two waits as on a GPU. */
static void share(gs_peak mine) {
    gs_wait_for_block();
    shared[thread] = mine;
    gs_wait_for_block();
}

static gs_peak gs_block_peak(gs_peak mine) {
    share(mine);
    for (int i = 0; i < threads; i++)
        mine = gs_higher(mine, shared[i].size, shared[i].index);
    return mine;
}

static double gs_block_sum(double mine) {
    share((gs_peak){mine, 0});
    double sum = 0;
    for (int i = 0; i < threads; i++)
        sum += shared[i].size;
    return sum;
}

/* All that a kernel may write. */
typedef struct {
    matrix a, panels;
    int64_t integers[N + 1];
    gs_column_lengths lengths[N];
    gs_signed_corner corner;
} memory;

typedef void kernel(memory *);

typedef struct {
    kernel *body;
    memory *given;
    int thread;
} task;

static void *run_thread(void *argument) {
    const task *mine = argument;
    thread = mine->thread;
    mine->body(mine->given);
    return NULL;
}

static memory run_block(kernel *body, const matrix *a, int count) {
    memory given = {matrix_copy(a), matrix_untouched(a->precision, N, 2L * GS_LDL_COLUMNS, N),
                    .integers = {0}};
    pthread_t started[MOST_THREADS];
    task tasks[MOST_THREADS];
    matrix_fill(&given.panels, 0);
    threads = count;
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        tasks[i] = (task){body, &given, i};
        assert_int_equal(pthread_create(&started[i], NULL, run_thread, &tasks[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(started[i], NULL);
    pthread_barrier_destroy(&barrier);
    return given;
}

/* `diagonal` is added to a random matrix. */
static void assert_threads_change_nothing(kernel *body, double diagonal) {
    for (const char *p = "dz"; *p; p++) {
        matrix a = matrix_random(*p, N, N, 0);
        for (int i = 0; i < N; i++)
            matrix_set(&a, i, i, diagonal + creal(matrix_get(&a, i, i)));
        memory alone = run_block(body, &a, 1);
        memory together = run_block(body, &a, MOST_THREADS);
        assert_memory_equal(together.integers, alone.integers, sizeof alone.integers);
        assert_matrix_close(&together.a, &alone.a, 1e-13);
        assert_matrix_close(&together.panels, &alone.panels, 1e-13);
        matrix all[] = {a, alone.a, alone.panels, together.a, together.panels};
        for (size_t i = 0; i < COUNT(all); i++)
            matrix_free(&all[i]);
    }
}

static gs_kernel_matrix whole(const matrix *a) {
    return (gs_kernel_matrix){a->data, a->rows, a->cols, a->ld, true, 1 + is_complex(a->precision)};
}

static gs_place_of_matrix columns_from(const matrix *a, int first) {
    return (gs_place_of_matrix){matrix_block(a, 0, first, N, 1).data, a->ld};
}

static void factor(memory *m) {
    gs_factor_ldl_panel(whole(&m->a),
                        (gs_ldl_panel){columns_from(&m->panels, 0), columns_from(&m->panels, GS_LDL_COLUMNS),
                                       m->integers, .hermitian = true});
}

static void choose(memory *m) {
    gs_choose_columns(whole(&m->a),
                      (gs_column_choice){columns_from(&m->panels, 0), m->integers, &m->integers[N],
                                         m->lengths, .count = GS_CHOICE_PANEL});
}

static void factor_with_signs(memory *m) {
    gs_factor_signed_panel(whole(&m->a), &m->corner);
}

/* The last cell of X, which is in the panels, with A for both sides. */
static void solve_cell(memory *m) {
    const int64_t starts[] = {0, is_complex(m->a.precision) ? N - 1 : N - 2, N};
    for (int j = GS_THREAD; j < N; j += GS_THREADS)
        for (int i = 0; i < N; i++)
            matrix_set(&m->panels, i, j, matrix_get(&m->a, j, i));
    gs_wait_for_block();
    gs_solve_sylvester_cell(whole(&m->panels),
                            (gs_sylvester_wave){columns_from(&m->a, 0), columns_from(&m->a, 0), starts,
                                                starts, .wave = 2, .first_row = 1, .sign = 1,
                                                .is_singular = (int32_t *)m->integers},
                            0);
}

TEST(a_panel_of_an_indefinite_matrix) {
    assert_threads_change_nothing(factor, 0);
}

TEST(a_choice_of_columns) {
    assert_threads_change_nothing(choose, N);
}

TEST(a_panel_of_an_lu_with_signs) {
    assert_threads_change_nothing(factor_with_signs, 0);
}

TEST(a_cell_of_a_sylvester_equation) {
    assert_threads_change_nothing(solve_cell, N);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_panel_of_an_indefinite_matrix),
        cmocka_unit_test(a_choice_of_columns),
        cmocka_unit_test(a_panel_of_an_lu_with_signs),
        cmocka_unit_test(a_cell_of_a_sylvester_equation),
    };
    return cmocka_run_group_tests_name("block_threads", tests, NULL, NULL);
}
