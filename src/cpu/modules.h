/* The shared objects loaded in this process. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *path; /* empty for the program itself */
    uintptr_t bias, start, end;
    const ElfW(Phdr) * segments;
    int segment_count;
} gs_module;

/* A snapshot, in the order of loading. The program comes first. */
typedef struct {
    gs_module *module;
    int count, capacity;
} gs_modules;

gs_modules gs_modules_list(void);
void gs_modules_free(gs_modules *modules);

/* The module that holds `address`, or NULL. */
const gs_module *gs_module_at(const gs_modules *modules, const void *address);

/* The `start` and `end` of the space between modules that holds `address`. */
gs_module gs_gap_at(const gs_modules *modules, const void *address);

/* Whether `module` came with the program, rather than through dlopen. */
bool gs_module_is_initial(const gs_modules *modules, const gs_module *module);

/* The name of the `index`th library that `module` was linked with, or NULL past the last. */
const char *gs_module_dependency(const gs_module *module, int index);

/* Whether `text` is part of a name that `module` exports or imports. */
bool gs_module_mentions(const gs_module *module, const char *text);

/* The module whose loading brought `module` in. The loader resolves `module`'s names in that one's scope. */
const gs_module *gs_module_root(const gs_modules *modules, const gs_module *module);

/* Keeps `module` loaded for good. */
void gs_module_keep(const gs_module *module);

/* Calls `notify` with an address in `module` when that is unloaded, and at exit. Asking again adds nothing,
 * so `notify` must always be the same. A module that cannot be watched is kept. */
void gs_module_watch(const gs_module *module, void (*notify)(uintptr_t address));

/* The loader's entry for `module`. Its `l_next` shows, without a lock, whether more has been loaded. */
const struct link_map *gs_module_entry(const gs_module *module);

/* Marks a library as gpushim: this copy or any other. */
#define GS_OUR_OWN_NAME "gpushim_version"

/* Notes that `routine` only leads back to gpushim, so that no search finds it again. */
void gs_disown(const void *routine);
bool gs_is_disowned(const void *routine);

/* dlsym, except that it never answers with a function of gpushim's, or with one that is disowned. */
void *gs_foreign_symbol(void *library, const char *name);

/* gs_foreign_symbol() in the library that holds `routine`. */
void *gs_symbol_beside(const void *routine, const char *name);

/* The first that it has of `names`, which end with NULL. */
void *gs_first_symbol_beside(const void *routine, const char *const *names);

/* Whether the code at `caller` is in a LAPACK library. */
bool gs_is_lapack(const void *caller);
