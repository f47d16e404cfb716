#include "src/cli/arguments.h"
#include "src/cli/child.h"
#include "src/cli/cli.h"
#include "src/cli/launch.h"
#include "src/cli/reports.h"

static const gs_syntax syntax = {
    .name = "run",
    .operands = " [--] PROGRAM [ARGUMENT...]",
    .about = "Runs PROGRAM with gpushim preloaded, then prints on stderr where its calls ran.\n"
             "Each option sets the GPUSHIM_ variable of the same name.",
    .library_flags = true,
};

int gs_run(char **words) {
    char **command = gs_read_arguments(&syntax, words);
    if (!*command)
        gs_usage_error(&syntax, "no program to run");
    char **launch = gs_prepare_launch(command);
    if (gs_options.report.pattern) /* nothing is left to do afterwards */
        gs_become(launch);
    gs_ask_for_reports();
    gs_ending ending = gs_run_program(launch);
    const gs_report *reports = gs_collect_reports();
    const char *table = reports->processes > 0 ? gs_format_report(reports, false) : NULL;
    if (table) /* in one write, since other ranks print theirs meanwhile */
        fputs(table, stderr);
    else if (ending.started && !ending.signal)
        gs_say("no report: %s made no BLAS call that reached gpushim, ended by _exit, "
               "or left its work to a background process. "
               "'gpushim doctor -- PROGRAM' says why",
               command[0]);
    gs_end_like(ending);
}
