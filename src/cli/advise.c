#include "src/cache/tracking.h"
#include "src/cli/arguments.h"
#include "src/cli/child.h"
#include "src/cli/cli.h"
#include "src/cli/forecast.h"
#include "src/cli/launch.h"
#include "src/cli/reports.h"
#include "src/cli/watchdog.h"
#include "src/host/cores.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_CARD "H100"

static const char *card_name;
static const char *profile_path;

static const gs_syntax syntax = {
    .name = "advise",
    .operands = " [--] PROGRAM [ARGUMENT...]",
    .about = "Runs PROGRAM on the CPU, then prints on stderr where its BLAS and LAPACK time went, and the\n"
             "speed-up to expect of a GPU: that of the saved profile, or else an " DEFAULT_CARD
             ". It needs no GPU.",
    .flags = (const gs_flag[]){{"gpu", "NAME", "predict for this card; 'list' shows them all", &card_name},
                               {"profile", "FILE", "predict for the GPU that 'gpushim tune' measured",
                                &profile_path},
                               {0}},
};

/* Its host does not matter: the point may be to ask about another machine's GPU. */
static const gs_profile *find_profile(void) {
    static gs_profile profile;
    const char *path = profile_path ? profile_path : gs_profile_path();
    if (!path || (!profile_path && !gs_options.profile && access(path, F_OK) != 0))
        return NULL;
    const char *fault =
        profile_path ? gs_read_profile_stream(path, &profile) : gs_read_profile(path, &profile);
    fault = fault || profile.gpu[0] ? fault : "it has no GPU's figures";
    if (fault && profile_path)
        gs_quit(GS_EXIT_USAGE, "cannot use the profile %s: %s", path, fault);
    if (fault)
        gs_say("ignoring the profile %s: %s", path, fault);
    return fault ? NULL : &profile;
}

static gs_target choose_target(void) {
    if (card_name && profile_path)
        gs_usage_error(&syntax, "give --gpu or --profile, not both");
    gs_target target = {
        .profile = card_name ? NULL : find_profile(),
        .copy_threads = gs_copy_threads(gs_usable_cores()),
    };
    target.card = target.profile ? (gs_card){target.profile->gpu, target.profile->rates, target.profile->link}
                                 : gs_card_named(card_name ? card_name : DEFAULT_CARD);
    if (!target.card.name)
        gs_quit(GS_EXIT_USAGE, "no GPU named '%s'; 'gpushim advise --gpu list' shows the known ones",
                card_name);
    return target;
}

static int longest_first(const void *one, const void *other) {
    const double difference = ((const gs_prospect *)other)->seconds - ((const gs_prospect *)one)->seconds;
    return (difference > 0) - (difference < 0);
}

/* Returns their time. */
static double print_lacking_routines(const gs_lacking_routine *lacking, double wall) {
    double seconds = 0;
    for (; lacking->name; lacking++) {
        fprintf(stderr, "%-12s %10" PRIu64 " %10.3f %7.1f%% %12s %12.3f\n", lacking->name, lacking->calls,
                lacking->seconds, 100 * lacking->seconds / wall, "no GPU route", lacking->seconds);
        seconds += lacking->seconds;
    }
    return seconds;
}

static void print_routines(gs_forecast *forecast, const gs_lacking_routine *lacking, double wall) {
    qsort(forecast->routine, GS_ROUTINE_COUNT, sizeof *forecast->routine, longest_first);
    fprintf(stderr, "%-12s %10s %10s %8s %12s %12s\n", "routine", "calls", "CPU s", "of run", "offloaded",
            "with GPU s");
    for (const gs_prospect *row = forecast->routine; row < forecast->routine + GS_ROUTINE_COUNT; row++)
        if (row->calls > 0)
            fprintf(stderr, "%-12s %10.0f %10.3f %7.1f%% %12.0f %12.3f\n", gs_routine_name(row->routine),
                    row->calls, row->seconds, 100 * row->seconds / wall, row->offloaded_calls,
                    row->predicted_seconds);
    const double rest = wall - forecast->seconds - print_lacking_routines(lacking, wall);
    if (rest >= 0)
        fprintf(stderr, "%-23s %10.3f %7.1f%% %25.3f\n", "everything else", rest, 100 * rest / wall, rest);
    else
        fputs("Calls ran side by side, so their times add up to more than the run's.\n", stderr);
    if (forecast->starts > 0)
        fprintf(stderr, "Starting and ending CUDA would cost %.2f s of the %.2f s saved.\n",
                forecast->start_seconds, forecast->saved_seconds);
    else if (forecast->saved_seconds > 0)
        fprintf(stderr, "A running GPU would save %.3f s, too little to start CUDA for.\n",
                forecast->saved_seconds);
    else
        fputs("No call would gain from this GPU.\n", stderr);
}

static void print_advice(const gs_target *target, gs_ending ending) {
    static gs_forecast forecast;
    static gs_profile record;
    for (char **path = gs_temporary_files("record."); *path; path++) {
        const char *fault = gs_read_profile(*path, &record);
        if (fault)
            gs_say("leaving out one process's record: %s", fault);
        else
            gs_add_process(&forecast, target, &record, ending.seconds);
    }
    const gs_lacking_routine *lacking = gs_lacking_routines(gs_collect_reports());
    const bool has_calls = forecast.processes > 0 || lacking->name;
    if (!has_calls && ending.status != 0) {
        gs_say("no advice: the program %s, and left no record of BLAS calls", gs_describe_ending(ending));
        return;
    }
    fprintf(stderr, "gpushim advice. Wall time on the CPU: %.3f s%s\n", ending.seconds,
            forecast.processes > 1 ? gs_format(", with calls in %d processes", forecast.processes) : "");
    if (has_calls)
        print_routines(&forecast, lacking, ending.seconds);
    else
        fputs("No BLAS call that can be offloaded was seen. 'gpushim doctor -- PROGRAM' says why.\n", stderr);
    if (ending.status != 0)
        fprintf(stderr, "The program %s, so this may be only part of its work.\n",
                gs_describe_ending(ending));
    const double predicted = gs_predicted_wall(&forecast, ending.seconds, ending.processor_seconds);
    fprintf(stderr, "Predicted speed-up: %.*fx (%.2f s in place of %.2f s) on %s, by its %s\n",
            ending.seconds / predicted < 2 ? 2 : 1, ending.seconds / predicted, predicted, ending.seconds,
            target->card.name, target->profile ? "profile" : "specifications");
}

int gs_advise(char **words) {
    char **command = gs_read_arguments(&syntax, words);
    if (card_name && gs_text_is(gs_text_of(card_name), "list")) {
        gs_list_cards();
        return 0;
    }
    gs_target target = choose_target();
    if (!*command)
        gs_usage_error(&syntax, "no program to run");
    char **launch = gs_prepare_launch(command);
    setenv("GPUSHIM_MODE", "cpu", 1);
    setenv("GPUSHIM_PROFILE", "off", 1);
    setenv("GPUSHIM_RECORD", gs_temporary("record.%p"), 1);
    unsetenv("GPUSHIM_ROUTE"); /* these two outrank the mode */
    unsetenv("GPUSHIM_HOST_ROUTE");
    if (gs_options.report.wanted)
        gs_say("routines without a GPU route are left out of the advice; the GPUSHIM_REPORT that is set has "
               "them");
    else
        gs_ask_for_reports();
    const gs_ending ending = gs_run_program(launch);
    gs_options.mode = GS_MODE_AUTO;
    target.write_tracking = gs_tracking_start();
    if (ending.started)
        print_advice(&target, ending);
    gs_end_like(ending);
}
