#include "src/cli/self_test.h"

#include "src/cli/cli.h"
#include "src/cli/library.h"
#include "src/cli/problems.h"
#include "src/cli/reports.h"
#include "src/cli/watchdog.h"
#include "src/cpu/width.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Loading CUDA from a cold network disk takes many seconds; a stuck driver takes for ever. */
enum { PATIENCE_SECONDS = 50 };

static const struct {
    gs_routine routine;
    bool (*is_right)(void);
} calls[GS_TEST_COUNT] = {{GS_ROUTINE(GS_GEMM, GS_D), gs_dgemm_is_right},
                          {GS_ROUTINE(GS_GESV, GS_D), gs_dgesv_is_right}};

/* The last line on the worker's stderr, to be quoted; or NULL. */
static const char *last_words(const gs_self_test *test) {
    FILE *file = fopen(test->log, "re");
    char *last = NULL;
    for (char line[4096]; file && fgets(line, sizeof line, file);) {
        free(last);
        last = gs_format("%.*s", (int)strcspn(line, "\n"), line);
    }
    if (file)
        fclose(file);
    return last;
}

static int note_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    gs_self_test *test = argument;
    char *field = strstr(module->dlpi_name, "/libcuda.so")       ? test->driver
                  : strstr(module->dlpi_name, "/libcublas.so")   ? test->cublas
                  : strstr(module->dlpi_name, "/libcusolver.so") ? test->cusolver
                                                                 : NULL;
    if (field)
        snprintf(field, GS_TEST_TEXT, "%s", module->dlpi_name);
    return 0;
}

/* Apart from the library, which gets this far only if it has a CPU library. */
static void ask_driver(gs_self_test *test) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return;
    dl_iterate_phdr(note_module, test);
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    int (*initialise)(unsigned) = dlsym(driver, "cuInit");
    int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    if (!get_version || !initialise || !get_count || !get_device || !get_name ||
        get_version(&test->driver_version) != 0 || initialise(0) != 0 || get_count(&test->card_count) != 0)
        return;
    for (int i = 0; i < test->card_count; i++) {
        int device = 0;
        char name[256];
        size_t used = strlen(test->cards);
        if (get_device(&device, i) == 0 && get_name(name, sizeof name, device) == 0)
            snprintf(test->cards + used, GS_TEST_TEXT - used, "%s%d: %s", used ? ", " : "", i, name);
    }
}

static void note_cpu_library(gs_self_test *test, int index) {
    const char *name = gs_symbol_to_call(calls[index].routine);
    const gs_notice *bound = gs_notices_of(GS_NOTICE_BOUND);
    while (bound->subject && strcmp(bound->subject, name) != 0)
        bound++;
    if (!bound->subject)
        return;
    snprintf(test->call[index].cpu_library, GS_TEST_TEXT, "%s", bound->detail);
    void *library = dlopen(test->call[index].cpu_library, RTLD_LAZY | RTLD_NOLOAD);
    void *routine = library ? dlsym(library, name) : NULL;
    test->call[index].width = !routine ? 0 : gs_uses_numpys_library() ? 8 : gs_probe_width(routine);
}

static void work(void *argument) {
    gs_self_test *test = argument;
    alarm(PATIENCE_SECONDS);
    dup2(open(test->log, O_WRONLY | O_CREAT | O_APPEND, 0600), STDERR_FILENO);
    gs_ask_for_reports();
    gs_ask_for_notices();
    setenv("GPUSHIM_MODE", "gpu", 1);
    setenv("GPUSHIM_PROFILE", "off", 1);
    setenv("GPUSHIM_LOG", "info", 1);
    unsetenv("GPUSHIM_LOG_FILE");
    unsetenv("GPUSHIM_ROUTE");
    unsetenv("GPUSHIM_RECORD");
    ask_driver(test);
    for (int i = 0; i < GS_TEST_COUNT; i++) {
        test->call[i].right = calls[i].is_right();
        test->call[i].returned = true;
        note_cpu_library(test, i);
        dl_iterate_phdr(note_module, test);
    }
}

