#include "src/device/api.h"

#include "src/runtime/log.h"
#include "src/runtime/options.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gs_cuda_api gs_api;

/* Newest first. A driver runs the libraries of its own major version and of older ones. */
static const struct {
    int least_driver, least_capability;
    const char *cublas, *cusolver;
    const char *folder; /* where NVIDIA's packages put them */
} toolkits[] = {
    {13000, 75, "libcublas.so.13", "libcusolver.so.12", "/usr/local/cuda-13/lib64"},
    {12000, 50, "libcublas.so.12", "libcusolver.so.11", "/usr/local/cuda-12/lib64"},
};
enum { TOOLKIT_COUNT = sizeof toolkits / sizeof *toolkits };

static int driver_version;
static int toolkit;

bool gs_succeeded(int status, const char *function) {
    if (status != 0)
        gs_log(GS_LOG_INFO, "%s failed with status %d", function, status);
    return status == 0;
}

static void *find(void *library, const char *name, bool *complete) {
    void *function = dlsym(library, name);
    if (!function)
        gs_log(GS_LOG_INFO, "%s", dlerror());
    *complete = *complete && function;
    return function;
}

#define EXPORTED_NAME(name) #name
#define FIND(name) gs_api.name = find(library, EXPORTED_NAME(name), &complete);

static void *find_in_precision(void *library, const char *prefix, gs_precision precision,
                               const char *real_name, const char *complex_name, bool *complete) {
    char name[64];
    snprintf(name, sizeof name, "%s%c%s", prefix, "SDCZ"[precision],
             gs_is_complex(precision) ? complex_name : real_name);
    return find(library, name, complete);
}

#define FIND_FAMILY(name, real_name, complex_name) \
    gs_api.name[precision] =                       \
        find_in_precision(library, prefix, precision, #real_name, #complex_name, &complete);

static void *open_library(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        gs_log(GS_LOG_INFO, "%s", dlerror());
    return library;
}

/* The loader would take $ORIGIN for the folder of whatever wraps dlopen, as AddressSanitizer does. Returns
 * how much of `folder` stands for our own. */
static size_t find_origin(const char *folder, char origin[PATH_MAX]) {
    Dl_info own;
    void *handle = NULL;
    const bool found = strncmp(folder, "$ORIGIN", strlen("$ORIGIN")) == 0 &&
                       dladdr1(&gs_api, &own, &handle, RTLD_DL_LINKMAP) &&
                       dlinfo(handle, RTLD_DI_ORIGIN, origin) == 0;
    return found ? strlen("$ORIGIN") : 0;
}

static void *open_in(const char *folder, size_t length, const char *name) {
    char origin[PATH_MAX] = "";
    const size_t skipped = find_origin(folder, origin);
    char *path = NULL;
    if (asprintf(&path, "%s%.*s/%s", origin, (int)(length - skipped), folder + skipped, name) < 0)
        return NULL;
    void *library = open_library(path);
    free(path);
    return library;
}

static void *open_loaded(const char *name) {
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

static void *open_chosen(const char *name) {
    gs_text rest = gs_text_of(gs_options.cuda_libraries ? gs_options.cuda_libraries : "");
    void *library = NULL;
    while (!library && rest.length > 0) {
        const gs_text folder = gs_text_split(&rest, ":");
        library = folder.length > 0 ? open_in(folder.start, folder.length, name) : NULL;
    }
    return library;
}

/* Wherever the loader finds it, else in the toolkit of this build, or one in the usual places. NVIDIA's
 * libraries find what they depend on by their own run paths. */
static void *open_installed(const char *name) {
    const char *folders[] = {GS_CUDA_LIBRARY_DIR, "/usr/local/cuda/lib64", toolkits[toolkit].folder};
    void *library = open_library(name);
    for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++)
        library = *folders[i] ? open_in(folders[i], strlen(folders[i]), name) : NULL;
    return library;
}

gs_reason gs_load_driver(void) {
    void *library = open_library("libcuda.so.1");
    if (!library)
        return GS_NO_DRIVER;
    bool complete = true;
    GS_DRIVER_FUNCTIONS(FIND)
    if (!complete)
        return GS_OLD_DRIVER;
    if (!GS_CUDA(cuDriverGetVersion, &driver_version))
        return GS_NO_DRIVER; /* the toolkit's stub, for one */
    return driver_version < toolkits[TOOLKIT_COUNT - 1].least_driver ? GS_OLD_DRIVER : GS_OK;
}

/* A copy that the program has loaded comes first, whatever its version: it costs no time and no memory. */
static void *open_cublas(int capability) {
    void *(*const ways[])(const char *) = {open_loaded, open_chosen, open_installed};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        for (toolkit = 0; toolkit < TOOLKIT_COUNT; toolkit++) {
            const char *name = toolkits[toolkit].cublas;
            if (driver_version < toolkits[toolkit].least_driver ||
                capability < toolkits[toolkit].least_capability)
                continue;
            void *library = ways[way](name);
            if (library)
                return library;
        }
    }
    return NULL;
}

gs_reason gs_load_cublas(int capability) {
    void *library = open_cublas(capability);
    if (!library)
        return GS_NO_CUBLAS;
    bool complete = true;
    GS_CUBLAS_FUNCTIONS(FIND)
    const char *prefix = "cublas";
    for (gs_precision precision = 0; precision < GS_PRECISION_COUNT; precision++) {
        GS_CUBLAS_FAMILIES(FIND_FAMILY)
    }
    return complete ? GS_OK : GS_NO_CUBLAS;
}

/* The copy beside cuBLAS is of the same release. CUDA 12's wheels give each library a folder of its own. */
static void *open_beside_cublas(const char *name) {
    Dl_info cublas;
    const char *slash = dladdr((void *)gs_api.cublasCreate, &cublas) ? strrchr(cublas.dli_fname, '/') : NULL;
    if (!slash)
        return NULL;
    const size_t length = (size_t)(slash - cublas.dli_fname);
    char in_wheel[64];
    snprintf(in_wheel, sizeof in_wheel, "../../cusolver/lib/%s", name);
    void *library = open_in(cublas.dli_fname, length, name);
    return library || !strstr(cublas.dli_fname, "/cublas/lib/") ? library
                                                                : open_in(cublas.dli_fname, length, in_wheel);
}

static void *open_cusolver(void) {
    const char *name = toolkits[toolkit].cusolver;
    void *library = open_loaded(name);
    library = library ? library : open_beside_cublas(name);
    library = library ? library : open_chosen(name);
    return library ? library : open_installed(name);
}

gs_reason gs_load_cusolver(void) {
    void *library = open_cusolver();
    if (!library)
        return GS_NO_CUSOLVER;
    bool complete = true;
    GS_CUSOLVER_FUNCTIONS(FIND)
    if (!complete)
        return GS_NO_CUSOLVER;
    GS_CUSOLVER_ROUTINES(FIND)
    const char *prefix = "cusolverDn";
    for (gs_precision precision = 0; precision < GS_PRECISION_COUNT; precision++) {
        GS_CUSOLVER_FAMILIES(FIND_FAMILY)
    }
    FIND(cusolverDnXgeev_bufferSize)
    FIND(cusolverDnXgeev)
    return GS_OK;
}
