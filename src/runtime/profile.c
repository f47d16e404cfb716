#include "src/runtime/profile.h"

#include "src/call/family.h"
#include "src/runtime/log.h"
#include "src/runtime/signals.h"
#include "src/runtime/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DAMAGED[] = "it is damaged";
static const double LARGEST_FIGURE = 1e24;

/* The file has only whole numbers, which no locale changes: each is a field times its unit. */
typedef struct {
    size_t offset;
    double unit;
} column;

#define COLUMN(field, unit) \
    { offsetof(gs_sample, field), unit }
static const column columns[] = {
    COLUMN(work.flops, 1),        COLUMN(work.columns, 1),  COLUMN(work.items, 1),
    COLUMN(work.groups, 1),       COLUMN(work.bytes_up, 1), COLUMN(work.bytes_down, 1),
    COLUMN(repeated_bytes, 1),    COLUMN(calls[0], 1),      COLUMN(total_seconds[0], 1e9),
    COLUMN(best_seconds[0], 1e9), COLUMN(calls[1], 1),      COLUMN(total_seconds[1], 1e9),
    COLUMN(best_seconds[1], 1e9),
};
enum { COLUMN_COUNT = sizeof columns / sizeof *columns };

/* Appends what follows the colon in the file's first line that starts with `key`. */
static void add_value(char *name, const char *path, const char *key) {
    char *line = gs_read_line(path, key);
    gs_text value = gs_text_of(line && strchr(line, ':') ? strchr(line, ':') + 1 : "");
    size_t used = strlen(name);
    if (value.length > 0)
        snprintf(name + used, GS_NAME_BYTES - used, "%s%.*s", used > 0 ? " + " : "", (int)value.length,
                 value.start);
    free(line);
}

void gs_describe_host(char name[GS_NAME_BYTES]) {
    name[0] = '\0';
    add_value(name, "/proc/cpuinfo", "model name");
    add_value(name, "/proc/cpuinfo", "CPU part"); /* AArch64 */
    glob_t cards = gs_list_cards_present();
    if (cards.gl_pathc > 0)
        add_value(name, cards.gl_pathv[0], "Model");
    globfree(&cards);
}

static gs_text next_word(gs_text *line) {
    return gs_text_split(line, " \t");
}

static bool read_figure(gs_text *line, double unit, double *figure) {
    bool ok = gs_parse_number(next_word(line), figure) && *figure <= LARGEST_FIGURE;
    *figure /= unit;
    return ok;
}

static bool read_name(gs_text line, char *name) {
    return snprintf(name, GS_NAME_BYTES, "%.*s", (int)line.length, line.start) < GS_NAME_BYTES;
}

static bool read_rates(gs_text line, gs_profile *profile) {
    double *const figures[] = {&profile->rates.flops[0], &profile->rates.flops[1], &profile->rates.bandwidth,
                               &profile->link};
    bool ok = true;
    for (size_t i = 0; ok && i < sizeof figures / sizeof *figures; i++)
        ok = read_figure(&line, 1, figures[i]);
    return ok && line.length == 0;
}

static bool read_sample(gs_text line, gs_profile *profile) {
    gs_sample sample = {0};
    gs_text name = next_word(&line);
    while (sample.routine < GS_ROUTINE_COUNT && !gs_text_is(name, gs_routine_name(sample.routine)))
        sample.routine++;
    bool ok = profile->count < GS_MOST_SAMPLES;
    for (int i = 0; ok && i < COLUMN_COUNT; i++)
        ok = read_figure(&line, columns[i].unit, (double *)((char *)&sample + columns[i].offset));
    if (!ok || line.length > 0 || sample.repeated_bytes > sample.work.bytes_up ||
        sample.work.bytes_up + sample.work.bytes_down < 1) /* its time would be out of all proportion */
        return false;
    if (sample.routine < GS_ROUTINE_COUNT) {
        sample.work.kind = gs_kind_of(sample.routine);
        sample.work.precision = gs_precision_of(sample.routine);
        profile->sample[profile->count++] = sample;
    }
    return true;
}

static bool is_complete(const gs_profile *profile) {
    return profile->threads > 0 &&
           (!profile->gpu[0] || (profile->rates.flops[0] >= 1 && profile->rates.flops[1] >= 1 &&
                                 profile->rates.bandwidth >= 1 && profile->link >= 1));
}

static bool read_line(gs_text key, gs_text line, gs_profile *profile) {
    if (gs_text_is(key, "host") || gs_text_is(key, "gpu"))
        return read_name(line, gs_text_is(key, "host") ? profile->host : profile->gpu);
    if (gs_text_is(key, "threads"))
        return gs_parse_integer(line, 1, INT16_MAX, &profile->threads);
    if (gs_text_is(key, "rates"))
        return read_rates(line, profile);
    return gs_text_is(key, "sample") ? read_sample(line, profile) : key.length == 0;
}

