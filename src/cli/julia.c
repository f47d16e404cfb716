#include "src/cli/julia.h"

#include "src/cli/arguments.h"
#include "src/cli/binary.h"
#include "src/cli/cli.h"
#include "src/cli/julia_options.h"

#include <ctype.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCRIPT "gpushim.jl"

enum { FIRST_LINE_BYTES = 256 }; /* what Linux reads of a script */

static const gs_syntax syntax = {
    .name = "julia",
    .operands = "",
    .about = "Prints the path of the script that puts gpushim under a running Julia session:\n"
             "    include(readchomp(`gpushim julia`))",
};

/* The real path of `relative`, from the folder in which `file` really is. NULL if there is no such file. */
static const char *beside(const char *file, const char *relative) {
    char *real = realpath(file, NULL);
    return real ? realpath(gs_format("%s/%s", dirname(real), relative), NULL) : NULL;
}

static const char *script_path(void) {
    const char *path = beside("/proc/self/exe", GS_BIN_TO_DATA "/gpushim/" SCRIPT);
    const char *in_checkout = beside("/proc/self/exe", SCRIPT);
    if (!path && !in_checkout)
        gs_quit(GS_EXIT_PROBLEM, "cannot find " SCRIPT " beside this command or in its %s/gpushim",
                GS_BIN_TO_DATA);
    return in_checkout ? in_checkout : path;
}

/* julia, julia.sh, julia-1.12 or julia1.12, but not juliaup or julia_set. */
static bool has_julias_name(const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (strncmp(name, "julia", strlen("julia")) != 0)
        return false;
    const char *rest = name + strlen("julia");
    return !*rest || strcmp(rest, ".sh") == 0 || isdigit((unsigned char)rest[*rest == '-']);
}

/* What follows the #! of a script that may be run, or NULL. */
static char *interpreter_line(const char *path) {
    char line[FIRST_LINE_BYTES];
    FILE *file = gs_can_run(path) ? fopen(path, "re") : NULL;
    const bool is_script = file && fgets(line, sizeof line, file) && strncmp(line, "#!", 2) == 0;
    if (file)
        fclose(file);
    return is_script ? gs_format("%s", line + 2) : NULL;
}

/* Julia itself under any name, or juliaup's launcher or a wrapper script under Julia's. */
static bool is_julia(const char *name) {
    const char *path = gs_locate_program(name);
    return gs_inspect(path, "jl_load_repl").imports ||
           (has_julias_name(name) && (interpreter_line(path) || beside(path, "juliaup")));
}

static char **with_script(char **words, size_t julia) {
    return gs_join_words(words, julia + 1, gs_julia_arguments(words + julia + 1, script_path()));
}

/* A script that starts with a line such as "#!/usr/bin/env julia" is run by the words of that line. NULL for
 * any other command. */
static char **through_interpreter(char **command) {
    char *path = gs_format("%s", gs_locate_program(command[0]));
    char *line = interpreter_line(path);
    if (!line || strpbrk(line, "\"'\\$")) /* which env -S would interpret */
        return NULL;
    char *words[FIRST_LINE_BYTES];
    size_t count = 0;
    for (char *word = strtok(line, " \t\n"); word; word = strtok(NULL, " \t\n"))
        if (count != 1 || strcmp(word, "-S") != 0)
            words[count++] = word;
    const size_t julia = count > 1 && strcmp(basename(gs_format("%s", words[0])), "env") == 0;
    if (count == 0 || !is_julia(words[julia]))
        return NULL;
    words[count++] = path;
    return with_script(gs_join_words(words, count, command + 1), julia);
}

char **gs_with_julia_script(char **command) {
    char **interpreted = through_interpreter(command);
    return interpreted ? interpreted : is_julia(command[0]) ? with_script(command, 0) : command;
}

int gs_julia(char **words) {
    if (*gs_read_arguments(&syntax, words))
        gs_usage_error(&syntax, "julia takes no program: use 'gpushim run julia'");
    return puts(script_path()) < 0;
}
