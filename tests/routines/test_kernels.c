/* Launches each of our kernels in every precision and branch, in few and small calls, for compute-sanitizer.
 * The argument "brief" leaves out the launches with very many blocks. */
#include "tests/support/problem.h" /* first, since level3.h takes a name that this one uses */

#include "shim/include/gpushim.h"
#include "src/device/kernel_abi.h"
#include "tests/fake/control.h"
#include "tests/support/batch.h"
#include "tests/support/cmocka.h"
#include "tests/support/hard_inputs.h"
#include "tests/support/lapack.h"

#include <stdlib.h>
#include <string.h>

/* Level 2 draws its options, so it takes some calls to reach every branch. */
enum { BAND_DRAWS = 60, MORE_THAN_THE_BLOCKS = 66000 };

static bool is_brief;

/* With nothing in the pool, each matrix gets an allocation of its own size, so a stray access leaves it. */
static void solve_on_gpu(problem_case wanted) {
    assert_int_equal(gpushim_release_memory(), 0);
    assert_string_equal(solve_new(wanted).reason, "none");
}

TEST(bands_take_every_walk) {
    FOR_EACH_PRECISION(p) {
        for (int draw = 0; draw < BAND_DRAWS; draw++) {
            const int n = draw < 8 ? GS_KERNEL_THREADS + 45 : 1 + random_below(70);
            const problem_case band = {
                draw % 4 == 3 ? GS_SBMV : GS_GBMV,          *p, n + draw % 3, n, random_below(40),
                .result = draw / 4 % 2 ? UPDATE : OVERWRITE};
            solve_on_gpu(band);
        }
    }
}

TEST(triangles_are_completed_whole_and_in_blocks) {
    FOR_EACH_PRECISION(p) {
        for (int variant = 0; variant < 4; variant++) {
            lapack_set_option("memory", variant % 3 ? NULL : is_complex(*p) ? "48K" : "24K");
            solve_on_gpu((problem_case){GS_SYMM, *p, 0, 9, 77, .variant = variant});
            if (is_complex(*p))
                solve_on_gpu((problem_case){GS_HEMM, *p, 0, 9, 77, .variant = variant});
        }
    }
    lapack_set_option("memory", NULL);
}

/* The tall matrix has more rows than a block has threads. */
TEST(lapack_measures_fills_and_gathers) {
    FOR_EACH_PRECISION(p) {
        solve_on_gpu((problem_case){GS_GETRS, *p, 0, 35, 3, .options = "N"});
        solve_on_gpu((problem_case){GS_GETRI, *p, 0, .n = 35});
        solve_on_gpu((problem_case){GS_POTRF, *p, 0, 35, .options = "U"});
        solve_on_gpu((problem_case){GS_GETRF, *p, GS_KERNEL_THREADS + 45, .n = 3});
    }
}

/* Three panels of reflectors in both directions; sums long enough for slices; more slabs than a step has
 * blocks. */
TEST(checks_multiply_probes_by_matrices_and_by_q) {
    FOR_EACH_PRECISION(p) {
        solve_on_gpu((problem_case){GS_ORMQR, *p, 150, 5, 140, .options = "LC"});
        solve_on_gpu((problem_case){GS_ORMQR, *p, 5, 150, 140, .options = "RC"});
        solve_on_gpu((problem_case){GS_ORMQR, *p, 2100, 3, 2, .options = "LN"});
        solve_on_gpu((problem_case){GS_GEQRF, *p, is_brief ? 300 : 17000, .n = 3});
    }
}

/* On the fake, the second try with its noise is had by spoiling the first. */
TEST(the_eigensolver_rescales_with_and_without_noise) {
    FOR_EACH_PRECISION(p) {
        matrix a = hard_matrix("sparse covariance", *p, 100);
        lapack_call call = lapack_new((lapack_case){"syevd", "VL", 0, 100, 0}, *p, &a);
        setenv("FAKE_GPU_SPOIL", "syevd:a:column", 1);
        assert_string_equal(lapack_offer(&call).reason, gpu_is_fake() ? "check_failed" : "none");
        unsetenv("FAKE_GPU_SPOIL");
        lapack_free(&call);
        matrix_free(&a);
    }
}

/* Each has several panels, and more rows or terms than a block has threads. */
TEST(single_blocks_pivot_and_waves_solve_cells) {
    const int n = GS_KERNEL_THREADS + 45;
    FOR_EACH_PRECISION(p) {
        solve_on_gpu((problem_case){is_complex(*p) ? GS_HESV : GS_SYSV, *p, 0, n, 2, .options = "U"});
        solve_on_gpu((problem_case){GS_GEQP3, *p, 70, n, .options = ""});
        solve_on_gpu((problem_case){GS_GEQRF, *p, 1536, 170, .options = ""});
        solve_on_gpu((problem_case){GS_TRSYL, *p, is_brief ? 9 : n, 7, .options = "NC"});
    }
}

