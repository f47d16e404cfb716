/* The report of a process with several GPUs, and how the command adds reports up. */
#include "src/runtime/options.h"
#include "src/runtime/report_text.h"
#include "tests/support/cmocka.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void gpus_are_listed_in_order_and_the_first_is_named(void **state) {
    (void)state;
    static gs_report sum;
    char path[] = "/tmp/reportXXXXXX";
    FILE *file = fdopen(mkstemp(path), "r");
    gs_options.report = (gs_destination){.wanted = true, .pattern = path};
    gs_report_begin();
    gs_report_add_gpu(GS_MOST_GPUS - 1, 0, "early");
    gs_report_count_gpu_call(GS_MOST_GPUS - 1);
    gs_report_add_gpu(0, 3, "late");
    gs_report_add_gpu(GS_MOST_GPUS - 1, 0, "early");
    gs_report_write();
    unlink(path);
    for (int process = 0; process < 2; process++) {
        gs_add_report(&sum, file);
        rewind(file);
    }
    fclose(file);
    assert_string_equal(sum.gpu, "late");
    char *table = gs_format_report(&sum, false);
    assert_non_null(strstr(table, "2 processes. GPUs:\n  3: late, 0 calls\n  0: early, 2 calls\nroutine"));
    free(table);
}

static void a_report_without_the_list_is_read_too(void **state) {
    (void)state;
    static gs_report sum;
    char json[] = "{\"format\": 1, \"gpu\": \"only\",\n \"routines\": {}}\n";
    FILE *file = fmemopen(json, strlen(json), "r");
    gs_add_report(&sum, file);
    fclose(file);
    char *table = gs_format_report(&sum, false);
    assert_non_null(strstr(table, ". GPU: only\n"));
    free(table);
}

static void the_table_says_how_many_drivers_would_have_gained(void **state) {
    (void)state;
    static gs_report sum;
    char json[] =
        "  \"pzheevd\": {\"cpu_calls\": 5, \"reasons\": {\"too_small\": 2, \"scalapack_off\": 3}}\n";
    FILE *file = fmemopen(json, strlen(json), "r");
    gs_add_report(&sum, file);
    fclose(file);
    char *table = gs_format_report(&sum, false);
    assert_non_null(strstr(table, "\npzheevd "));
    assert_null(strstr(table, "\nzheevd "));
    assert_non_null(strstr(table, "GPUSHIM_SCALAPACK=on, on every rank, is expected to speed up 3 of"));
    free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_are_listed_in_order_and_the_first_is_named),
        cmocka_unit_test(a_report_without_the_list_is_read_too),
        cmocka_unit_test(the_table_says_how_many_drivers_would_have_gained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
