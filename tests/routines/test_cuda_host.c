/* A program that uses CUDA itself. */
#include "tests/support/blas.h"
#include "tests/support/cmocka.h"
#include "tests/support/exact.h"
#include "tests/support/route.h"

#include <cuda.h>
#include <string.h>

static void check_gemm_on_gpu(void) {
    product p = plain_gemm('d', 600, 500, 400, 1);
    check_product(gemm, &p);
    assert_ran_on_gpu();
    product_free(&p);
}

static CUcontext current_context(void) {
    CUcontext context = NULL;
    assert_int_equal(DRIVER(cuCtxGetCurrent)(&context), CUDA_SUCCESS);
    return context;
}

static CUcontext use_primary_context(void) {
    CUcontext context = NULL;
    assert_int_equal(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0), CUDA_SUCCESS);
    assert_int_equal(DRIVER(cuCtxSetCurrent)(context), CUDA_SUCCESS);
    return context;
}

TEST(the_current_context_is_left_as_it_was) {
    check_gemm_on_gpu();
    assert_null(current_context());
    CUcontext context = use_primary_context();
    check_gemm_on_gpu();
    assert_ptr_equal(current_context(), context);
}

static matrix pinned_copy(const matrix *original) {
    matrix pinned = *original;
    assert_int_equal(DRIVER(cuMemHostAlloc)((void **)&pinned.data, pinned.bytes, 0), CUDA_SUCCESS);
    memcpy(pinned.data, original->data, pinned.bytes);
    return pinned;
}

TEST(pinned_operands_give_the_same_result) {
    use_primary_context();
    for (int round = 0; round < 4; round++) {
        int padding = round / 2 * 5;
        product p = {.option = "NT",
                     .m = 900,
                     .n = 800,
                     .k = 700,
                     .alpha = 1,
                     .beta = round % 2,
                     .a = matrix_random('d', 900, 700, padding),
                     .b = matrix_random('d', 800, 700, padding),
                     .c = matrix_random('d', 900, 800, padding)};
        product pinned = p;
        pinned.a = pinned_copy(&p.a);
        pinned.b = pinned_copy(&p.b);
        pinned.c = pinned_copy(&p.c);
        check_product(gemm, &pinned);
        assert_ran_on_gpu();
        DRIVER(cuMemFreeHost)(pinned.a.data);
        DRIVER(cuMemFreeHost)(pinned.b.data);
        DRIVER(cuMemFreeHost)(pinned.c.data);
        product_free(&p);
    }
}

static void check_lu_on_gpu(void) {
    int pivots[200];
    matrix a = matrix_random('d', 200, 200, 0);
    matrix original = matrix_copy(&a);
    assert_int_equal(getrf(SHIM, &a, pivots), 0);
    assert_ran_on_gpu();
    assert_true(lu_ratio(&original, &a, pivots) < LAPACK_THRESHOLD);
    matrix_free(&original);
    matrix_free(&a);
}

TEST(calls_after_a_device_reset_are_right) {
    for (int round = 0; round < 2; round++) {
        check_lu_on_gpu();
        assert_int_equal(DRIVER(cuDevicePrimaryCtxReset)(0), CUDA_SUCCESS);
        /* The program may carry on with CUDA, and its memory may then lie where ours was. */
        void *memory = NULL;
        if (round == 1) {
            use_primary_context();
            assert_int_equal(DRIVER(cuMemHostAlloc)(&memory, 32 << 20, 0), CUDA_SUCCESS);
            memset(memory, 7, 32 << 20);
        }
        check_gemm_on_gpu();
        check_lu_on_gpu();
        for (size_t i = 0; memory && i < 32 << 20; i += 4096)
            assert_int_equal(((char *)memory)[i], 7);
    }
}

TEST(a_reset_takes_the_resident_copies_with_it) {
    matrix a = matrix_untouched('d', 300, 300, 300);
    fill_with_whole_numbers(&a);
    assert_int_equal(
        check_exact_product(&a, 'N') + check_exact_product(&a, 'N') + check_exact_product(&a, 'N'), 1);
    assert_int_equal(DRIVER(cuDevicePrimaryCtxReset)(0), CUDA_SUCCESS);
    assert_int_equal(check_exact_product(&a, 'N'), 0);
    assert_int_equal(check_exact_product(&a, 'N'), 1);
    matrix_free(&a);
}

int main(void) {
    start_tracing("gpu");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_current_context_is_left_as_it_was),
        cmocka_unit_test(pinned_operands_give_the_same_result),
        cmocka_unit_test(calls_after_a_device_reset_are_right),
        cmocka_unit_test(a_reset_takes_the_resident_copies_with_it),
    };
    return cmocka_run_group_tests_name("cuda_host", tests, NULL, NULL);
}
