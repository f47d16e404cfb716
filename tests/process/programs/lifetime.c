/* BLAS calls at awkward moments. Usage: lifetime SCENE [MILLISECONDS]. Ends with status 42 if all was right.
 * As a plug-in, it calls from its constructor and destructor. */
#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef const void *ref;
void dgemm_(ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, ref, double *, ref, size_t, size_t);

enum { ALL_RIGHT = 42 };
static useconds_t delay;

#ifdef THREAD_LOCAL_BYTES
_Thread_local char per_thread[THREAD_LOCAL_BYTES];
#endif

static void *multiply(void *unused) {
    const int n = 400;
    double *a = malloc(2 * sizeof *a * (size_t)n * (size_t)n);
    double *c = a + (ptrdiff_t)n * n;
    for (int i = 0; i < n * n; i++)
        a[i] = 3;
    dgemm_("N", "N", &n, &n, &n, &(double){1}, a, &n, a, &n, &(double){0}, c, &n, 1, 1);
    if (c[0] != 9 * n || c[n * n - 1] != 9 * n)
        abort();
    free(a);
    return unused;
}

static void *multiply_for_ever(void *unused) {
    for (;;)
        multiply(unused);
}

static void *exit_later(void *unused) {
    (void)unused;
    usleep(delay);
    exit(ALL_RIGHT);
}

static pthread_t start(void *(*run)(void *), size_t stack) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, run, NULL) != 0)
        abort();
    return thread;
}

static void multiply_at_the_edge(void) {
    if (getenv("CALL_AT_THE_EDGES"))
        multiply(NULL);
}

__attribute__((constructor)) static void construct(void) {
    multiply_at_the_edge();
    atexit(multiply_at_the_edge);
}

__attribute__((destructor)) static void destruct(void) {
    multiply_at_the_edge();
}

static void fork_and_multiply(void) {
    pid_t child = fork();
    if (child == 0) {
        multiply(NULL);
        exit(ALL_RIGHT);
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) != ALL_RIGHT)
        abort();
}

/* A signal for the process must stay pending, not reach a thread that the program does not know. */
static void take_a_signal_late(void) {
    multiply(NULL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    usleep(50000);
    int taken = 0;
    sigwait(&set, &taken);
}

static void *multiply_on_one_core(void *unused) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    return multiply(unused);
}

/* Prints how many cores each thread may use. */
static void show_affinities(void) {
    DIR *tasks = opendir("/proc/self/task");
    cpu_set_t allowed;
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        if (task->d_name[0] != '.' &&
            sched_getaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof allowed, &allowed) == 0)
            printf("%d\n", CPU_COUNT(&allowed));
    if (tasks)
        closedir(tasks);
}

int main(int argc, char **argv) {
    const size_t usual = 1 << 20;
    const char *scene = argc > 1 ? argv[1] : "";
    delay = argc > 2 ? 1000 * (useconds_t)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(scene, "exit-from-main") == 0) {
        start(multiply_for_ever, usual);
        exit_later(NULL);
    } else if (strcmp(scene, "exit-from-thread") == 0) {
        start(exit_later, usual);
        multiply_for_ever(NULL);
    } else if (strcmp(scene, "fork-meanwhile") == 0) {
        pthread_t caller = start(multiply, usual);
        usleep(delay);
        fork_and_multiply();
        pthread_join(caller, NULL);
    } else if (strcmp(scene, "fork-first") == 0) {
        fork_and_multiply();
    } else if (strcmp(scene, "small-stack") == 0) {
        pthread_join(start(multiply, 32 << 10 > PTHREAD_STACK_MIN ? 32 << 10 : (size_t)PTHREAD_STACK_MIN),
                     NULL);
    } else if (strcmp(scene, "last-thread") == 0) {
        multiply(NULL);
        pthread_exit(NULL);
    } else if (strcmp(scene, "signal") == 0) {
        take_a_signal_late();
    } else if (strcmp(scene, "pinned-caller") == 0) {
        pthread_join(start(multiply_on_one_core, usual), NULL);
        sleep(1);
        show_affinities();
    }
    return ALL_RIGHT;
}
