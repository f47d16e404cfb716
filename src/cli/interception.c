/* Whether a program's calls reach the library, told from its notices and the loader's list of bindings. */
#include "src/cli/binary.h"
#include "src/cli/child.h"
#include "src/cli/cli.h"
#include "src/cli/doctor.h"
#include "src/cli/launch.h"
#include "src/cli/reports.h"
#include "src/cli/watchdog.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define TOPIC "program"
static const char RELINK[] = "Link it with a shared BLAS, or with -lgpushim.";
static const double NOTABLE_SHARE = 0.05; /* of a run */

typedef struct {
    bool explained; /* some calls are known to bypass the library, and that has been said */
    bool has_sanitizer, has_julia;
    bool loads_julia_script;
    const char *by_handle, *stripped;
    void *files, *bound, *blamed; /* sets of strings */
} evidence;

static int compare(const void *one, const void *other) {
    return strcmp(one, other);
}

/* Adds `text` to the set. False if it was there. */
static bool is_new(void **set, const char *text) {
    return !tfind(text, set, compare) && tsearch(gs_format("%s", text), set, compare);
}

static void blame(evidence *seen, const char *finding, const char *remedy) {
    gs_problem_found(TOPIC, finding, remedy);
    seen->explained = true;
}

static void check_file(evidence *seen, const char *name) {
    seen->has_sanitizer |= strstr(name, "/libasan.so") != NULL;
    seen->has_julia |= strstr(name, "/libjulia.so") != NULL;
    const char *path = gs_locate_program(name); /* the loader names a program as it was typed */
    const gs_binary binary = gs_inspect(path, NULL);
    /* A library's exports yield to ours. A program's never do. */
    if (binary.defined[0] && (binary.has_loader || !binary.exports_blas))
        blame(seen,
              gs_format("%s has a statically linked BLAS or LAPACK (%s), whose calls bypass gpushim", path,
                        binary.defined),
              RELINK);
    else if (binary.has_blas_text)
        seen->stripped = gs_format("%s", path);
}

static void check_binding(evidence *seen, const char *from, const char *to, const char *symbol) {
    if (strstr(from, "libgpushim.so"))
        return;
    if (is_new(&seen->files, from))
        check_file(seen, from);
    /* What binds to Julia's libblastrampoline goes wherever Julia's own calls go. */
    if (gs_routine_of_symbol(symbol) < 0 || (seen->has_julia && strstr(to, "/libblastrampoline")))
        return;
    /* Our own search for the CPU routine shows as a second binding of the caller's. */
    char *pair = gs_format("%s %s", symbol, from);
    const bool first = is_new(&seen->bound, pair);
    free(pair);
    if (!first || strstr(to, "libgpushim.so"))
        return;
    if (strcmp(from, to) == 0 || !gs_inspect(gs_locate_program(from), symbol).imports)
        seen->by_handle = gs_format("%s is looked up directly in %s", symbol, to);
    else if (is_new(&seen->blamed, from))
        blame(seen,
              gs_format("%s binds %s straight to %s, as when loaded with RTLD_DEEPBIND or dlmopen", from,
                        symbol, to),
              "Load it with plain dlopen, or link it with -lgpushim ahead of its BLAS.");
}

/* Ends the text at `*cursor` at the next `mark`, and moves the cursor past that. NULL if there is none. */
static char *cut(char **cursor, const char *mark) {
    char *start = *cursor;
    char *end = start ? strstr(start, mark) : NULL;
    *cursor = end ? end + strlen(mark) : NULL;
    if (end)
        *end = '\0';
    return end ? start : NULL;
}

/* Such as "binding file ./app [0] to /lib/libblas.so.3 [0]: normal symbol `dgemm_'". The loader ends a line
 * with a second write, so another thread's binding may come between. */
static void read_bindings(evidence *seen, char *line) {
    while (cut(&line, "binding file ")) {
        char *from = cut(&line, "] to ");
        char *to = cut(&line, "]: ");
        cut(&line, "`");
        const char *symbol = cut(&line, "'");
        char *from_end = symbol ? strrchr(from, ' ') : NULL;
        char *to_end = symbol ? strrchr(to, ' ') : NULL;
        if (!from_end || !to_end)
            return;
        *from_end = *to_end = '\0';
        check_binding(seen, from, to, symbol);
    }
}

static void read_loader_output(evidence *seen) {
    char *line = NULL;
    size_t size = 0;
    for (char **path = gs_temporary_files("bindings"); *path; path++) {
        FILE *file = fopen(*path, "re");
        while (file && getline(&line, &size, file) > 0)
            read_bindings(seen, line);
        if (file)
            fclose(file);
    }
    free(line);
}

