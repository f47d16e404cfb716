/* Times whole calls on random data from malloc, and checks the answers.
 * Usage: bench_calls MODE WORK:SIZES...   Prints "WORK SIZES MILLISECONDS" for each. The work is
 * dgetrf+dgetri or as in work.h. The modes:
 *   median     after a warm-up call, the median of three calls or more
 *   SECONDS    the same, with as many as fit in that time. With 0 there is just one call
 *   baseline   as median, but a long first call is the only one. For CPU libraries
 *   error      as median, for gemm. Adds the relative error, however large
 */
#include "bench/common.h"
#include "bench/routines.h"
#include "bench/square.h"
#include "bench/work.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

static void multiply(const work *w) {
    static const double zero[2];
    const dense *b = w->kind == TRMM || w->kind == TRSM ? &w->c : &w->b;
    // clang-format off
    const struct {
        const char *name;
        const void *address;
    } given[] = {{"side", &w->side}, {"uplo", &w->uplo}, {"diag", &w->diag},
                 {"trans", &w->trans}, {"transa", &w->trans}, {"transb", &w->transb},
                 {"m", &w->m}, {"n", &w->n}, {"k", &w->k}, {"alpha", work_alpha(w)}, {"beta", zero},
                 {"a", w->a.data}, {"lda", &w->a.rows}, {"b", b->data}, {"ldb", &b->rows},
                 {"c", w->c.data}, {"ldc", &w->c.rows}};
    // clang-format on
    const gs_parameter *signature = gs_signature(w->id);
    const void *arguments[GS_MOST_ARGUMENTS];
    for (int i = 0; i < GS_MOST_ARGUMENTS; i++) {
        arguments[i] = (const void *)1; /* after the last come the options' lengths */
        for (size_t j = 0; signature[i].name && j < sizeof given / sizeof *given; j++)
            if (strcmp(given[j].name, signature[i].name) == 0)
                arguments[i] = given[j].address;
    }
    gs_call_fortran(dlsym(RTLD_DEFAULT, first_name_of(w->id)->symbol), arguments);
}

static square as_square(dense a) {
    return (square){a.rows, true, a.data};
}

static void invert(const work *w) {
    square_invert(as_square(w->c));
}

static double check_inverse(const work *w) {
    return inverse_error(as_square(w->b), as_square(w->c));
}

typedef struct {
    work w;
    void (*run)(const work *);
    double (*check)(const work *);
    bool in_place; /* on a copy of `b` */
} job;

static double time_once(void *argument) {
    const job *j = argument;
    if (j->in_place)
        dense_copy(j->w.b, j->w.c);
    double start = now();
    j->run(&j->w);
    return now() - start;
}

static void spoil_result(const job *j) {
    memset(j->w.c.data, 0xff, dense_bytes(j->w.c));
}

static double time_calls(job *j, const char *mode) {
    const bool is_baseline = strcmp(mode, "baseline") == 0;
    const double budget = isalpha(*mode) ? SECONDS_OF_CALLS : strtod(mode, NULL);
    if (is_baseline)
        spoil_result(j); /* so that the first call pays for no page faults */
    const double first = time_once(j);
    if (budget == 0 || (is_baseline && first >= SECONDS_OF_A_LONG_CALL))
        return first;
    spoil_result(j); /* so that the check is of a timed call's result */
    return median_call(time_once, j, budget);
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        char *sizes = argv[i];
        const char *name = strsep(&sizes, ":");
        const bool is_inverse = strcmp(name, "dgetrf+dgetri") == 0;
        work w;
        if (!work_parse(&w, is_inverse ? "dgemm" : name, sizes) || (is_inverse && strchr(sizes, 'x'))) {
            fputs(
                "usage: bench_calls median|baseline|error|SECONDS WORK:SIZES..., such as dgemm:2000x512x512, "
                "ztrsm-RUT:4096 or dgetrf+dgetri:2144\n",
                stderr);
            return 2;
        }
        job j = {w, multiply, work_error, w.kind == TRMM || w.kind == TRSM};
        if (is_inverse) {
            j = (job){w, invert, check_inverse, true};
            j.w.a.cols = 0;
        }
        work_allocate(&j.w);
        const double milliseconds = 1e3 * time_calls(&j, argv[1]);
        const double error = j.check(&j.w);
        work_free(&j.w);
        if (strcmp(argv[1], "error") == 0)
            printf("%s %s %.4f %.2g\n", name, sizes, milliseconds, error * work_tolerance(&w));
        else if (error < 1)
            printf("%s %s %.4f\n", name, sizes, milliseconds);
        else {
            fprintf(stderr, "%s:%s is wrong: its error is %g times the limit\n", name, sizes, error);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
