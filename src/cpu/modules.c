#include "src/cpu/modules.h"

#include "src/runtime/log.h"
#include "src/runtime/signals.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* From the C++ ABI, provided by the C library: `function` runs when the object owning `handle` is unloaded.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __cxa_atexit(void (*function)(void *), void *argument, void *handle);

/* How many modules there were when this library was initialised; 0 before that. */
static int initial_count;

static int count_module(struct dl_phdr_info *info, size_t size, void *count) {
    (void)info;
    (void)size;
    ++*(int *)count;
    return 0;
}

__attribute__((constructor)) static void count_initial_modules(void) {
    dl_iterate_phdr(count_module, &initial_count);
}

static int add_module(struct dl_phdr_info *info, size_t size, void *list) {
    (void)size;
    gs_modules *modules = list;
    if (modules->count == modules->capacity) {
        int capacity = 2 * modules->capacity + 32;
        gs_module *grown = reallocarray(modules->module, (size_t)capacity, sizeof *grown);
        if (!grown)
            return 1;
        modules->module = grown;
        modules->capacity = capacity;
    }
    gs_module module = {strdup(info->dlpi_name), info->dlpi_addr, UINTPTR_MAX, 0,
                        info->dlpi_phdr,         info->dlpi_phnum};
    if (!module.path)
        return 1;
    for (int i = 0; i < module.segment_count; i++) {
        const ElfW(Phdr) *segment = &module.segments[i];
        uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < module.start)
            module.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module.end)
            module.end = start + segment->p_memsz;
    }
    modules->module[modules->count++] = module;
    return 0;
}

gs_modules gs_modules_list(void) {
    gs_modules modules = {0};
    dl_iterate_phdr(add_module, &modules);
    return modules;
}

void gs_modules_free(gs_modules *modules) {
    for (int i = 0; i < modules->count; i++)
        free(modules->module[i].path);
    free(modules->module);
}

const gs_module *gs_module_at(const gs_modules *modules, const void *address) {
    for (int i = 0; i < modules->count; i++)
        if ((uintptr_t)address >= modules->module[i].start && (uintptr_t)address < modules->module[i].end)
            return &modules->module[i];
    return NULL;
}

gs_module gs_gap_at(const gs_modules *modules, const void *address) {
    gs_module gap = {.end = UINTPTR_MAX};
    for (const gs_module *module = modules->module; module < modules->module + modules->count; module++) {
        if (module->end <= (uintptr_t)address && module->end > gap.start)
            gap.start = module->end;
        if (module->start > (uintptr_t)address && module->start < gap.end)
            gap.end = module->start;
    }
    return gap;
}

bool gs_module_is_initial(const gs_modules *modules, const gs_module *module) {
    return initial_count == 0 || module - modules->module < initial_count;
}

