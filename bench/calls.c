/* Times whole calls on random data from malloc, and checks the answers.
 * Usage: bench_calls SECONDS WORK:N...   Prints "WORK N MILLISECONDS" for each, after a warm-up call: the
 * median of at least three calls and as many more as fit in SECONDS. */
#include "bench/common.h"
#include "bench/square.h"

#include <string.h>

typedef struct {
    square a, b, c;
} operands;

static void multiply(operands *x) {
    square_multiply(x->a, x->b, x->c);
}

static double check_product(operands *x) {
    return product_error(x->a, x->b, x->c);
}

static void gram(operands *x) {
    const int n = x->a.n;
    dsyrk_("L", "N", &n, &n, &(double){1}, x->a.data, &n, &(double){0}, x->c.data, &n, 1, 1);
}

static double check_gram(operands *x) {
    return gram_error(x->a, x->c);
}

static void invert(operands *x) {
    square_invert(x->c);
}

static double check_inverse(operands *x) {
    return inverse_error(x->a, x->c);
}

typedef struct {
    const char *name;
    bool is_double, has_b, in_place;
    void (*run)(operands *);
    double (*check)(operands *);
} work;

static const work works[] = {
    {"dgemm", true, true, false, multiply, check_product},
    {"sgemm", false, true, false, multiply, check_product},
    {"dsyrk", true, false, false, gram, check_gram},
    {"dgetrf+dgetri", true, false, true, invert, check_inverse},
};

static double time_once(const work *w, operands *x) {
    if (w->in_place)
        memcpy(x->c.data, x->a.data, square_bytes(x->a));
    double start = now();
    w->run(x);
    return now() - start;
}

static bool measure(const work *w, int n, double budget) {
    enum { LEAST = 3, MOST = 101 };
    operands x = {square_random(n, w->is_double), square_random(w->has_b ? n : 1, w->is_double),
                  square_new(n, w->is_double)};
    time_once(w, &x);
    memset(x.c.data, 0xff, square_bytes(x.c)); /* NaN, so that the check is of a timed call's result */
    double seconds[MOST];
    int count = 0;
    for (double start = now(); count < LEAST || (count < MOST && now() - start < budget); count++)
        seconds[count] = time_once(w, &x);
    double error = w->check(&x);
    if (error < 1)
        printf("%s %d %.4f\n", w->name, n, 1e3 * median(seconds, count));
    else
        fprintf(stderr, "%s at n = %d is wrong: its error is %g times the limit\n", w->name, n, error);
    free(x.a.data);
    free(x.b.data);
    free(x.c.data);
    return error < 1;
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++) {
        char *size = argv[i];
        const char *name = strsep(&size, ":");
        const work *w = NULL;
        for (size_t j = 0; j < sizeof works / sizeof *works; j++)
            if (strcmp(works[j].name, name) == 0)
                w = &works[j];
        int n = size ? (int)strtol(size, NULL, 10) : 0;
        if (!w || n < 1) {
            fprintf(stderr,
                    "usage: bench_calls SECONDS WORK:N..., with dgemm, sgemm, dsyrk or dgetrf+dgetri\n");
            return 2;
        }
        if (!measure(w, n, strtod(argv[1], NULL)))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
