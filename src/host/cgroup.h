/* The limits that control groups, v1 or v2, put on processors and memory. */
#pragma once

/* The tightest quota or cpuset from a process's own groups up to the root, in whole processors; LONG_MAX if
 * there is none. `list` is the path of its /proc/PID/cgroup, and `mount` the folder of the groups. */
long gs_cgroup_cores(const char *list, const char *mount);

/* The same for the bytes of memory that are left. */
long gs_cgroup_memory(const char *list, const char *mount);