/* The `index`th entry with this tag in the module's dynamic section, or NULL. */
static const ElfW(Dyn) * dynamic_entry(const gs_module *module, int tag, int index) {
    const ElfW(Dyn) *entry = NULL;
    for (int i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == PT_DYNAMIC)
            entry = (const ElfW(Dyn) *)(module->bias + module->segments[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && index-- == 0)
            return entry;
    return NULL;
}

/* The loader relocates the table's address, unless the section is read-only. */
static const char *string_table(const gs_module *module) {
    const uintptr_t strings = dynamic_entry(module, DT_STRTAB, 0)->d_un.d_ptr;
    return (const char *)(strings < module->start ? strings + module->bias : strings);
}

const char *gs_module_dependency(const gs_module *module, int index) {
    const ElfW(Dyn) *needed = dynamic_entry(module, DT_NEEDED, index);
    return needed ? string_table(module) + needed->d_un.d_val : NULL;
}

bool gs_module_mentions(const gs_module *module, const char *text) {
    const ElfW(Dyn) *size = dynamic_entry(module, DT_STRSZ, 0);
    return size && memmem(string_table(module), size->d_un.d_val, text, strlen(text));
}

static bool needs(const gs_module *user, const gs_module *library) {
    const char *name = NULL;
    for (int i = 0; (name = gs_module_dependency(user, i)); i++)
        if (strcmp(basename(name), basename(library->path)) == 0)
            return true;
    return false;
}

const gs_module *gs_module_root(const gs_modules *modules, const gs_module *module) {
    for (const gs_module *earlier = modules->module; earlier < module;) {
        bool loaded_it = needs(earlier, module);
        module = loaded_it ? earlier : module;
        earlier = loaded_it ? modules->module : earlier + 1;
    }
    return module;
}

static void *open_loaded(const gs_module *module) {
    return dlopen(module->path[0] ? module->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

/* A reference that is never given back. RTLD_NODELETE would abort a dlclose that is under way. */
void gs_module_keep(const gs_module *module) {
    open_loaded(module);
}

/* One for each entry that we have in the C library's list of exit handlers. Only an unloading takes an entry
 * out of that list, so a handle that has one must not get another. */
typedef struct watch {
    _Atomic uintptr_t handle; /* 0 once its entry has run; the watch is then used again */
    void (*_Atomic notify)(uintptr_t);
    struct watch *next;
} watch;

static watch *_Atomic watches;

static void run_watch(void *argument) {
    watch *self = argument;
    void (*notify)(uintptr_t) = self->notify;
    notify(atomic_exchange(&self->handle, 0));
}

static watch *claim_watch(uintptr_t handle) {
    for (watch *old = watches; old; old = old->next)
        if (atomic_compare_exchange_strong(&old->handle, &(uintptr_t){0}, handle))
            return old;
    watch *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->handle = handle;
    while (!atomic_compare_exchange_weak(&watches, &fresh->next, fresh)) {
    }
    return fresh;
}

static bool watch_handle(uintptr_t handle, void (*notify)(uintptr_t)) {
    for (const watch *old = watches; old; old = old->next)
        if (old->handle == handle)
            return true;
    watch *own = claim_watch(handle);
    if (!own)
        return false;
    own->notify = notify;
    __cxa_atexit(run_watch, own, (void *)handle);
    return true;
}

/* A module's handle for __cxa_atexit is its hidden __dso_handle: a word of data that points to itself. Other
 * words may too, such as an empty list; watching those as well does no harm. */
__attribute__((no_sanitize("address", "thread"))) void gs_module_watch(const gs_module *module,
                                                                       void (*notify)(uintptr_t)) {
    enum { MOST_CANDIDATES = 64 };
    int candidates = 0;
    bool has_all = true;
    for (int i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = module->bias + segment->p_vaddr;
        for (uintptr_t at = start + -start % sizeof at; at + sizeof at <= start + segment->p_filesz;
             at += sizeof at)
            if (*(const volatile uintptr_t *)at == at)
                has_all = has_all && ++candidates <= MOST_CANDIDATES && watch_handle(at, notify);
    }
    if (candidates == 0 || !has_all)
        gs_module_keep(module);
}

const struct link_map *gs_module_entry(const gs_module *module) {
    Dl_info info;
    void *entry = NULL;
    return dladdr1((const void *)module->start, &info, &entry, RTLD_DL_LINKMAP) ? entry : NULL;
}

typedef struct disowned {
    const void *routine;
    struct disowned *next;
} disowned;

static disowned *_Atomic all_disowned;

void gs_disown(const void *routine) {
    disowned *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        gs_fatal(EXIT_FAILURE, "out of memory while leaving a forwarder");
    fresh->routine = routine;
    while (!atomic_compare_exchange_weak(&all_disowned, &fresh->next, fresh)) {
    }
}

bool gs_is_disowned(const void *routine) {
    const disowned *each = all_disowned;
    while (each && each->routine != routine)
        each = each->next;
    return each != NULL;
}

void *gs_foreign_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (gs_is_disowned(symbol))
        return NULL;
    void *mark = symbol ? dlsym(library, GS_OUR_OWN_NAME) : NULL;
    Dl_info found;
    Dl_info marked;
    return mark && dladdr(symbol, &found) && dladdr(mark, &marked) && found.dli_fbase == marked.dli_fbase
               ? NULL
               : symbol;
}

void *gs_first_symbol_beside(const void *routine, const char *const *names) {
    Dl_info info;
    void *library = dladdr(routine, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = NULL;
    while (library && !symbol && *names)
        symbol = gs_foreign_symbol(library, *names++);
    if (library)
        dlclose(library);
    dlerror();
    return symbol;
}

void *gs_symbol_beside(const void *routine, const char *name) {
    return gs_first_symbol_beside(routine, (const char *const[]){name, NULL});
}

bool gs_is_lapack(const void *caller) {
    static const char *const signs[] = {"ilaenv_", "ilaenv_64_", "scipy_ilaenv_", "scipy_ilaenv_64_"};
    const sigset_t mask = gs_block_signals();
    bool is_lapack = false;
    Dl_info own;
    Dl_info found;
    for (size_t i = 0; i < sizeof signs / sizeof *signs && !is_lapack && dladdr(caller, &own); i++) {
        const void *sign = gs_symbol_beside(caller, signs[i]);
        is_lapack = sign && dladdr(sign, &found) && found.dli_fbase == own.dli_fbase;
    }
    gs_restore_signals(&mask);
    return is_lapack;
}
