/* A program with no BLAS of its own. Its arguments are steps, each a verb and the path of a plug-in. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* 3 as a 32-bit integer, and negative as a 64-bit one. */
static const int odd_length[] = {3, -1};

static int step(const char *verb, const char *path) {
    if (strcmp(verb, "open") == 0 || strcmp(verb, "open-global") == 0)
        return dlopen(path, RTLD_NOW | (verb[4] ? RTLD_GLOBAL : RTLD_LOCAL)) == NULL;
    void *plugin = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (strcmp(verb, "gone") == 0)
        return plugin != NULL;
    if (!plugin)
        return 1;
    dlclose(plugin);
    if (strcmp(verb, "close") == 0)
        return dlclose(plugin);
    if (strcmp(verb, "run") == 0)
        return ((int (*)(void))dlsym(plugin, "client"))();
    const double x[] = {1, 2, 3};
    const long one = 1;
    double (*dot)(const void *, const void *, const void *, const void *, const void *) = dlsym(plugin, verb);
    return printf("%g\n", dot(odd_length, x, &one, x, &one)) < 0;
}

int main(int argc, char **argv) {
    for (int i = 1; i + 1 < argc; i += 2) {
        if (step(argv[i], argv[i + 1]) != 0) {
            fprintf(stderr, "%s %s failed\n", argv[i], argv[i + 1]);
            return 1;
        }
    }
    return 0;
}
