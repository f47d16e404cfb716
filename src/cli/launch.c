#include "src/cli/launch.h"

#include "src/cli/cli.h"
#include "src/cli/julia.h"
#include "src/cli/library.h"

#include <stdlib.h>

/* gcc's AddressSanitizer refuses to start behind a preload, which might hide its malloc. Ours hides none of
 * its functions. Any descendant of the program may be such a build, and the user's own options come later and
 * win. */
static void excuse_preload_to_sanitizer(void) {
    const char *own = getenv("ASAN_OPTIONS");
    setenv("ASAN_OPTIONS", gs_format("verify_asan_link_order=0%s%s", own ? ":" : "", own ? own : ""), 1);
}

char **gs_prepare_launch(char **command) {
    gs_preload_library();
    excuse_preload_to_sanitizer();
    return gs_with_julia_script(command);
}
