#include "src/runtime/options.h"

#include "src/runtime/log.h"
#include "src/runtime/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define PREFIX "GPUSHIM_"
#define MODES "auto, cpu, gpu"
#define STARTUPS "auto, wait, eager"

#define ROW(id, name, ...) " " #name
static const char ROUTES[] = "a list such as dgetri=gpu,gemv=cpu, with modes " MODES " and families"
#include "src/call/routines.def"
    ;

gs_settings gs_options;

typedef struct option option;
struct option {
    const char *name;
    /* Leaves the field alone on failure. Gets empty text for an option that is unset and has no preset. */
    bool (*read)(const option *, gs_text);
    void *field;
    const char *preset;
    const char *accepted; /* for a choice, in the order of its enumeration */
    const char *help;
};

static bool read_choice(const option *self, gs_text text) {
    int choice = gs_parse_choice(text, self->accepted);
    if (choice >= 0)
        *(int *)self->field = choice;
    return choice >= 0;
}

static bool read_number(const option *self, gs_text text) {
    if (text.length == 0)
        *(double *)self->field = -1;
    return text.length == 0 || gs_parse_number(text, self->field);
}

static bool read_count(const option *self, gs_text text, int most) {
    if (text.length == 0)
        *(int *)self->field = 0;
    return text.length == 0 || gs_parse_integer(text, 1, most, self->field);
}

static bool read_threads(const option *self, gs_text text) {
    return read_count(self, text, GS_MAX_THREADS);
}

/* A K would be 1000, where 1024 is likelier meant. */
static bool read_block(const option *self, gs_text text) {
    return (text.length == 0 || !strchr("kK", text.start[text.length - 1])) &&
           read_count(self, text, GS_MAX_PBLAS_BLOCK);
}

static bool read_amount(const option *self, gs_text text) {
    return gs_parse_amount(text, self->field);
}

static bool read_string(const option *self, gs_text text) {
    *(char **)self->field = text.length > 0 ? strndup(text.start, text.length) : NULL;
    return true;
}

static bool read_destination(const option *self, gs_text text) {
    gs_destination *destination = self->field;
    if (gs_parse_choice(text, "0, 1, on, off, yes, no, true, false, none, stdout") >= 0)
        return false; /* hardly meant as the name of a file */
    *destination = (gs_destination){.wanted = text.length > 0};
    if (text.length > 0 && !gs_text_is(text, "stderr")) {
        destination->pattern = strndup(text.start, text.length);
        destination->folder = text.start[0] == '/' ? NULL : getcwd(NULL, 0);
    }
    return true;
}

static bool read_devices(const option *self, gs_text text) {
    gs_device_list list = {0};
    if (gs_text_is(text, "all"))
        text.length = 0;
    while (text.length > 0) {
        gs_text item = gs_text_split(&text, ", ");
        if (item.length > 0 && (list.count == GS_MAX_DEVICES ||
                                !gs_parse_integer(item, 0, GS_MAX_DEVICES - 1, &list.ordinal[list.count++])))
            return false;
    }
    *(gs_device_list *)self->field = list;
    return true;
}

static bool read_gpus(const option *self, gs_text text) {
    if (!gs_text_is(text, "all"))
        return read_count(self, text, GS_MOST_GPUS);
    *(int *)self->field = GS_MOST_GPUS;
    return true;
}

static bool names_family_of(gs_text name, gs_routine routine) {
    return gs_text_is(name, gs_routine_name(GS_ROUTINE(gs_family_of(routine), GS_S)) + 1) ||
           gs_text_is(name, gs_routine_name(GS_ROUTINE(gs_family_of(routine), GS_Z)) + 1);
}

