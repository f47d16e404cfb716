/* Several GPUs in one process. A real machine needs only one card, which is then listed several times. Each
 * test has a process of its own, whose report tells which GPUs took part. */
#include "policy/reuse.h"
#include "tests/support/batch.h"
#include "tests/support/child.h"
#include "tests/support/exact.h"
#include "tests/support/faults.h"
#include "tests/support/gpus.h"

#include <math.h>
#include <string.h>

enum { MOST_GPUS = 4, SAMPLES_OF_OPTIONS = 4 };

/* A forced call is split as long as each GPU gets 1e9. */
static const double FLOPS_FOR_EACH = 1.1e9;

static const problem_case SMALL_PRODUCT = {GS_GEMM, 'd', 64, 64, 64, .result = UPDATE};

/* How many calls a child has made, in memory that it shares. */
static int *calls_made;

static void (*scene)(void);

static void run_scene(long gpus) {
    start_tracing("gpu");
    use_gpus((int)gpus);
    scene();
    assert_int_equal(count_logged("route=cpu"),
                     count_logged("reason=quick_return") + count_logged("reason=workspace_query"));
    *calls_made = count_logged("route=gpu");
}

typedef struct {
    int of_gpu[MOST_GPUS], sum;
} shares;

/* Runs a scene, all of whose calls must run on a GPU, and returns how many each GPU took part in. */
static shares run_on(int gpus, void (*wanted)(void)) {
    char path[] = "/tmp/gpushim-test-XXXXXX";
    close(mkstemp(path));
    setenv("GPUSHIM_REPORT", path, 1);
    scene = wanted;
    const int status = run_in_child(run_scene, gpus);
    char report[1 << 14] = "";
    FILE *file = fopen(path, "r");
    unlink(path);
    assert_non_null(file);
    const size_t length = fread(report, 1, sizeof report - 1, file);
    fclose(file);
    assert_int_equal(status, 0);
    assert_true(length > 0 && *calls_made > 0);

    shares found = {0};
    char *rest = report;
    for (int i = 0; i < gpus; i++) {
        rest = strstr(rest, "\"calls\":");
        assert_non_null(rest);
        found.sum += found.of_gpu[i] = (int)strtol(strchr(rest, ' '), &rest, 10);
    }
    assert_null(strstr(rest, "\"calls\":"));
    return found;
}

static void assert_all_calls_are_split(int gpus, void (*wanted)(void)) {
    const shares found = run_on(gpus, wanted);
    for (int i = 0; i < gpus; i++)
        assert_int_equal(found.of_gpu[i], *calls_made);
}

/* A call with so much work, whose sizes are odd and unequal. */
static product call_of_flops(family f, char precision, int options, double flops) {
    const bool is_halved = f == SYRK || f == HERK || f == GEMMT || f == TRMM || f == TRSM;
    const double volume = flops / (is_complex(precision) ? 4 : 1) / (is_halved ? 1 : 2);
    const int n = (int)(cbrt(volume) * (1 + random_real() / 8)) | 1;
    const int m = f == GEMM ? n + 50 : n;
    const double k = has_side(f) ? sqrt(volume / n) : volume / m / n;
    return random_level3(f, precision, (convention)random_below(CONVENTION_COUNT), options, m, n, (int)k + 1);
}

/* The check also finds any write to padding or to the other triangle. */
static void check_split(family f, char precision, int options, int gpus) {
    product p = call_of_flops(f, precision, options, gpus * FLOPS_FOR_EACH);
    check_level3(f, &p);
    assert_int_equal(assert_ran_on_gpu().bytes_down, stored_bytes(&p.c));
    product_free(&p);
}

/* Single complex is the quickest. A sample has both sides and triangles, or both transposes in each triangle,
 * and draws the other options. */
static void split_every_family(void) {
    for (family f = GEMM; f < FAMILY_COUNT; f++) {
        const int count = wants_all_faults() ? option_count(f, 'c') : SAMPLES_OF_OPTIONS;
        for (int i = 0; i < count; i++) {
            const int drawn = wants_all_faults() ? 0 : SAMPLES_OF_OPTIONS * random_below(18);
            const char precisions[] = {'c', nth_precision(f, random_below(4))};
            check_split(f, precisions[i == (int)f % count], i + drawn, 2);
        }
    }
}

TEST(every_level_3_family_is_split) {
    assert_all_calls_are_split(2, split_every_family);
}

static void split_in_three(void) {
    for (const family *f = (const family[]){GEMM, HEMM, HERK, TRSM, FAMILY_COUNT}; *f < FAMILY_COUNT; f++)
        check_split(*f, 'c', random_below(72), 3);
}

TEST(three_gpus_share_what_three_do_not_divide) {
    assert_all_calls_are_split(3, split_in_three);
}

