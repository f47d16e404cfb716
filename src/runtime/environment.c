#include "src/runtime/environment.h"

#include "src/runtime/signals.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Thread_local char **gs_thread_environment __attribute__((tls_model("initial-exec")));

static char **copy;

/* The strings too, since a program may free one that it gave to putenv. */
static void make_copy(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count && environ[i]; i++)
        copy[i] = strdup(environ[i]);
}

void gs_copy_environment(void) {
    static gs_once once;
    gs_run_once(&once, make_copy);
}

void gs_use_copied_environment(void) {
    gs_thread_environment = copy;
}
