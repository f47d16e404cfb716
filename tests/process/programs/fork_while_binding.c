/* Forks again and again while another thread makes its first call of one name after another. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int finished;

/* With a length of zero, these routines use no other argument. */
static void call(char precision, const char *family) {
    static const long zero[2] = {0, 0};
    char name[16];
    snprintf(name, sizeof name, "%c%s_", precision, family);
    ((void (*)(const void *, const void *, const void *, const void *, const void *, const void *))dlsym(
        RTLD_DEFAULT, name))(zero, zero, zero, zero, zero, zero);
}

static void *make_first_calls(void *unused) {
    for (const char *precision = "sdcz"; *precision; precision++) {
        call(*precision, "copy");
        call(*precision, "swap");
        call(*precision, "axpy");
    }
    finished = 1;
    return unused;
}

int main(void) {
    call('s', "scal");
    pthread_t thread;
    pthread_create(&thread, NULL, make_first_calls, NULL);
    int status = 0;
    while (!finished && status == 0) {
        if (fork() == 0) {
            alarm(5);
            call('d', "scal");
            _exit(0);
        }
        wait(&status);
    }
    pthread_join(thread, NULL);
    return status != 0;
}
