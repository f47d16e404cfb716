/* How many threads may work: control groups laid out in a folder, the environment, and the CPU library. */
#include "src/host/cgroup.h"
#include "src/host/cores.h"
#include "src/runtime/options.h"
#include "tests/support/cmocka.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 4 };

typedef struct {
    const char *path, *text;
} setting;

static void write_file(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

typedef struct {
    long limit;
    const char *list;
    setting files[MOST_FILES];
} group_case;

static void check_case(long (*limit)(const char *list, const char *mount), const group_case *one) {
    char folder[] = "/tmp/cgroupXXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    write_file("list", one->list);
    for (int file = 0; file < MOST_FILES && one->files[file].path; file++)
        write_file(one->files[file].path, one->files[file].text);
    assert_int_equal(limit("list", folder), one->limit);
    nftw(folder, remove_entry, MOST_FILES, FTW_DEPTH);
}

static void the_tightest_control_group_counts(void **state) {
    (void)state;
    static const group_case cases[] = {
        {LONG_MAX, "0::/\n", {{"cpu.max", "max 100000\n"}, {"cpuset.cpus.effective", "\n"}}},
        {2, "0::/a/b\n", {{"a/b/cpu.max", "800000 100000\n"}, {"a/cpu.max", "250000 100000\n"}}},
        {5, "0::/a\n", {{"a/cpuset.cpus.effective", "0-3,8\n"}, {"cpu.max", "600000 100000\n"}}},
        {3,
         "5:memory:/b\n4:cpuacct,cpu:/a/b\n0::/\n",
         {{"cpu/a/b/cpu.cfs_quota_us", "-1\n"},
          {"cpu/a/b/cpu.cfs_period_us", "100000\n"},
          {"cpu/a/cpu.cfs_quota_us", "150000\n"},
          {"cpu/a/cpu.cfs_period_us", "50000\n"}}},
        {4,
         "4:cpu,cpuacct:/docker/1f\n",
         {{"cpu/cpu.cfs_quota_us", "400000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}},
        {6,
         "3:cpuset:/job:1\n",
         {{"cpuset/job:1/cpuset.cpus", "0-2,8-10\n"}, {"cpuset/cpuset.cpus", "0-63\n"}}},
        {LONG_MAX, "\nrubbish\n3:cpu\n1:name=systemd:/\n", {{"cpu.max", "100000 100000\n"}}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_case(gs_cgroup_cores, &cases[i]);
}

static void memory_is_left_in_the_tightest_group_less_what_is_in_use(void **state) {
    (void)state;
    static const group_case cases[] = {
        {LONG_MAX, "0::/a\n", {{"a/memory.max", "max\n"}, {"a/memory.current", "500\n"}}},
        {700,
         "0::/a/b\n",
         {{"a/b/memory.max", "900\n"},
          {"a/memory.max", "1000\n"},
          {"a/memory.current", "500\n"},
          {"a/memory.stat", "active_file 1\ninactive_file 200\n"}}},
        {0,
         "5:memory:/b\n0::/\n",
         {{"memory/b/memory.limit_in_bytes", "400\n"}, {"memory/b/memory.usage_in_bytes", "500\n"}}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check_case(gs_cgroup_memory, &cases[i]);
}

static int library_setting;

static int library(void) {
    return library_setting;
}

static int clear_limits(void **state) {
    (void)state;
    gs_options.threads = 0;
    gs_thread_limit_reset();
    return clearenv();
}

static void the_librarys_setting_is_obeyed_and_lifted_again(void **state) {
    (void)state;
    const int all = gs_copy_threads(gs_usable_cores());
    assert_int_equal(gs_thread_limit(NULL), all);
    library_setting = 1;
    assert_int_equal(gs_thread_limit(library), 1);
    library_setting = 1000;
    assert_int_equal(gs_thread_limit(library), all);
    library_setting = -1;
    assert_int_equal(gs_thread_limit(library), all);
}

static void the_environment_limits_all_but_our_own_option(void **state) {
    (void)state;
    setenv("OMP_NUM_THREADS", "1", 1);
    library_setting = 2;
    assert_int_equal(gs_thread_limit(library), 1);
    gs_options.threads = 40;
    assert_int_equal(gs_thread_limit(library), 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_control_group_counts),
        cmocka_unit_test(memory_is_left_in_the_tightest_group_less_what_is_in_use),
        cmocka_unit_test_setup(the_librarys_setting_is_obeyed_and_lifted_again, clear_limits),
        cmocka_unit_test_setup(the_environment_limits_all_but_our_own_option, clear_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
