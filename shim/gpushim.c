#include "shim/include/gpushim.h"

__attribute__((visibility("default"))) const char *gpushim_version(void) {
    return GS_VERSION;
}
