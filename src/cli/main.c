#include "src/cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const struct {
    const char *name;
    int (*run)(char **words);
    const char *summary;
} commands[] = {
    {"run", gs_run, "Run a program with gpushim, and report where its calls ran"},
    {"doctor", gs_doctor, "Check this machine, and whether a program's calls reach gpushim"},
    {"tune", gs_tune, "Measure this machine, and save a profile for the policy to start from"},
    {"advise", gs_advise, "Run a program on the CPU, and predict what a GPU would gain"},
    {"julia", gs_julia, "Print the path of the script that serves a running Julia session"},
};

static char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        gs_fatal(GS_EXIT_PROBLEM, "out of memory");
    return text;
}

char *gs_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void gs_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    fprintf(stderr, "gpushim: %s\n", text);
    free(text);
}

void gs_quit(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    gs_say("%s", format_list(format, arguments));
    va_end(arguments);
    exit(status);
}

void *gs_shared_memory(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        gs_quit(GS_EXIT_PROBLEM, "out of memory");
    return memory;
}

char **gs_join_words(char *const *head, size_t count, char *const *tail) {
    size_t more = 0;
    while (tail[more])
        more++;
    char **words = gs_shared_memory((count + more + 1) * sizeof *words);
    for (size_t i = 0; i < count + more; i++)
        words[i] = i < count ? head[i] : tail[i - count];
    return words;
}

static int print_help(FILE *out, int status) {
    fputs("Usage: gpushim COMMAND [OPTION...] [[--] PROGRAM [ARGUMENT...]]\n\n"
          "Runs a program's large BLAS and LAPACK calls on an NVIDIA GPU.\n\nCommands:\n",
          out);
    for (int i = 0; i < GS_COUNT(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs("\n'gpushim help COMMAND' lists a command's options. 'gpushim --version' prints the version.\n",
          out);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        gs_say("no command given");
        return print_help(stderr, GS_EXIT_USAGE);
    }
    if (gs_parse_choice(gs_text_of(argv[1]), "--version, -V, version") >= 0)
        return puts("gpushim " GS_VERSION) < 0;
    bool help = gs_parse_choice(gs_text_of(argv[1]), "--help, -h, help") >= 0;
    if (help && (argc == 2 || strcmp(argv[2], "help") == 0))
        return print_help(stdout, 0);
    const char *name = argv[help ? 2 : 1];
    for (int i = 0; i < GS_COUNT(commands); i++)
        if (gs_text_is(gs_text_of(name), commands[i].name))
            return commands[i].run(help ? (char *[]){"--help", NULL} : argv + 2);
    gs_quit(GS_EXIT_USAGE,
            "no command '%s'. The commands are run, doctor, tune, advise and julia; see 'gpushim --help'",
            name);
}
