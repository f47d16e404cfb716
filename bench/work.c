#include "bench/work.h"

#include "bench/routines.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    gs_family_id id;
    kind kind;
} families[] = {{GS_GEMM, GEMM},     {GS_SYMM, SYMM},   {GS_HEMM, SYMM},
                {GS_SYRK, RANK_K},   {GS_HERK, RANK_K}, {GS_SYR2K, RANK_2K},
                {GS_HER2K, RANK_2K}, {GS_TRMM, TRMM},   {GS_TRSM, TRSM}};

static bool read_options(work *w, const char *text) {
    char *const fields[] = {[GS_SORT_op] = &w->trans,
                            [GS_SORT_part] = &w->uplo,
                            [GS_SORT_side] = &w->side,
                            [GS_SORT_diagonal] = &w->diag};
    for (const gs_parameter *p = gs_signature(w->id); p->name && gs_is_option(p->sort) && *text;
         p++, text++) {
        if (gs_cblas_constant(p->sort, *text) == 0)
            return false;
        *(strcmp(p->name, "transb") == 0 ? &w->transb : fields[p->sort]) = (char)toupper(*text);
    }
    return !*text;
}

/* They come between the options and alpha. */
static bool read_sizes(work *w, const char *text) {
    long size = 0;
    for (const gs_parameter *p = gs_signature(w->id);
         p->name && p->sort != GS_SORT_scalar && p->sort != GS_SORT_real; p++) {
        if (gs_is_option(p->sort))
            continue;
        if (*text) {
            char *end = NULL;
            size = strtol(text, &end, 10);
            text = end + (*end == 'x');
        }
        if (size < 1 || size > INT_MAX)
            return false;
        *(*p->name == 'm' ? &w->m : *p->name == 'n' ? &w->n : &w->k) = (int)size;
    }
    return !*text;
}

/* An operand that is `rows` by `cols` once `op` is applied. */
static dense shape(const work *w, char op, int rows, int cols) {
    return (dense){
        .precision = w->routine[0], .rows = op == 'N' ? rows : cols, .cols = op == 'N' ? cols : rows};
}

static dense triangle(const work *w, int order) {
    dense a = shape(w, 'N', order, order);
    a.part = w->uplo;
    if (w->kind != TRMM && w->kind != TRSM)
        a.mirror = w->routine[1] == 'h' ? 'C' : 'T';
    return a;
}

static void set_shapes(work *w) {
    if (w->kind == GEMM) {
        w->a = shape(w, w->trans, w->m, w->k);
        w->b = shape(w, w->transb, w->k, w->n);
        w->c = shape(w, 'N', w->m, w->n);
    } else if (w->kind == RANK_K || w->kind == RANK_2K) {
        w->m = w->n;
        w->a = shape(w, w->trans, w->n, w->k);
        w->b = w->kind == RANK_2K ? w->a : shape(w, 'N', 0, 0);
        w->c = triangle(w, w->n);
    } else {
        w->k = w->side == 'L' ? w->m : w->n;
        w->a = triangle(w, w->k);
        w->b = w->c = shape(w, 'N', w->m, w->n);
    }
}

bool work_parse(work *w, const char *name, const char *sizes) {
    const size_t length = strcspn(name, "-");
    *w = (work){
        routine_named(name, length), .side = 'L', .uplo = 'L', .trans = 'N', .transb = 'N', .diag = 'N'};
    if (!sizes || w->id < 0)
        return false;
    w->routine = gs_routine_name(w->id);
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        if (families[i].id == gs_family_of(w->id) && read_options(w, name + length + (name[length] == '-')) &&
            read_sizes(w, sizes)) {
            w->kind = families[i].kind;
            set_shapes(w);
            return true;
        }
    }
    return false;
}

const void *work_alpha(const work *w) {
    static const float narrow[] = {1, 0};
    static const double wide[] = {1, 0};
    return strchr("sc", w->routine[0]) ? (const void *)narrow : wide;
}

void work_allocate(work *w) {
    const bool triangular = w->kind == TRMM || w->kind == TRSM;
    w->a = dense_random(w->a, triangular ? 0.3 / sqrt(w->k) : 1); /* else its inverse would overflow */
    if (triangular)
        dense_set_unit_diagonal(w->a);
    w->b = dense_random(w->b, 1);
    w->c = dense_new(w->c);
}

void work_free(work *w) {
    free(w->a.data);
    free(w->b.data);
    free(w->c.data);
}

/* A and `other`, in the order that the side gives, times the probe. */
static double complex *sided(const work *w, dense other) {
    return w->side == 'L' ? times(w->a, w->trans, times(other, 'N', probe(w->n)))
                          : times(other, 'N', times(w->a, w->trans, probe(w->n)));
}

static double complex *update(const work *w, dense left, dense right) {
    const char *ops = w->c.mirror == 'C' ? "NCN" : "NTN";
    return times(left, ops[w->trans != 'N'], times(right, ops[1 + (w->trans != 'N')], probe(w->n)));
}

/* What the result times the probe should be. For trsm, what should give B times the probe. */
static double complex *from_operands(const work *w) {
    if (w->kind == GEMM)
        return times(w->a, w->trans, times(w->b, w->transb, probe(w->n)));
    if (w->kind == RANK_K)
        return update(w, w->a, w->a);
    if (w->kind != RANK_2K)
        return sided(w, w->kind == TRSM ? w->c : w->b);
    double complex *sum = update(w, w->a, w->b);
    double complex *other = update(w, w->b, w->a);
    for (int i = 0; i < w->n; i++)
        sum[i] += other[i];
    free(other);
    return sum;
}

double work_tolerance(const work *w) {
    return product_tolerance(w->routine[0], w->k > w->n ? w->k : w->n);
}

double work_error(const work *w) {
    double complex *direct = times(w->kind == TRSM ? w->b : w->c, 'N', probe(w->n));
    return relative_distance(direct, from_operands(w), w->m) / work_tolerance(w);
}
