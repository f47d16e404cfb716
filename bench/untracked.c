/* Runs a command without write tracking. Usage: bench_untracked COMMAND [ARGUMENT...] */
#include "tests/support/no_userfaultfd.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc > 1 && deny_userfaultfd())
        execvp(argv[1], argv + 1);
    perror("bench_untracked");
    return 2;
}