static bool gains_privileges(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static void explain_silence(evidence *seen, const char *path) {
    const gs_binary binary = gs_inspect(path, NULL);
    if (binary.is_32_bit)
        blame(seen, gs_format("%s is a 32-bit program", path), "Use a 64-bit build.");
    else if (binary.is_elf && !binary.has_loader)
        blame(seen, gs_format("%s is a static executable, which ignores LD_PRELOAD", path),
              "Link it dynamically, with a shared BLAS or with -lgpushim.");
    else if (gains_privileges(path))
        blame(seen, gs_format("%s is setuid, setgid or has capabilities, so it ignores LD_PRELOAD", path),
              "Run a plain copy of it, or link it with -lgpushim.");
    else if (seen->has_julia && !seen->loads_julia_script)
        blame(seen, gs_format("%s starts Julia, whose calls no preload reaches", path),
              "Put 'gpushim run' directly before julia, or begin the Julia program with "
              "include(readchomp(`gpushim julia`)).");
    else if (seen->by_handle && !seen->has_julia)
        blame(seen, gs_format("%s, as by dlsym, which bypasses gpushim", seen->by_handle),
              "Have the program open libgpushim.so in place of that library.");
    else if (seen->stripped)
        blame(seen,
              gs_format("no call reached gpushim; %s seems to have a statically linked BLAS", seen->stripped),
              RELINK);
    else
        blame(seen, gs_format("%s made no BLAS call", path),
              "Give it input that needs BLAS. If it starts other programs, it must pass LD_PRELOAD on.");
}

static void report_arrival(const gs_report *reports) {
    uint64_t calls = 0;
    uint64_t on_gpu = 0;
    for (gs_routine routine = 0; routine < GS_ROUTINE_COUNT; routine++) {
        calls += reports->routine[routine].cpu_calls + reports->routine[routine].gpu_calls;
        on_gpu += reports->routine[routine].gpu_calls;
    }
    if (reports->processes == 0)
        gs_remark(TOPIC, "BLAS calls reach gpushim; a signal or _exit kept them from being counted", NULL);
    else if (calls == 0)
        gs_remark(TOPIC, "BLAS calls reach gpushim, but none is of a routine that can be offloaded", NULL);
    else
        gs_fine(TOPIC, gs_format("BLAS calls reach gpushim: %" PRIu64
                                 " of routines that can be offloaded, %" PRIu64 " on the GPU",
                                 calls, on_gpu));
}

/* Calls that ran side by side may add up to more than the run. */
static void name_lacking_routines(const gs_report *reports, double wall) {
    const double whole = gs_larger(wall, reports->call_seconds);
    for (const gs_lacking_routine *each = gs_lacking_routines(reports);
         each->name && each->seconds >= NOTABLE_SHARE * whole; each++)
        gs_remark(TOPIC,
                  gs_format("%s took %.3f s, %.0f%% of the run, and gpushim has no GPU route for it",
                            each->name, each->seconds, 100 * each->seconds / whole),
                  "If the program can use another driver, choose one that is offloaded (docs/routines.md).");
}

static void name_missing_routines(evidence *seen) {
    for (const gs_notice *missing = gs_notices_of(GS_NOTICE_NO_CPU_ROUTINE); missing->subject; missing++)
        blame(seen,
              gs_format("no CPU library has %s. A program that probes for it with dlsym finds gpushim's",
                        missing->subject),
              "Set GPUSHIM_CPU_BLAS to a library that has it, or have the program probe its BLAS's own "
              "handle.");
}

void gs_check_interception(char **command) {
    char **launch = gs_prepare_launch(command);
    gs_ask_for_reports();
    gs_ask_for_notices();
    setenv("GPUSHIM_LOG", "off", 1);
    setenv("LD_DEBUG", "bindings", 1);
    setenv("LD_DEBUG_OUTPUT", gs_temporary("bindings"), 1);
    const gs_ending ending = gs_run_program(launch);
    if (!ending.started) {
        gs_problem_found(TOPIC, gs_format("%s cannot be run", command[0]), "Check its path and permissions.");
        return;
    }
    evidence seen = {.loads_julia_script = launch != command};
    for (const gs_notice *guess = gs_notices_of(GS_NOTICE_UNKNOWN_CALLER); guess->subject; guess++)
        gs_remark(TOPIC,
                  gs_format("the caller of %s cannot be told, and libraries of both integer widths are "
                            "loaded; it gets %s",
                            guess->subject, guess->detail),
                  "If that is wrong, compile the caller with -fno-optimize-sibling-calls.");
    read_loader_output(&seen);
    name_missing_routines(&seen);
    if (seen.has_sanitizer)
        gs_remark(TOPIC,
                  "it is built with AddressSanitizer, which refuses a plain LD_PRELOAD ahead of libasan",
                  "Start it with 'gpushim run', or set ASAN_OPTIONS=verify_asan_link_order=0.");
    /* Each first call leaves a notice, even in a process that ends with no report. */
    if (gs_notices_of(GS_NOTICE_BOUND)->subject) {
        const gs_report *reports = gs_collect_reports();
        report_arrival(reports);
        name_lacking_routines(reports, ending.seconds);
    } else if (!seen.explained) {
        explain_silence(&seen, gs_locate_program(command[0]));
    }
    if (ending.interrupted)
        gs_end_like(ending);
    if (ending.status != 0)
        gs_problem_found(TOPIC, gs_format("%s %s", command[0], gs_describe_ending(ending)),
                         "See whether it does so without gpushim, and with 'gpushim run --mode cpu'.");
}
