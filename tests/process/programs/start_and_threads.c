/* Makes products, and prints what gpushim did beside them. Usage: start_and_threads SCENE. Link it with
 * -rdynamic. */
#include <dirent.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef const void *ref;
void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref, size_t, size_t);
void openblas_set_num_threads(int threads);

enum { N = 1000, CALLS = 12 };

static atomic_int exit_handlers;

// NOLINTNEXTLINE(bugprone-reserved-identifier): every atexit of a library ends here
int __cxa_atexit(void (*handler)(void *), void *argument, void *module) {
    exit_handlers++;
    return ((__typeof__(__cxa_atexit) *)dlsym(RTLD_NEXT, "__cxa_atexit"))(handler, argument, module);
}

static void multiply(int calls, int k) {
    static double a[N * N];
    static double c[N * N];
    const int n = N;
    for (int call = 0; call < calls; call++) {
        a[0] = call;
        dgemm_("N", "N", &n, &n, &k, &(double){1}, a, &n, a, &n, &(double){0}, c, &n, 1, 1);
        if (c[0] != call * call)
            abort();
        usleep(5000);
    }
}

/* How often the threads of this name have left a core, and how many they are. */
static long switches_of(const char *name, int *helpers) {
    long switches = 0;
    *helpers = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char line[512];
        snprintf(line, sizeof line, "/proc/self/task/%s/status", task->d_name);
        FILE *status = fopen(line, "r");
        if (!status)
            continue;
        const int is_helper = fgets(line, sizeof line, status) && strstr(line, name);
        *helpers += is_helper;
        while (is_helper && fgets(line, sizeof line, status))
            switches += strstr(line, "ctxt_switches:") ? strtol(strchr(line, ':') + 1, NULL, 10) : 0;
        fclose(status);
    }
    if (tasks)
        closedir(tasks);
    return switches;
}

static void show_helpers_at_work(void) {
    int helpers = 0;
    multiply(1, 4);
    usleep(100000);
    const long before = switches_of("gpushim-copy", &helpers);
    multiply(CALLS, 4);
    usleep(100000);
    const long switches = switches_of("gpushim-copy", &helpers) - before;
    printf("%d %ld\n", helpers, switches);
}

/* Waits until gpushim's worker has slept for a while. Tells whether there is one. */
static int await_own_threads(void) {
    int workers = 0;
    long switches = switches_of("gpushim\n", &workers);
    for (long before = -1; workers > 0 && switches != before;) {
        before = switches;
        usleep(500000);
        switches = switches_of("gpushim\n", &workers);
    }
    return workers > 0;
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "helpers") == 0) {
        show_helpers_at_work();
        openblas_set_num_threads(1);
        show_helpers_at_work();
    } else if (strcmp(scene, "no-call") == 0) {
        printf("%d\n", await_own_threads());
    } else if (strcmp(scene, "one-call") == 0) {
        await_own_threads();
        multiply(1, N);
    } else if (strcmp(scene, "setenv") == 0) {
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
        printf("%d\n", getenv("CUDA_VISIBLE_DEVICES") != NULL);
        multiply(1, 4);
    } else if (strcmp(scene, "until-cuda-starts") == 0) {
        while (!dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
            multiply(1, N);
        usleep(200000);
    } else {
        multiply(CALLS, 4);
        printf("%d\n", exit_handlers);
    }
    return 0;
}
