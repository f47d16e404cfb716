/* Wrong results and CUDA errors in LAPACK calls that run in blocks, on the fake GPU. The parent never starts
 * CUDA. */
#include "tests/support/child.h"
#include "tests/support/faults.h"
#include "tests/support/out_of_core.h"

enum { ORDER = 640, STOPPED_WITH_DAMAGE = 70 };

static const char BLOCK_ON_CPU[] = "leaves a block to the CPU library";

/* Whatever the route, the result is right. Returns where it ran. */
static traced_call solve_copy(const lapack_call *original) {
    lapack_call call = lapack_copy(original);
    clear_trace();
    const traced_call traced = lapack_offer(&call);
    assert_solved(original, &call);
    lapack_free(&call);
    return traced;
}

static void spoil_blocks(long precision) {
    const int n = ORDER;
    const struct {
        lapack_case wanted;
        const char *spoilt;
    } cases[] = {
        {{"gesv", "", 0, n, 2}, "getrf:a:element"},      {{"getrf", "", n, n, 0}, "trsm:a:element"},
        {{"posv", "U", 0, n, 2}, "potrf:a:element"},     {{"potrf", "L", 0, n, 0}, "trsm:a:element"},
        {{"getri", "", 0, n, 0}, "trsm:a:element"},      {{"potri", "L", 0, n, 0}, "trmm:a:element"},
        {{"trtri", "LU", 0, n, 0}, "trsm:a:element"},    {{"gels", "N", n, n - 9, 2}, "geqrf:a:element"},
        {{"geqrf", "", n, n, 0}, "ormqr:right:element"}, {{"orgqr", "", n, n, n}, "orgqr:a:element"},
    };
    limit_to_half((char)precision, n);
    for (size_t i = 0; i < COUNT(cases); i++) {
        setenv("FAKE_GPU_SPOIL", cases[i].spoilt, 1);
        lapack_call call = lapack_new(cases[i].wanted, (char)precision, NULL);
        assert_string_equal(solve_copy(&call).reason, "check_failed");
        assert_true(count_logged(BLOCK_ON_CPU) > 0);
        lapack_free(&call);
    }
}

TEST(the_cpu_library_redoes_a_block_that_fails_its_check) {
    for (const char *p = PRECISIONS; *p; p++)
        in_child(spoil_blocks, *p);
}

static lapack_call doomed;
static int doomed_order;
static enum { ONCE, FOR_GOOD, CROWDED } fault;

/* How many CUDA calls it takes, in memory that the children share. */
static long *length;

/* At the `nth` CUDA call, or at none. */
static void fail_at(long nth) {
    solve_new(case_of_family(GS_GETRF, 'd', 1));
    limit_to_half(doomed.precision, doomed_order);
    const long before = gpu_counts().calls;
    if (fault == CROWDED)
        DRIVER(fake_gpu_crowd)(nth, 50);
    else
        DRIVER(fake_gpu_fail)(nth, fault == FOR_GOOD);
    const traced_call traced = solve_copy(&doomed);
    if (nth == 0) {
        assert_string_equal(traced.reason, "none");
        *length = gpu_counts().calls - before;
    }
}

/* A product that runs in blocks by itself has the window of any level 3 call. */
TEST(the_call_is_completed_wherever_the_gpu_fails) {
    const long samples = wants_all_faults() ? 100 : 3;
    int stops = 0;
    long nth = 0;
    length = memory_shared_with_children(sizeof *length);
    for (lapack_case wanted; nth_driver_in_blocks(nth, ORDER, &wanted); nth++) {
        doomed_order = wanted.m > 0 ? ORDER : ORDER / 3; /* the checks of QR need the room */
        nth_driver_in_blocks(nth, doomed_order, &wanted);
        doomed = lapack_new(wanted, wanted.m == 0 && nth % 2 ? 'c' : 'd', NULL);
        in_child(fail_at, 0);
        const int stride = (int)(1 + *length / samples);
        for (fault = ONCE; fault <= CROWDED; fault++) {
            for (long point = 1 + random_below(stride); point <= *length; point += stride) {
                const int status = run_in_child(fail_at, point);
                if (status != 0 && (status != STOPPED_WITH_DAMAGE || fault != FOR_GOOD))
                    fail_msg("%s, fault %d at %ld: status %d", lapack_name(&doomed), fault, point, status);
                stops += status != 0;
            }
        }
        lapack_free(&doomed);
    }
    assert_true(stops < nth * samples / 4);
}

int main(void) {
    prepare_for_faults();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_library_redoes_a_block_that_fails_its_check),
        cmocka_unit_test(the_call_is_completed_wherever_the_gpu_fails),
    };
    return cmocka_run_group_tests_name("out_of_core_faults", tests, NULL, NULL);
}
