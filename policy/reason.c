#include "policy/reason.h"

const char *gs_reason_name(gs_reason reason) {
#define NAME(id, name) name,
    static const char *const names[] = {GS_REASONS(NAME)};
    return names[reason];
}
