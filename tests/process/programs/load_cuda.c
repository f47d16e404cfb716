/* Built with src/device/api.c and its parser. Loads the driver, cuBLAS and cuSOLVER as gpushim does, which
 * takes no GPU. Prints the file of each, or the reason for giving up. */
#include "src/device/api.h"
#include "src/runtime/log.h"
#include "src/runtime/options.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define NAME(id, name) name,
static const char *const reasons[] = {GS_REASONS(NAME)};

gs_settings gs_options;

void gs_log(gs_log_level level, const char *format, ...) {
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

static bool show(gs_reason reason, const void *function) {
    Dl_info library;
    puts(reason == GS_OK && dladdr(function, &library) ? library.dli_fname : reasons[reason]);
    return reason == GS_OK;
}

int main(void) {
    gs_reason reason = gs_load_driver();
    if (!show(reason, (void *)gs_api.cuInit))
        return 0;
    reason = gs_load_cublas(90);
    if (!show(reason, (void *)gs_api.cublasCreate))
        return 0;
    reason = gs_load_cusolver();
    show(reason, (void *)gs_api.cusolverDnCreate);
    return 0;
}
