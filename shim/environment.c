/* getenv, which is the C library's on all threads but those of src/runtime/environment.h. */
#include "src/runtime/environment.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Weak, so that its address can be tested: another library's IFUNC resolver may call before this one is
 * relocated. The environment is still empty then. */
extern char **environ __attribute__((weak));

/* An allocator reads its settings before dlsym can work, so this stays NULL until the constructor. */
static char *(*_Atomic next)(const char *name);

__attribute__((constructor)) static void find_next(void) {
    next = dlsym(RTLD_NEXT, "getenv");
}

static char *look_up(char **environment, const char *name) {
    const size_t length = strlen(name);
    for (char **entry = environment; entry && *entry && length > 0; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

__attribute__((visibility("default"))) char *getenv(const char *name) {
    if (!&environ)
        return NULL;
    if (gs_thread_environment)
        return look_up(gs_thread_environment, name);
    return next ? next(name) : look_up(environ, name);
}
