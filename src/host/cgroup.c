#include "src/host/cgroup.h"

#include "src/call/call.h"
#include "src/runtime/system.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first line that starts with `prefix`, to be freed; or NULL. */
static char *read_setting(const char *folder, const char *file, const char *prefix) {
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, file) < 0)
        return NULL;
    char *line = gs_read_line(path, prefix);
    free(path);
    return line;
}

/* Word `index` of a file as a number; 0 if it is missing or, like "max", no number. */
static long read_number(const char *folder, const char *file, int index) {
    char *line = read_setting(folder, file, "");
    char *rest = line;
    long number = 0;
    for (int i = 0; rest && i <= index; i++)
        number = strtol(rest, &rest, 10);
    free(line);
    return number;
}

static long cores_in_quota(long quota, long period) {
    return quota > 0 && period > 0 ? quota / period : LONG_MAX;
}

/* The file holds a list such as "0-3,8". */
static long cores_in_cpuset(const char *folder, const char *file) {
    char *line = read_setting(folder, file, "");
    long cores = 0;
    for (char *rest = line; rest && *rest >= '0' && *rest <= '9'; rest += *rest == ',') {
        const long first = strtol(rest, &rest, 10);
        cores += 1 + (*rest == '-' ? strtol(rest + 1, &rest, 10) - first : 0);
    }
    free(line);
    return cores > 0 ? cores : LONG_MAX;
}

static long limit_v2(const char *folder) {
    return gs_min(cores_in_quota(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1)),
                  cores_in_cpuset(folder, "cpuset.cpus.effective"));
}

static long quota_v1(const char *folder) {
    return cores_in_quota(read_number(folder, "cpu.cfs_quota_us", 0),
                          read_number(folder, "cpu.cfs_period_us", 0));
}

static long cpuset_v1(const char *folder) {
    return cores_in_cpuset(folder, "cpuset.cpus");
}

/* Files that have been read count as used, but give way. `idle_key` names those in memory.stat. */
static long room(const char *folder, const char *limit_file, const char *usage_file, const char *idle_key) {
    const long limit = read_number(folder, limit_file, 0);
    char *line = limit > 0 ? read_setting(folder, "memory.stat", idle_key) : NULL;
    const long idle = line ? strtol(line + strlen(idle_key), NULL, 10) : 0;
    free(line);
    return limit > 0 ? gs_max(0, limit - gs_max(0, read_number(folder, usage_file, 0) - idle)) : LONG_MAX;
}

static long room_v2(const char *folder) {
    return room(folder, "memory.max", "memory.current", "inactive_file ");
}

static long room_v1(const char *folder) {
    return room(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file ");
}

/* A container may see its own group mounted as the root, under none of the folders that `group` names. */
static long tightest(const char *mount, const char *controller, const char *group,
                     long (*limit)(const char *folder)) {
    char *folder = NULL;
    if (asprintf(&folder, "%s/%s%s", mount, controller, group) < 0)
        return LONG_MAX;
    char *below_root = folder + strlen(folder) - strlen(group);
    long least = limit(folder);
    for (char *slash; (slash = strrchr(below_root, '/'));) {
        *slash = '\0';
        least = gs_min(least, limit(folder));
    }
    free(folder);
    return least;
}

typedef struct {
    const char *controller; /* empty for v2 */
    long (*limit)(const char *folder);
} limiter;

/* A line is "ID:CONTROLLER,CONTROLLER:GROUP". That of v2 names no controller. */
static long limit_of_line(char *line, const char *mount, const limiter *limiters) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");
    long least = LONG_MAX;
    for (const char *controller; group && (controller = strsep(&controllers, ","));)
        for (const limiter *one = limiters; one->controller; one++)
            if (strcmp(controller, one->controller) == 0)
                least = gs_min(least, tightest(mount, controller, group, one->limit));
    return least;
}

static long limit_of_groups(const char *list, const char *mount, const limiter *limiters) {
    FILE *file = fopen(list, "re");
    if (!file)
        return LONG_MAX;
    long least = LONG_MAX;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        least = gs_min(least, limit_of_line(line, mount, limiters));
    free(line);
    fclose(file);
    return least;
}

long gs_cgroup_cores(const char *list, const char *mount) {
    static const limiter limiters[] = {{"", limit_v2}, {"cpu", quota_v1}, {"cpuset", cpuset_v1}, {0}};
    return limit_of_groups(list, mount, limiters);
}

long gs_cgroup_memory(const char *list, const char *mount) {
    static const limiter limiters[] = {{"", room_v2}, {"memory", room_v1}, {0}};
    return limit_of_groups(list, mount, limiters);
}
