/* Runs the main function of a plug-in in a scope of its own, as Python does with an extension. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(void) = plugin ? dlsym(plugin, "main") : NULL;
    if (!run) {
        fprintf(stderr, "usage: bench_plugin_host PLUGIN\n");
        return 2;
    }
    return run();
}