/* A routine's own entry outranks its family's, in whichever order they come. */
static bool read_routes(const option *self, gs_text text) {
    int route[GS_NAMED_COUNT] = {0};
    bool named[GS_NAMED_COUNT] = {false};
    while (text.length > 0) {
        gs_text name = gs_text_split(&text, "=");
        int mode = gs_parse_choice(gs_text_split(&text, ",; \t\r\n"), MODES);
        if (text.length > 0 && strchr(",;", text.start[0]))
            gs_text_split(&text, ",;");
        bool known = false;
        for (gs_routine routine = 0; routine < GS_NAMED_COUNT; routine++) {
            bool exact = *gs_plain_name(routine) && gs_text_is(name, gs_plain_name(routine));
            bool family = !gs_is_driver(routine) && names_family_of(name, routine);
            if (exact || (family && !named[routine]))
                route[routine] = mode + 1;
            named[routine] |= exact;
            known |= exact || family;
        }
        if (!known || mode < 0)
            return false;
    }
    memcpy(self->field, route, sizeof route);
    return true;
}

/* The log's own options come first, so that they govern the warnings about the others. */
static const option table[] = {
    {"LOG", read_choice, &gs_options.log, "warn", "off, warn, info, trace", "how much is logged"},
    {"LOG_FILE", read_destination, &gs_options.log_file, "stderr", "stderr or a path", "where the log goes"},
    {"MODE", read_choice, &gs_options.mode, "auto", MODES, "where calls run"},
    {"ROUTE", read_routes, gs_options.route, NULL, ROUTES, "where one routine or family runs"},
    {"MIN_FLOPS", read_number, &gs_options.min_flops, NULL, "a number such as 1e9",
     "the least work to offload"},
    {"MIN_INTENSITY", read_number, &gs_options.min_intensity, NULL, "a number such as 12.5",
     "the fewest FLOP per byte moved to offload"},
    {"STARTUP", read_choice, &gs_options.startup, "auto", STARTUPS, "when CUDA starts"},
    {"CPU_BLAS", read_string, &gs_options.cpu_blas, NULL, "paths joined by ':'", "the CPU libraries to use"},
    {"CUDA_LIBRARIES", read_string, &gs_options.cuda_libraries, NULL, "folders joined by ':'",
     "where to look first for cuBLAS and cuSOLVER"},
    {"DEVICES", read_devices, &gs_options.devices, "all", "all, or a list such as 0,2 of numbers up to 63",
     "the GPUs to choose from"},
    {"GPUS", read_gpus, &gs_options.gpus, "1", "all, or a whole number from 1 to 16",
     "how many of them a process uses"},
    {"SCALAPACK", read_choice, &gs_options.scalapack, "off", "off, on, all",
     "whether ScaLAPACK's drivers may be gathered onto a GPU"},
    {"PBLAS_BLOCK", read_block, &gs_options.pblas_block, NULL, "a whole number from 1 to 32768, such as 2048",
     "how thick ScaLAPACK slices its products"},
    {"MEMORY", read_amount, &gs_options.memory, "80%",
     "a size with its unit such as 8G, or a share such as 50%", "the most GPU memory to hold"},
    {"THREADS", read_threads, &gs_options.threads, NULL, "a whole number from 1 to 256",
     "how many threads copy"},
    {"HOST_ROUTE", read_choice, &gs_options.host_route, "auto", "auto, on, off",
     "whether copies and norms are spread over those threads"},
    {"CACHE", read_choice, &gs_options.cache, "auto", "auto, verify, off",
     "whether GPU contents may be reused"},
    {"MATH", read_choice, &gs_options.math, "ieee", "ieee, tf32, emulate", "the GPU's arithmetic"},
    {"CHECK", read_choice, &gs_options.check, "on", "on, off",
     "whether LAPACK's results on the GPU are checked"},
    {"PROFILE", read_string, &gs_options.profile, NULL, "a path, or off",
     "the measurements that the policy starts from"},
    {"REPORT", read_destination, &gs_options.report, NULL, "stderr or a path",
     "where the report goes at exit"},
    {"RECORD", read_destination, &gs_options.record, NULL, "stderr or a path",
     "where the times of all calls go at exit"},
    {"NOTICES", read_destination, &gs_options.notices, NULL, "stderr or a path",
     "where the choices of CPU library go, for scripts"},
};
enum { OPTION_COUNT = sizeof table / sizeof *table };