/* Its items keep their matrices for the CPU, which finds them singular too. */
static void factor_and_invert_zeros(char precision) {
    enum { N = 5, ITEMS = 2 };
    int pivots[ITEMS * N];
    int info[2][ITEMS];
    matrix model = matrix_untouched(precision, N, N, N);
    stack a = stack_random(&model, ITEMS, 0);
    stack inverses = stack_copy(&a);
    memset(a.whole.data, 0, a.whole.bytes);
    lapack_set_option("route", "getrf_batch=gpu,getri_batch=gpu");
    getrf_batch(&a, pivots, N, info[0]);
    assert_ran_on_gpu();
    getri_batch(&a, pivots, N, &inverses, info[1]);
    assert_ran_on_gpu();
    assert_true(info[0][ITEMS - 1] > 0 && info[1][ITEMS - 1] > 0);
    stack_free(&inverses);
    stack_free(&a);
    matrix_free(&model);
}

TEST(batches_have_short_tall_and_singular_items) {
    static const int orders[] = {1, 7, GS_KERNEL_THREADS + 3};
    FOR_EACH_PRECISION(p) {
        for (size_t i = 0; i < COUNT(orders); i++) {
            solve_on_gpu((problem_case){GS_GETRF_BATCH, *p, 0, orders[i], .items = 2});
            solve_on_gpu((problem_case){GS_GETRI_BATCH, *p, 0, orders[i], .items = 2});
        }
        factor_and_invert_zeros(*p);
    }
}

TEST(a_block_takes_several_columns_or_items) {
    if (is_brief)
        skip();
    solve_on_gpu((problem_case){GS_GETRS, 'd', 0, 2, MORE_THAN_THE_BLOCKS, .options = "N"});
    solve_on_gpu((problem_case){GS_GETRF_BATCH, 's', 0, 1, .items = MORE_THAN_THE_BLOCKS});
    solve_on_gpu((problem_case){GS_GETRI_BATCH, 's', 0, 1, .items = MORE_THAN_THE_BLOCKS});
}

/* As tests/fake/kernels.c numbers them. Conjugation means nothing to a real matrix. */
static int branches_of(gs_kernel kernel, char precision) {
    if (kernel == GS_CONJUGATE || kernel == GS_MAKE_DIAGONAL_REAL)
        return is_complex(precision);
    if (kernel == GS_MULTIPLY_BAND)
        return is_complex(precision) ? 8 : 6;
    if (kernel == GS_MULTIPLY_PROBES || kernel == GS_APPLY_PANEL)
        return kernel == GS_APPLY_PANEL ? 3 : 6;
    return 1 + (kernel == GS_GATHER || kernel == GS_REFLECT || kernel == GS_RESCALE ||
                kernel == GS_FORM_T_OF_PANELS || kernel == GS_BEGIN_ITEMS);
}

TEST(that_was_every_branch_of_every_kernel) {
#define KERNEL_NAME(id, name) #name,
    static const char *const names[] = {GS_KERNELS(KERNEL_NAME)};
    if (!gpu_is_fake())
        skip();
    for (gs_kernel kernel = 0; kernel < GS_KERNEL_COUNT; kernel++) {
        FOR_EACH_PRECISION(p) {
            const unsigned wanted = (1U << branches_of(kernel, *p)) - 1;
            const unsigned missed = wanted & ~DRIVER(fake_gpu_kernel_paths)(names[kernel], *p);
            if (missed)
                fail_msg("%s in precision %c: the branches %#x were never taken", names[kernel], *p, missed);
        }
    }
}

int main(int count, char **arguments) {
    is_brief = count > 1 && strcmp(arguments[1], "brief") == 0;
    unsetenv("TEST_SEED"); /* these draws reach every branch */
    start_tracing("cpu");
    setenv("GPUSHIM_CACHE", "off", 1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_take_every_walk),
        cmocka_unit_test(triangles_are_completed_whole_and_in_blocks),
        cmocka_unit_test(lapack_measures_fills_and_gathers),
        cmocka_unit_test(checks_multiply_probes_by_matrices_and_by_q),
        cmocka_unit_test(the_eigensolver_rescales_with_and_without_noise),
        cmocka_unit_test(single_blocks_pivot_and_waves_solve_cells),
        cmocka_unit_test(batches_have_short_tall_and_singular_items),
        cmocka_unit_test(a_block_takes_several_columns_or_items),
        cmocka_unit_test(that_was_every_branch_of_every_kernel),
    };
    return cmocka_run_group_tests_name("kernels", tests, NULL, NULL);
}
