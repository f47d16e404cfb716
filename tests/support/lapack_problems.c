/* Valid operands for each family. */
#include "tests/support/lapack_operands.h"

#include "tests/support/cmocka.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static matrix unset(char precision, int64_t rows, int64_t cols, int padding) {
    matrix a = roomy(precision, rows, cols, rows + padding + (rows == 0));
    memset(a.data, 0xff, a.bytes);
    return a;
}

static void add(lapack_call *call, operand_name which, char precision, int rows, int cols) {
    lapack_replace(
        call, which,
        unset(precision, rows, cols, cols > 1 && lapack_has(call, "lda") ? 1 + random_below(3) : 0));
}

static void add_part(lapack_call *call, operand_name which, char part, const matrix *values) {
    add(call, which, call->precision, (int)values->rows, (int)values->cols);
    copy_part(part, values, &call->operand[which]);
    /* Eigenvectors replace both triangles. */
    bool filled = which == A && lapack_option(call, "jobz") == 'V' && !lapack_has(call, "z");
    call->operand[which].part = (char)(filled ? 'A' : part);
}

static char stored_part(const lapack_call *call) {
    return (char)(lapack_has(call, "uplo") ? lapack_option(call, "uplo") : 'A');
}

static bool has_unit_diagonal(const lapack_call *call) {
    return lapack_option(call, "diag") == 'U';
}

static matrix random_source(const lapack_call *call) {
    if (call->family->source == DEFINITE)
        return definite_sample(RANDOM, call->precision, call->n);
    if (lapack_has(call, "side"))
        return matrix_random(call->precision, lapack_option(call, "side") == 'L' ? call->m : call->n, call->k,
                             0);
    matrix a =
        matrix_random(call->precision, call->m, call->family->source == SCHUR_FORM ? call->m : call->n, 0);
    if (call->family->source == GENERAL || call->family->source == SYMMETRIC ||
        call->family->source == SCHUR_FORM)
        return a;
    matrix whole =
        call->family->source == HERMITIAN ? hermitian_from('L', &a) : part_of(stored_part(call), &a);
    matrix_free(&a);
    if (call->family->source == TRIANGULAR) { /* a plain random triangle has an exponential condition */
        rescale(&whole, 1 / sqrt(call->n));
        for (int i = 0; i < call->n; i++)
            matrix_set(&whole, i, i, has_unit_diagonal(call) ? 1 : 2 + matrix_get(&whole, i, i));
    }
    return whole;
}

static void swap(matrix *a, matrix *b) {
    matrix kept = *a;
    *a = *b;
    *b = kept;
}