const gs_self_test *gs_run_self_test(void) {
    gs_library_path();
    gs_self_test *test = gs_shared_memory(sizeof *test);
    test->log = gs_temporary("self-test");
    for (int i = 0; i < GS_TEST_COUNT; i++)
        test->call[i].routine = gs_routine_name(calls[i].routine);
    test->ending = gs_run_worker(work, test);
    if (test->ending.interrupted)
        gs_end_like(test->ending);
    test->no_cpu_routine = gs_notices_of(GS_NOTICE_NO_CPU_ROUTINE)->subject != NULL;
    const gs_report *reports = gs_collect_reports();
    test->gpu = reports->gpu ? reports->gpu : "";
    for (int i = 0; i < GS_TEST_COUNT; i++) {
        test->call[i].reason = reports->routine[calls[i].routine].gpu_calls > 0 ? GS_OK : GS_GPU_ERROR;
        for (gs_reason reason = 0; reason < GS_REASON_COUNT; reason++)
            if (reports->routine[calls[i].routine].reasons[reason] > 0)
                test->call[i].reason = reason;
    }
    return test;
}

gs_fault gs_fault_of(gs_reason reason) {
    static const char install[] = "Install the CUDA 12 or 13 libraries (with pip: nvidia-cusolver-cu12), or "
                                  "put their folder on LD_LIBRARY_PATH.";
    switch (reason) {
    case GS_NO_DRIVER:
        return (gs_fault){"no NVIDIA driver: libcuda.so.1 is missing, or is a stub",
                          "Install the NVIDIA driver. In Docker, pass --gpus all."};
    case GS_OLD_DRIVER:
        return (gs_fault){"the driver is older than CUDA 12", "Install NVIDIA driver 525 or later."};
    case GS_NO_GPU:
        return (gs_fault){"the driver offers no usable GPU", "Check nvidia-smi and CUDA_VISIBLE_DEVICES."};
    case GS_NO_CUBLAS:
        return (gs_fault){"no cuBLAS that this driver can run on this GPU could be loaded", install};
    case GS_NO_CUSOLVER:
        return (gs_fault){"cuSOLVER could not be loaded, so LAPACK stays on the CPU", install};
    case GS_OUT_OF_MEMORY:
        return (gs_fault){"the GPU has too little free memory",
                          "See what holds it with nvidia-smi, raise GPUSHIM_MEMORY, or set GPUSHIM_DEVICES."};
    case GS_UNKNOWN_WIDTH:
        return (gs_fault){"the CPU library's integer width cannot be told",
                          "Set GPUSHIM_CPU_BLAS to a complete library, such as OpenBLAS."};
    default:
        return (gs_fault){gs_format("the call fell back to the CPU (%s)", gs_reason_name(reason)),
                          "Check the GPU with nvidia-smi. GPUSHIM_LOG=info names a CUDA call that fails."};
    }
}

gs_fault gs_crash_of(const gs_self_test *test) {
    if (test->ending.status == 0)
        return (gs_fault){0};
    if (test->no_cpu_routine)
        return (gs_fault){
            test->call[GS_TEST_BLAS].returned ? "no CPU library has LAPACK" : "no CPU library has BLAS",
            "Install OpenBLAS (Debian: libopenblas0), or set GPUSHIM_CPU_BLAS to BLAS and LAPACK libraries."};
    if (test->ending.signal == SIGALRM)
        return (gs_fault){gs_format("the test call took over %d s", PATIENCE_SECONDS),
                          "Check that nvidia-smi answers."};
    const char *last = last_words(test);
    return (gs_fault){gs_format("the self-test %s%s%s", gs_describe_ending(test->ending),
                                last ? " after: " : "", last ? last : ""),
                      "Check the driver with nvidia-smi, and try another library in GPUSHIM_CPU_BLAS."};
}
