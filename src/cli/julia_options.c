#include "src/cli/julia_options.h"

#include "src/cli/cli.h"
#include "src/runtime/parse.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    bool starts_workers, evaluates, runs_module;
    size_t operands; /* the place of the program or, with --eval, of its first argument */
} summary;

/* Every other long option takes the next word, unless it has an = in it. */
static const char WITHOUT_VALUE[] = "version, help, help-hidden, interactive, quiet, project, optimize, "
                                    "min-optlevel, debug-info, code-coverage, "
                                    "track-allocation, worker, image-codegen, strip-metadata, strip-ir, "
                                    "trace-compile-timing, experimental, trim";

/* Returns whether the option's value is the next word. */
static bool read_option(summary *options, const char *word) {
    const bool is_long = word[1] == '-';
    const char *start = is_long ? word + 2 : word + 1 + strspn(word + 1, "qi");
    const gs_text name = {start, is_long ? strcspn(start, "=") : *start != '\0'};
    const int letter = is_long ? '\0' : *start;
    options->starts_workers |= letter == 'p' || gs_parse_choice(name, "procs, machine-file") >= 0;
    options->evaluates |= letter == 'e' || letter == 'E' || gs_parse_choice(name, "eval, print") >= 0;
    options->runs_module |= letter == 'm' || gs_text_is(name, "module");
    return name.length > 0 && !start[name.length] && gs_parse_choice(name, WITHOUT_VALUE) < 0;
}

static bool is_option(const char *word) {
    return word && word[0] == '-' && word[1];
}

static summary read_options(char **words, size_t first) {
    summary options = {.operands = first};
    while (is_option(words[options.operands]) && !options.runs_module) {
        const char *word = words[options.operands++];
        if (strcmp(word, "--") == 0)
            break;
        if (read_option(&options, word) && words[options.operands] && !is_option(words[options.operands]))
            options.operands++;
    }
    return options;
}

static char **inserted(char **words, size_t place, const char *word) {
    return gs_join_words(words, place, gs_join_words((char *[]){gs_format("%s", word)}, 1, words + place));
}

/* Julia 1.12 fails on --load together with --procs. Then the script becomes the first operand: the program,
 * which goes on to run the user's, or an argument for one more --eval. */
char **gs_julia_arguments(char **arguments, const char *script) {
    const size_t first = arguments[0] && arguments[0][0] == '+'; /* after juliaup's +channel */
    const summary options = read_options(arguments, first);
    if (!options.starts_workers)
        return inserted(arguments, first, gs_format("--load=%s", script));
    if (options.runs_module)
        return arguments;
    char **words = inserted(arguments, options.operands, script);
    if (options.evaluates)
        return inserted(words, first, "--eval=include(popfirst!(ARGS))");
    if (arguments[options.operands])
        return words;
    return isatty(STDIN_FILENO) ? inserted(words, first, "-i") : inserted(words, options.operands + 1, "-");
}
