/* The exported names of ScaLAPACK's drivers, and of its product.
 *
 * They have a symbol version that is not the default, which shim/versions.map defines as the first. The
 * loader binds a program's plain pdsyevd_ to such a name, while the linker and dlsym do not see it. So
 * -lgpushim never takes the place of a static ScaLAPACK. */
#include "src/cpu/search.h"
#include "src/route/dispatch.h"
#include "src/runtime/log.h"
#include "src/scalapack/dispatch.h"
#include "src/scalapack/slices.h"

#include <stdarg.h>

static void missing(void) {}

static void *routine_for(gs_symbol *symbol, const void *caller) {
    void *routine = gs_binding_for(symbol, caller)->routine;
    if (routine == (void *)missing)
        gs_fatal(GS_NO_SUCH_ROUTINE_STATUS, "none of the program's libraries has %s", symbol->name);
    return routine;
}

static void enter_driver(gs_routine driver, void *routine, void *first, va_list rest) {
    gs_driver_call call = {.driver = driver, .routine = routine, .word = {first}};
    const int words = gs_place_arguments(&call);
    for (int i = 1; i < words; i++)
        call.word[i] = va_arg(rest, void *);
    gs_run_driver(&call);
}

static void enter_product(gs_precision precision, void *routine, void *first, va_list rest) {
    void *word[GS_PRODUCT_WORDS] = {first};
    for (int i = 1; i < GS_PRODUCT_WORDS; i++)
        word[i] = va_arg(rest, void *);
    gs_run_product(precision, routine, word);
}

/* On x86-64 and AArch64, words are passed to a variadic function as to any other. */
#define ENTRY(exported, enter, which)                                                 \
    __attribute__((visibility("default"))) void gs_##exported(void *first, ...) {     \
        static gs_symbol symbol = {.name = #exported, .fallback = (void *)missing};   \
        va_list rest;                                                                 \
        va_start(rest, first);                                                        \
        enter(which, routine_for(&symbol, __builtin_return_address(0)), first, rest); \
        va_end(rest);                                                                 \
    }                                                                                 \
    __asm__(".symver gs_" #exported ", " #exported "@GPUSHIM_SCALAPACK");

ENTRY(psgemm_, enter_product, GS_S)
ENTRY(pdgemm_, enter_product, GS_D)
ENTRY(pcgemm_, enter_product, GS_C)
ENTRY(pzgemm_, enter_product, GS_Z)

#define DRIVER(id, name, complex_name, ...)                       \
    ENTRY(ps##name##_, enter_driver, GS_DRIVER(id, GS_S))         \
    ENTRY(pd##name##_, enter_driver, GS_DRIVER(id, GS_D))         \
    ENTRY(pc##complex_name##_, enter_driver, GS_DRIVER(id, GS_C)) \
    ENTRY(pz##complex_name##_, enter_driver, GS_DRIVER(id, GS_Z))
#include "src/call/scalapack.def"