const char *gs_parse_profile(const char *text, gs_profile *profile) {
    memset(profile, 0, sizeof *profile);
    gs_text rest = gs_text_of(strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text);
    gs_text line = gs_text_split(&rest, "\r\n");
    int format = 0;
    if (!gs_text_is(next_word(&line), "gpushim") || !gs_text_is(next_word(&line), "profile") ||
        !gs_parse_integer(line, 1, INT32_MAX, &format))
        return "it is not a profile";
    if (format > GS_PROFILE_FORMAT)
        return "it is from a later release";
    int samples = 0;
    int promised = 0;
    for (bool ok = true; ok && rest.length > 0;) {
        line = gs_text_split(&rest, "\r\n");
        gs_text key = next_word(&line);
        if (gs_text_is(key, "end"))
            return gs_parse_integer(line, 0, INT32_MAX, &promised) && promised == samples &&
                           rest.length == 0 && is_complete(profile)
                       ? NULL
                       : DAMAGED;
        samples += gs_text_is(key, "sample");
        ok = read_line(key, line, profile);
    }
    return DAMAGED;
}

const char *gs_read_profile_stream(const char *path, gs_profile *profile) {
    FILE *file = fopen(path, "re");
    char *text = file ? malloc(GS_MOST_PROFILE_BYTES + 1) : NULL;
    size_t length = text ? fread(text, 1, GS_MOST_PROFILE_BYTES + 1, file) : 0;
    const char *fault = !text || ferror(file)            ? strerror(errno)
                        : length > GS_MOST_PROFILE_BYTES ? "it is larger than 1 MiB"
                                                         : NULL;
    if (!fault && text) {
        text[length] = '\0';
        fault = gs_parse_profile(text, profile);
    }
    free(text);
    if (file)
        fclose(file);
    return fault;
}

/* A FIFO or a terminal might never answer, or hold the program's own input. */
const char *gs_read_profile(const char *path, gs_profile *profile) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) ? "it is not a plain file"
                                                                : gs_read_profile_stream(path, profile);
}

char *gs_format_profile(const gs_profile *profile) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    fprintf(out, "gpushim profile %d\nhost %s\nthreads %d\ngpu %.*s\nrates %.0f %.0f %.0f %.0f\n",
            GS_PROFILE_FORMAT, profile->host, profile->threads, (int)strcspn(profile->gpu, "\r\n"),
            profile->gpu, profile->rates.flops[0], profile->rates.flops[1], profile->rates.bandwidth,
            profile->link);
    for (const gs_sample *sample = profile->sample; sample < profile->sample + profile->count; sample++) {
        fprintf(out, "sample %s", gs_routine_name(sample->routine));
        for (int i = 0; i < COLUMN_COUNT; i++)
            fprintf(out, " %.0f",
                    *(const double *)((const char *)sample + columns[i].offset) * columns[i].unit);
        fputc('\n', out);
    }
    fprintf(out, "end %d\n", profile->count);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

/* A best time has no cold start in it, so it counts as two that agree. */
void gs_teach(const gs_profile *profile, bool cpu_too, const gs_machine *machine,
              gs_timing_history *history) {
    for (const gs_sample *sample = profile->sample; sample < profile->sample + profile->count; sample++) {
        gs_cell *cell = gs_cell_for(history, gs_class_of(sample->routine, &sample->work));
        for (int on_gpu = !cpu_too; on_gpu < 2; on_gpu++)
            for (int time = 0;
                 time < 2 && sample->best_seconds[on_gpu] > 0 && !(on_gpu && sample->repeated_bytes > 0);
                 time++)
                gs_learn(history, cell, machine, sample->work, on_gpu, sample->best_seconds[on_gpu]);
        cell->spent = 0;
    }
}

char *gs_profile_path(void) {
    const gs_destination chosen = {.pattern = gs_options.profile};
    if (chosen.pattern)
        return gs_text_is(gs_text_of(chosen.pattern), "off") ? NULL : gs_destination_path(&chosen);
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    char *path = NULL;
    if (cache && *cache == '/')
        return asprintf(&path, "%s/gpushim/profile", cache) < 0 ? NULL : path;
    return home && *home && asprintf(&path, "%s/.cache/gpushim/profile", home) >= 0 ? path : NULL;
}

static gs_profile *saved;

static void load(void) {
    char *path = gs_profile_path();
    saved = path && (gs_options.profile || access(path, F_OK) == 0) ? malloc(sizeof *saved) : NULL;
    const char *fault = saved ? gs_read_profile(path, saved) : NULL;
    if (saved && !fault) {
        char host[GS_NAME_BYTES];
        gs_describe_host(host);
        fault = gs_text_is(gs_text_of(host), saved->host) ? NULL : "it is for other hardware";
    }
    if (fault) {
        gs_log(GS_LOG_WARN,
               "ignoring the profile %s: %s. 'gpushim tune' makes a new one, and GPUSHIM_PROFILE=off does "
               "without",
               path, fault);
        free(saved);
        saved = NULL;
    } else if (saved) {
        gs_log(GS_LOG_INFO, "using the profile %s", path);
    }
    free(path);
}

const gs_profile *gs_saved_profile(void) {
    static gs_once once;
    gs_run_once(&once, load);
    return saved;
}