// NOLINTNEXTLINE(misc-no-recursion): gees takes any matrix
static matrix schur_form_of(const matrix *a) {
    lapack_call call = lapack_new((lapack_case){"gees", "NN", 0, (int)a->rows, 0}, a->precision, a);
    lapack_run(CPU, &call);
    matrix form = part_of('A', &call.operand[A]);
    lapack_free(&call);
    return form;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void set_source(lapack_call *call, const matrix *given) {
    call->source = given ? part_of('A', given) : random_source(call);
    if (call->family->source != SYMMETRIC && call->family->source != SCHUR_FORM)
        return;
    matrix plain = call->source;
    call->source = call->family->source == SYMMETRIC ? symmetric_from('L', &plain) : schur_form_of(&plain);
    matrix_free(&plain);
}

// NOLINTNEXTLINE(misc-no-recursion): a factorisation needs no factors
static void factorise(lapack_call *call, const char *family) {
    const matrix *a = &call->source;
    const char part[] = {stored_part(call), 0};
    lapack_call factors =
        lapack_new((lapack_case){family, part, (int)a->rows, (int)a->cols, 0}, call->precision, a);
    lapack_run(CPU, &factors);
    assert_int_equal(factors.info, 0);
    swap(&call->operand[A], &factors.operand[A]);
    swap(&call->operand[TAU], &factors.operand[TAU]);
    swap(&call->operand[PIVOTS], &factors.operand[PIVOTS]);
    lapack_free(&factors);
}

static void keep_reflectors_only(lapack_call *call) {
    const matrix *a = &call->operand[A];
    for (int j = 0; j < a->cols; j++) {
        matrix unread = matrix_block(a, 0, j, j < call->k ? j + 1 : a->rows, 1);
        memset(unread.data, 0xff, unread.bytes);
    }
    matrix tau = matrix_block(&call->operand[TAU], 0, 0, call->k, 1);
    lapack_replace(call, TAU, part_of('A', &tau));
}

// NOLINTNEXTLINE(misc-no-recursion)
static void add_matrix(lapack_call *call) {
    if (call->family->factored_by)
        factorise(call, call->family->factored_by);
    else
        add_part(call, A, stored_part(call), &call->source);
    if (lapack_takes_reflectors(call->family))
        keep_reflectors_only(call);
    for (int i = 0; has_unit_diagonal(call) && i < call->n; i++)
        matrix_set(&call->operand[A], i, i, NAN);
}

void add_definite_b(lapack_call *call) {
    matrix b = definite_sample(RANDOM, call->precision, call->n);
    add_part(call, B, stored_part(call), &b);
    matrix_free(&b);
}

static void add_random_b(lapack_call *call, int rows, int cols, int rows_of_room) {
    matrix b = matrix_random(call->precision, rows, cols, 0);
    add(call, B, call->precision, rows_of_room, cols);
    copy_part('A', &b, &call->operand[B]);
    matrix_free(&b);
}

void add_right_hand_sides(lapack_call *call) {
    add_random_b(call, lapack_transposes(call) ? call->n : call->m, call->k, most(call->m, call->n));
}

void add_sides_and_threshold(lapack_call *call) {
    add_right_hand_sides(call);
    call->given = -1;
}

void add_free_columns(lapack_call *call) {
    lapack_replace(call, PIVOTS, zeros('s', call->n, 1));
}

void add_sides_and_free_columns(lapack_call *call) {
    add_sides_and_threshold(call);
    add_free_columns(call);
}

void add_linear_model(lapack_call *call) {
    add_right_hand_sides(call);
    add(call, V, call->precision, call->n, call->k);
    add(call, U, call->precision, call->m, call->k);
    add(call, WI, call->precision, call->m, call->k);
    for (int j = 0; j < call->n; j++)
        lapack_integers(call, PIVOTS)[j] = j + 1;
    call->given = 1e-7;
}

/* B's eigenvalues are larger than A's, so neither sign makes the equation singular. */
// NOLINTNEXTLINE(misc-no-recursion)
void add_sylvester_operands(lapack_call *call) {
    matrix general = matrix_random(call->precision, call->n, call->n, 0);
    matrix b = schur_form_of(&general);
    rescale(&b, 1 / norm(&b));
    for (int i = 0; i < call->n; i++)
        matrix_set(&b, i, i, 3 + matrix_get(&b, i, i));
    rescale(&b, norm(&call->source));
    add_part(call, U, 'A', &b);
    add_multiplicand(call);
    add(call, SCALE, real_precision(call->precision), 1, 1);
    matrix_free(&b);
    matrix_free(&general);
}

void add_multiplicand(lapack_call *call) {
    add_random_b(call, call->m, call->n, call->m);
}

void add_singular_vectors(lapack_call *call) {
    const bool has_one_job = lapack_has(call, "jobz");
    char left = lapack_option(call, has_one_job ? "jobz" : "jobu");
    char right = lapack_option(call, has_one_job ? "jobz" : "jobvt");
    if (has_one_job && left == 'O')
        *(call->m >= call->n ? &right : &left) = 'A';
    if (left == 'A' || left == 'S')
        add(call, U, call->precision, call->m, left == 'A' ? call->m : least(call->m, call->n));
    if (right == 'A' || right == 'S')
        add(call, V, call->precision, right == 'A' ? call->n : least(call->m, call->n), call->n);
}

void add_general_eigen(lapack_call *call) {
    const char real = real_precision(call->precision);
    const int expert = lapack_has(call, "scale");
    add(call, W, call->precision, call->n, 1);
    add(call, WI, real, call->n, !is_complex(call->precision));
    if (lapack_option(call, "jobvl") == 'V')
        add(call, U, call->precision, call->n, call->n);
    if (lapack_option(call, "jobvr") == 'V' || lapack_option(call, "jobvs") == 'V')
        add(call, V, call->precision, call->n, call->n);
    add(call, SCALE, real, call->n, expert);
    add(call, RCONDE, real, call->n, expert && lapack_option(call, "sense") != 'N');
    add(call, RCONDV, real, call->n, expert && lapack_option(call, "sense") != 'N');
}

void add_schur_operands(lapack_call *call) {
    add_general_eigen(call);
    lapack_replace(call, BWORK, zeros('s', call->n, 1));
    add(call, RCONDE, real_precision(call->precision), 1, 1);
    add(call, RCONDV, real_precision(call->precision), 1, 1);
}

void add_selection(lapack_call *call) {
    call->low = -0.3 * sqrt(call->n);
    call->high = 0.6 * sqrt(call->n);
    call->first = 1 + call->n / 4;
    call->last = 1 + call->n / 2;
    int count = lapack_option(call, "range") == 'I' ? call->last - call->first + 1 : call->n;
    if (lapack_option(call, "jobz") == 'V')
        add(call, V, call->precision, call->n, count);
    add(call, SUPPORT, 's', lapack_has(call, "ifail") ? call->n : 2 * count, 1);
    if (lapack_has(call, "b"))
        add_definite_b(call);
}

static void add_lists(lapack_call *call) {
    const char real = real_precision(call->precision);
    const int steps = least(call->m, call->n);
    const struct {
        operand_name name;
        char precision;
        int length;
    } vectors[] = {{TAU, call->precision, steps},
                   {W, real, steps},
                   {PIVOTS, 's', steps},
                   {FOUND, 's', 1},
                   {ILO, 's', 1},
                   {IHI, 's', 1},
                   {SCALAR, real, 1}};
    for (size_t i = 0; i < COUNT(vectors); i++)
        if (lapack_writes(call, vectors[i].name))
            add(call, vectors[i].name, vectors[i].precision, vectors[i].length, 1);
}

/* Those that no query sizes get the most that any routine documents. */
static void add_workspaces(lapack_call *call) {
    const int64_t steps = least(call->m, call->n);
    const int64_t longest = most(call->m, call->n);
    const char precisions[] = {call->precision, real_precision(call->precision), 's'};
    const int64_t ample[] = {4 * steps,
                             lapack_is(call, GS_GESDD) ? steps * (3 * steps + 2 * longest + 7) : 7 * longest,
                             8 * steps};
    for (int i = 0; i < 3; i++)
        lapack_replace(call, (operand_name)(WORK + i), zeros(precisions[i], ample[i], 1));
    if (!lapack_has_length(call, 0))
        return;
    call->length[0] = call->length[1] = call->length[2] = -1;
    lapack_run(CPU, call);
    assert_int_equal(call->info, 0);
    const bool answers_for_all = lapack_has(call, "liwork") || lapack_is(call, GS_GELSD);
    for (int i = 0; i < (answers_for_all ? 3 : 1); i++) {
        call->queried[i] = WORK + i == IWORK ? *lapack_integers(call, IWORK)
                                             : creal(matrix_get(&call->operand[WORK + i], 0, 0));
        /* Single precision can round a long length down. */
        call->length[i] = (int)(call->queried[i] * (1 + 0x1p-23));
        if (lapack_has(call, "range") &&
            call->length[i] == 1) /* for n = 1, some ask less than they document */
            call->length[i] = 26;
        if (call->length[i] > 0)
            lapack_replace(call, (operand_name)(WORK + i), zeros(precisions[i], call->length[i], 1));
    }
}

static double infinity_norm(const matrix *a) {
    matrix unit = identity(a->precision, a->rows);
    matrix transposed = times("TN", a, &unit);
    double size = norm(&transposed);
    matrix_free(&transposed);
    matrix_free(&unit);
    return size;
}

void set_norm(lapack_call *call) {
    call->given = lapack_option(call, "norm") == 'I' ? infinity_norm(&call->source) : norm(&call->source);
}

static const lapack_family *family_named(const char *name) {
    const lapack_family *f = lapack_families;
    while (f->ratio && strcmp(family_name(f->id), name) != 0)
        f++;
    if (!f->ratio)
        fail_msg("lapack_families.c has no entry for %s", name);
    return f;
}

// NOLINTNEXTLINE(misc-no-recursion)
lapack_call lapack_new(lapack_case wanted, char precision, const matrix *source) {
    precision = nearest_precision(family_named(wanted.family)->id, precision);
    lapack_call call = {.family = family_named(wanted.family),
                        .precision = precision,
                        .m = wanted.m ? wanted.m : wanted.n,
                        .n = wanted.n,
                        .k = wanted.k,
                        .itype = 1};
    if (lapack_has(&call, "itype") && isdigit(*wanted.options))
        call.itype = *wanted.options++ - '0';
    snprintf(call.option, sizeof call.option, "%s", wanted.options);
    char *adjoint = strpbrk(call.option, "Cc");
    if (adjoint && !is_complex(precision) && call.family->real_refuses_c)
        *adjoint = *adjoint == 'C' ? 'T' : 't';
    for (int i = 0; i < OPERAND_COUNT; i++)
        call.operand[i] = zeros(precision, 0, 0);
    set_source(&call, source);
    add_matrix(&call);
    add_lists(&call);
    if (call.family->complete)
        call.family->complete(&call);
    add_workspaces(&call);
    return call;
}
