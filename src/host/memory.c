#include "src/host/memory.h"

#include "policy/model.h"
#include "src/host/cgroup.h"
#include "src/runtime/system.h"

#include <stdlib.h>
#include <string.h>

double gs_available_memory(void) {
    static const char key[] = "MemAvailable:";
    char *line = gs_read_line("/proc/meminfo", key);
    const double available = line ? 1024 * (double)strtol(line + strlen(key), NULL, 10) : 0;
    free(line);
    return gs_smaller(available, (double)gs_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
}