static void split_in_little_memory(void) {
    setenv("GPUSHIM_MEMORY", "2M", 1);
    for (family f = GEMM; f < FAMILY_COUNT; f++) {
        const int logged = count_logged("runs in blocks");
        check_split(f, 'c', random_below(72), 2);
        assert_true(count_logged("runs in blocks") > logged);
    }
    assert_true(!gpus_are_separate_fakes() || gpu_counts().peak_bytes <= 2 << 20);
}

TEST(each_share_runs_in_blocks_if_it_must) {
    assert_all_calls_are_split(2, split_in_little_memory);
}

static void split_batches(void) {
    enum { ITEMS = 37 };
    for (int i = 0; i < 2 * BATCH_FORM_COUNT; i++) {
        const family f = i % 2 ? SYRK : GEMM;
        product shape = call_of_flops(f, 'c', random_below(72), 2 * FLOPS_FOR_EACH / ITEMS);
        while (shape.convention == FORTRAN) {
            product_free(&shape);
            shape = call_of_flops(f, 'c', random_below(72), 2 * FLOPS_FOR_EACH / ITEMS);
        }
        group items = group_random(shape, ITEMS, 3);
        check_product_batch(f, (batch_form)(i / 2), &items, 1);
        group_free(&items);
    }
}

TEST(a_batch_of_products_is_split) {
    assert_all_calls_are_split(2, split_batches);
}

static void offer_work_for_one_and_for_two(void) {
    product p = call_of_flops(GEMM, 'c', 0, 1.9e9);
    check_level3(GEMM, &p);
    product_free(&p);
    check_split(GEMM, 'c', 0, 2);
}

TEST(no_gpu_gets_too_small_a_share) {
    assert_int_equal(run_on(4, offer_work_for_one_and_for_two).sum, 1 + 2);
}

static int gpus_with_more_kernels(const long *before, int gpus) {
    int count = 0;
    for (int i = 0; i < gpus; i++)
        count += counts_on(i).kernels > before[i];
    return count;
}

static void call_one_after_another_while_held(void) {
    end_call(begin_call(SMALL_PRODUCT));
    long before[MOST_GPUS];
    background_call calls[MOST_GPUS];
    for (int i = 0; i < MOST_GPUS; i++)
        before[i] = counts_on(i).kernels;
    DRIVER(fake_gpu_hold_kernels)(true);
    for (int i = 0; i < MOST_GPUS; i++) {
        calls[i] = begin_call(SMALL_PRODUCT);
        WAIT_UNTIL(gpus_with_more_kernels(before, MOST_GPUS) == i + 1);
    }
    DRIVER(fake_gpu_hold_kernels)(false);
    for (int i = 0; i < MOST_GPUS; i++)
        end_call(calls[i]);
}

TEST(concurrent_calls_go_to_the_least_loaded_gpu) {
    if (!gpus_are_separate_fakes())
        skip();
    const shares found = run_on(MOST_GPUS, call_one_after_another_while_held);
    assert_int_equal(found.sum, 1 + MOST_GPUS);
    for (int i = 0; i < MOST_GPUS; i++)
        assert_in_range(found.of_gpu[i], 1, 2);
}

static void split_beside_a_held_call(void) {
    end_call(begin_call(SMALL_PRODUCT));
    const long before[] = {counts_on(0).kernels, counts_on(1).kernels, counts_on(2).kernels};
    for (int i = 0; i < 3; i++)
        DRIVER(fake_gpu_hold_kernels_on)(i, true);
    const background_call held = begin_call(SMALL_PRODUCT);
    WAIT_UNTIL(gpus_with_more_kernels(before, 3) == 1);
    for (int i = 0; i < 3; i++)
        DRIVER(fake_gpu_hold_kernels_on)(i, counts_on(i).kernels > before[i]);
    check_split(GEMM, 'c', 0, 3);
    for (int i = 0; i < 3; i++)
        DRIVER(fake_gpu_hold_kernels_on)(i, false);
    end_call(held);
}

TEST(a_call_is_split_over_idle_gpus_only) {
    if (!gpus_are_separate_fakes())
        skip();
    assert_int_equal(run_on(3, split_beside_a_held_call).sum, 1 + 1 + 2);
}

static void change_a_between_split_calls(void) {
    problem *p = problem_new((problem_case){GS_GEMM, 'c', 900, 350, 900, .result = OVERWRITE});
    for (int call = 0; call < 8; call++) {
        if (call == 4 || call == 7)
            problem_change(p);
        problem_solve(p);
    }
    assert_int_equal(counters_of("cgemm").cache_hits, 0);
    problem_free(p);
}

TEST(split_calls_send_their_matrices_every_time) {
    assert_all_calls_are_split(2, change_a_between_split_calls);
}

static matrix shared;

static void *multiply_shared(void *number) {
    random_choose_sequence(1 + (int)(intptr_t)number);
    check_exact_product(&shared, (intptr_t)number % 2 ? 'T' : 'N');
    return NULL;
}

