/* The GPUSHIM_ variables. docs/options.md is their manual. */
#pragma once

#include "policy/decide.h"
#include "src/call/scalapack.h"
#include "src/runtime/parse.h"

enum {
    GS_MAX_THREADS = 256,
    GS_MAX_DEVICES = 64,
    GS_MAX_PBLAS_BLOCK = 32768, /* PBLAS multiplies it by up to twice the number of ranks, in 32 bits */
};

typedef enum { GS_LOG_OFF, GS_LOG_WARN, GS_LOG_INFO, GS_LOG_TRACE } gs_log_level;
typedef enum { GS_CACHE_AUTO, GS_CACHE_VERIFY, GS_CACHE_OFF } gs_cache_mode;
typedef enum { GS_MATH_IEEE, GS_MATH_TF32, GS_MATH_EMULATE } gs_math;
typedef enum { GS_CHECK_ON, GS_CHECK_OFF } gs_check_mode;
typedef enum { GS_STARTUP_AUTO, GS_STARTUP_WAIT, GS_STARTUP_EAGER } gs_startup;
typedef enum { GS_HOST_ROUTE_AUTO, GS_HOST_ROUTE_ON, GS_HOST_ROUTE_OFF } gs_host_route_mode;
typedef enum { GS_SCALAPACK_OFF, GS_SCALAPACK_ON, GS_SCALAPACK_ALL } gs_scalapack_mode;

typedef struct {
    int count; /* 0 means all */
    int ordinal[GS_MAX_DEVICES];
} gs_device_list;

/* Where text goes: nowhere, stderr, or the file named by `pattern`, which may hold %p and %r. */
typedef struct {
    bool wanted;
    char *pattern;
    char *folder; /* the working directory when the option was read, if `pattern` is relative */
} gs_destination;

typedef struct {
    int mode;                  /* gs_mode */
    int route[GS_NAMED_COUNT]; /* gs_mode plus one; 0 follows `mode` */
    double min_flops;          /* negative if unset */
    double min_intensity;      /* negative if unset */
    int startup;               /* gs_startup */
    char *cpu_blas;            /* paths joined by ':', or NULL */
    char *cuda_libraries;      /* folders joined by ':', or NULL */
    gs_device_list devices;
    int gpus;        /* how many of them a process uses, at most */
    int scalapack;   /* gs_scalapack_mode */
    int pblas_block; /* 0 if unset */
    gs_amount memory;
    int threads;    /* 0 means one for each usable core */
    int host_route; /* gs_host_route_mode */
    int cache;      /* gs_cache_mode */
    int math;       /* gs_math */
    int check;      /* gs_check_mode */
    char *profile;  /* a path, "off", or NULL for the usual place */
    int log;        /* gs_log_level */
    gs_destination log_file;
    gs_destination report, record, notices;
} gs_settings;

/* Changes only in the functions below. */
extern gs_settings gs_options;

/* Fills gs_options from the environment, with one warning for each variable that cannot be used. */
void gs_options_read(void);

/* Whether the environment asks for an eager start. Reads nothing else, and never warns. */
bool gs_options_ask_for_eager_start(void);

/* Sets one option, named with or without its prefix. If that cannot be done, it warns and changes nothing. */
bool gs_options_set(const char *name, const char *value);

typedef struct {
    const char *name; /* without the prefix */
    const char *preset, *accepted, *help;
} gs_option_info;

/* The options from index 0 on; past the last, the name is NULL. */
gs_option_info gs_option_at(int index);

/* As gs_options_set, without the warning. */
bool gs_option_try(int index, const char *value);

/* What the options ask for a routine or a driver. */
gs_rule gs_options_rule(gs_routine routine);