gs_option_info gs_option_at(int index) {
    if (index >= OPTION_COUNT)
        return (gs_option_info){0};
    return (gs_option_info){table[index].name, table[index].preset, table[index].accepted, table[index].help};
}

static bool try_value(const option *self, gs_text text) {
    return self->read(self, text.length > 0 || !self->preset ? text : gs_text_of(self->preset));
}

bool gs_option_try(int index, const char *value) {
    return try_value(&table[index], gs_text_of(value));
}

static bool set(const option *self, const char *value) {
    gs_text text = gs_text_of(value);
    if (try_value(self, text))
        return true;
    gs_log(GS_LOG_WARN, "ignoring " PREFIX "%s=%.*s: it sets %s, and accepts %s", self->name,
           text.length < 200 ? (int)text.length : 200, text.start, self->help, self->accepted);
    return false;
}

static bool has_prefix(gs_text name) {
    return name.length >= strlen(PREFIX) && gs_text_is((gs_text){name.start, strlen(PREFIX)}, PREFIX);
}

static const option *option_named(gs_text name) {
    size_t skipped = has_prefix(name) ? strlen(PREFIX) : 0;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (gs_text_is((gs_text){name.start + skipped, name.length - skipped}, table[i].name))
            return &table[i];
    return NULL;
}

static void warn_of_unknown(gs_text name) {
    char known[OPTION_COUNT * 24];
    size_t used = 0;
    for (int i = 0; i < OPTION_COUNT; i++)
        used += (size_t)snprintf(known + used, sizeof known - used, " " PREFIX "%s", table[i].name);
    gs_log(GS_LOG_WARN, "ignoring %.*s: no such option. The options are%s", (int)name.length, name.start,
           known);
}

bool gs_options_set(const char *name, const char *value) {
    const option *self = option_named(gs_text_of(name));
    if (!self)
        warn_of_unknown(gs_text_of(name));
    return self && set(self, value);
}

static const char *variable_for(const option *self) {
    char name[32];
    snprintf(name, sizeof name, PREFIX "%s", self->name);
    return getenv(name);
}

void gs_options_read(void) {
    for (int i = 0; i < OPTION_COUNT; i++)
        set(&table[i], "");
    if (getauxval(AT_SECURE) != 0)
        return;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (variable_for(&table[i]))
            set(&table[i], variable_for(&table[i]));
    for (char **entry = environ; entry && *entry; entry++) {
        gs_text name = {*entry, strcspn(*entry, "=")};
        const option *self = has_prefix(name) ? option_named(name) : NULL;
        /* The names of variables, unlike their values, have one spelling. */
        if (has_prefix(name) && !(self && variable_for(self) == *entry + name.length + 1))
            warn_of_unknown(name);
    }
}

bool gs_options_ask_for_eager_start(void) {
    const char *value = secure_getenv(PREFIX "STARTUP");
    return value && gs_parse_choice(gs_text_of(value), STARTUPS) == GS_STARTUP_EAGER;
}

gs_rule gs_options_rule(gs_routine routine) {
    int route = gs_options.route[routine];
    if (route == 0 && gs_is_driver(routine))
        route = gs_options.route[gs_lapack_twin(routine)];
    return (gs_rule){
        .mode = (gs_mode)(route > 0 ? route - 1 : gs_options.mode),
        .fixed = gs_options.min_flops >= 0 || gs_options.min_intensity >= 0,
        .min_flops = gs_options.min_flops > 0 ? gs_options.min_flops : 0,
        .min_intensity = gs_options.min_intensity > 0 ? gs_options.min_intensity : 0,
        .wait_for_start = gs_options.startup == GS_STARTUP_WAIT,
        .may_reuse = gs_options.cache != GS_CACHE_OFF,
    };
}