/* Holding the kernels for a moment makes the calls meet, and so spreads them. */
static void multiply_shared_together(void) {
    pthread_t threads[2 * MOST_GPUS];
    if (gpu_is_fake())
        DRIVER(fake_gpu_hold_kernels)(true);
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, multiply_shared, (void *)i), 0);
    usleep(10000);
    if (gpu_is_fake())
        DRIVER(fake_gpu_hold_kernels)(false);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

/* The calls that follow a change alone renew one GPU's copy. That must not vouch for the other GPUs' copies.
 * Together the copies pay for themselves, so no change may put off the next ones. */
static void change_a_between_calls_of_threads(void) {
    for (int round = 0; round < 8; round++) {
        if (round % 4 == 0) {
            assert_int_equal(gpushim_set_option("cache", round ? "verify" : "auto"), 0);
            shared = matrix_random('d', 400, 400, round);
            fill_with_whole_numbers(&shared);
        }
        const uint64_t enough = counters_of("dgemv").cache_hits + (uint64_t)MOST_GPUS * GS_HITS_TO_PAY;
        for (int tries = 0; counters_of("dgemv").cache_hits < enough; tries++) {
            assert_true(tries < 100);
            multiply_shared_together();
        }
        matrix_set(&shared, random_below(400), 100 + random_below(200), -1 - round);
        for (int alone = 0; alone < round % 4; alone++)
            check_exact_product(&shared, 'N');
        multiply_shared_together();
        if (round % 4 == 3)
            matrix_free(&shared);
    }
}

TEST(no_thread_gets_a_stale_copy_from_any_gpu) {
    for (int gpus = 1; gpus <= MOST_GPUS; gpus += MOST_GPUS - 1) {
        const shares found = run_on(gpus, change_a_between_calls_of_threads);
        assert_int_equal(found.sum, *calls_made);
        assert_true(gpus == 1 || !gpu_is_fake() || found.of_gpu[0] < found.sum);
    }
}

/* Of two idle GPUs, the first takes a call. */
static int multiply_shared_on(int gpu) {
    const long before[] = {counts_on(0).kernels, counts_on(1).kernels};
    background_call held[2];
    for (int i = 0; i < 2; i++) {
        DRIVER(fake_gpu_hold_kernels_on)(i, true);
        held[i] = begin_call(SMALL_PRODUCT);
        WAIT_UNTIL(counts_on(i).kernels > before[i]);
    }
    DRIVER(fake_gpu_hold_kernels_on)(gpu, false);
    end_call(held[gpu]);
    const int hits = check_exact_product(&shared, 'N');
    DRIVER(fake_gpu_hold_kernels_on)(1 - gpu, false);
    end_call(held[1 - gpu]);
    return hits;
}

/* Only one of the copies can be watched. */
static void take_long_turns_with_a_matrix(void) {
    enum { TURN = 5 };
    shared = matrix_random('d', 400, 400, 400);
    fill_with_whole_numbers(&shared);
    check_exact_product(&shared, 'N');
    for (int call = 0; call < 4 * TURN; call++)
        assert_int_equal(multiply_shared_on(call / TURN % 2), call != 0 && call != TURN);
    matrix_free(&shared);
}

TEST(gpus_that_take_turns_keep_their_copies) {
    if (!gpus_are_separate_fakes())
        skip();
    const shares found = run_on(2, take_long_turns_with_a_matrix);
    assert_int_equal(found.of_gpu[0], found.of_gpu[1] + 1);
}

static void call_every_family_at_once(void) {
    background_call calls[GS_FAMILY_COUNT];
    for (int id = 0; id < GS_FAMILY_COUNT; id++)
        calls[id] = begin_call(case_of_family((gs_family_id)id, "dz"[id % 2], 4));
    for (int id = 0; id < GS_FAMILY_COUNT; id++)
        end_call(calls[id]);
}

TEST(every_family_runs_beside_the_others) {
    assert_true(run_on(2, call_every_family_at_once).sum >= GS_FAMILY_COUNT);
}

int main(int count, char **arguments) {
    if (gpu_is_fake())
        setenv("OPENBLAS_NUM_THREADS", "1", 1); /* its idle threads would spin beside the fake */
    calls_made = memory_shared_with_children(sizeof *calls_made);
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_3_family_is_split),
        cmocka_unit_test(three_gpus_share_what_three_do_not_divide),
        cmocka_unit_test(each_share_runs_in_blocks_if_it_must),
        cmocka_unit_test(a_batch_of_products_is_split),
        cmocka_unit_test(no_gpu_gets_too_small_a_share),
        cmocka_unit_test(concurrent_calls_go_to_the_least_loaded_gpu),
        cmocka_unit_test(a_call_is_split_over_idle_gpus_only),
        cmocka_unit_test(split_calls_send_their_matrices_every_time),
        cmocka_unit_test(no_thread_gets_a_stale_copy_from_any_gpu),
        cmocka_unit_test(gpus_that_take_turns_keep_their_copies),
        cmocka_unit_test(every_family_runs_beside_the_others),
    };
    return cmocka_run_group_tests_name("gpus", tests, NULL, NULL);
}
