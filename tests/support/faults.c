#include "tests/support/faults.h"

#include "tests/support/cmocka.h"
#include "tests/support/lapack.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { SAMPLES_OF_A_LARGE_CASE = 12, SAMPLES_OF_A_SMALL_CASE = 60, CASES_FOR_ONE_DRAWN = 10 };

#define LARGE_IN_PLACE .has_window = true, .is_large = true

static const fault_case special_cases[] = {
    /* Several pieces or tiles. */
    {{GS_GEMM, 'd', 820, 820, 4, .result = OVERWRITE}, .is_large = true},
    {{GS_GEMM, 'd', 600, 600, 4, .variant = 0}, LARGE_IN_PLACE},
    {{GS_SYRK, 'd', 0, 820, 4, .variant = 1}, LARGE_IN_PLACE},
    {{GS_TRMM, 'd', 0, 42000, 8, .variant = 0}, LARGE_IN_PLACE},
    {{GS_TRSM, 'd', 0, 42000, 8, .variant = 0}, LARGE_IN_PLACE},
    {{GS_TRSM, 'd', 0, 8, 1300, .variant = 0}, LARGE_IN_PLACE}, /* later blocks need those that are back */
    {{GS_TRMM, 'd', 0, 8, 1300, .variant = 0}, LARGE_IN_PLACE},
    {{GS_GETRF, 'd', 34000, 8, .options = ""}, LARGE_IN_PLACE},
    {{GS_GESV, 'd', 0, 8, 34000, .options = ""}, LARGE_IN_PLACE},
    {{GS_GELSD, 'd', 8, 8, 34000, .options = ""}, LARGE_IN_PLACE},
    {{GS_GESDD, 'd', 34000, 8, .options = "S"}, .is_large = true},
    /* In blocks. */
    {{GS_GEMM, 'd', 60, 60, 30, .result = OVERWRITE}, .memory = "24K"},
    {{GS_GEMM, 'd', 60, 60, 30, .variant = 4}, "24K", .has_window = true},
    {{GS_SYMM, 'd', 0, 60, 50, .variant = 0}, "24K", .has_window = true},
    {{GS_HER2K, 'c', 0, 80, 12, .variant = 0}, "32K", .has_window = true},
    {{GS_TRMM, 'd', 0, 40, 40, .variant = 0}, "16K", .has_window = true},
    {{GS_TRSM, 'd', 0, 40, 40, .variant = 0}, "16K", .has_window = true},
    {{GS_SYRK_BATCH, 'd', 0, 8, 8, .items = 60}, "32K", .has_window = true},
    {{GS_GETRF_BATCH, 'd', 0, 8, .items = 60}, "32K", .has_window = true},
    {{GS_GETRI_BATCH, 'd', 0, 8, .items = 60}, .memory = "32K"},
    /* The CPU takes over between groups. */
    {.call = {GS_GEMM_BATCH, 'd', 7, 6, 5, .items = 4, .groups = 3}},
    {.call = {GS_SYRK_BATCH, 'z', 0, 6, 5, .items = 4, .groups = 3}},
    /* Resident inputs, and a result that is kept. */
    {{GS_GEMV, 'd', 80, 80, .variant = 0}, .is_resident = true},
    {{GS_TRSM, 'd', 0, 3, 100, .variant = 0}, .is_resident = true},
    {{GS_POTRS, 'd', 0, 100, 3, .options = "L"}, .is_resident = true},
    {{GS_GETRF, 'd', 80, 80, .options = ""}, .is_resident = true},
    /* Other shapes and spectra. */
    {.call = {GS_GESDD, 'd', 12, 12, .options = "O", .kind = GRADED}},
    {.call = {GS_GESDD, 'd', 12, 30, .options = "N"}},
    {.call = {GS_GESVD, 'd', 30, 12, .options = "AO", .kind = RANK_DEFICIENT}},
    {.call = {GS_SYGST, 'z', 0, 12, .options = "2L"}},
    {.call = {GS_GEEV, 'd', 0, 12, .options = "VN"}},
    {.call = {GS_SYSV, 'd', 0, 40, 2, .options = "L"}},
    {.call = {GS_GEQP3, 'd', 40, 36, .options = "", .kind = GRADED}},
    {.call = {GS_GEEVX, 'd', 0, 12, .options = "BNVN"}},
    {.call = {GS_GELS, 'd', 12, 15, 2, .options = "C"}},
    {.call = {GS_GELS, 'd', 12, 15, 2, .options = "N"}},
    {.call = {GS_GELSD, 'd', 30, 12, 2, .options = ""}},
};

bool wants_all_faults(void) {
    const char *value = getenv("TEST_ALL_FAULTS");
    return value && value[0] == '1';
}

int gpus_in_use(void) {
    const char *devices = getenv("FAKE_GPU_DEVICES");
    return devices && getenv("GPUSHIM_GPUS") ? (int)strtol(devices, NULL, 10) : 1;
}

bool draws_case(void) {
    return gpus_in_use() == 1 || wants_all_faults() || random_below(CASES_FOR_ONE_DRAWN) == 0;
}

int count_dropped_gpus(void) {
    return count_logged(gpus_in_use() == 1 ? "the GPU failed" : "gets no more calls");
}

long fault_stride(const fault_case *one, long calls) {
    return wants_all_faults()
               ? 1
               : 1 + calls / (one->is_large ? SAMPLES_OF_A_LARGE_CASE : SAMPLES_OF_A_SMALL_CASE);
}

/* Complex routines take steps that real ones do not, so each family comes in both kinds. */
bool nth_fault_case(int nth, fault_case *found) {
    const size_t special = (size_t)nth - 2 * (size_t)GS_FAMILY_COUNT;
    if (nth < 2 * GS_FAMILY_COUNT)
        *found = (fault_case){
            .call = case_of_family((gs_family_id)(nth % GS_FAMILY_COUNT), "dc"[nth / GS_FAMILY_COUNT], 1)};
    else if (special < COUNT(special_cases))
        *found = special_cases[special];
    return nth < 2 * GS_FAMILY_COUNT || special < COUNT(special_cases);
}

fake_gpu_counts gpu_counts(void) {
    return DRIVER(fake_gpu_read_counts)();
}

void prepare_for_faults(void) {
    start_tracing("cpu");
    setenv("OPENBLAS_NUM_THREADS", "1", 1); /* its idle threads spin, in every child */
}

void warm_up(const fault_case *one, problem *p) {
    problem_route_to_gpu(p);
    lapack_set_option("memory", one->memory);
    /* A watch asks CUDA about every page, which would swamp the rest. */
    lapack_set_option("cache", one->is_resident ? "verify" : "off");
    for (int round = 0; round < (one->is_resident ? 4 : 3); round++) /* until nothing more is allocated */
        count_cuda_calls(p);
}

/* By name, since the tests of single parts are linked without the shipped library. */
void cool_down(void) {
    int (*release)(void) = dlsym(RTLD_DEFAULT, "gpushim_release_memory");
    assert_int_equal(release(), 0);
}

long count_cuda_calls(problem *p) {
    const long before = gpu_counts().calls;
    assert_string_equal(problem_solve(p).reason, "none");
    return gpu_counts().calls - before;
}
