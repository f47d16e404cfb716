#include "bench/pattern.h"

#include "bench/common.h"
#include "bench/routines.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* A pattern has a call's options, and values for its arguments by their names in routines.def. An integer or
 * a scalar is one character: see size_named(). An array is a role, a colon, and the sizes of its rows and
 * columns. A role in capitals is overwritten.
 *   g  random                 t  near the identity: well conditioned, definite, and valid as any factor
 *   p  pivots                 f  the factors that make reflectors of the array before
 *   o  zeros, or output       Z  zeros before every call
 * An array that is left out is "o:w1". Leading dimensions, strides and lengths follow from the arrays. */
typedef struct {
    const char *name, *options, *values;
} pattern;

static const char DEFAULTS[] =
    "m=m n=n k=k nrhs=k kl=k ku=k count=i incx=1 incy=1 itype=1 alpha=1 beta=0 anorm=1 info=o:11";

static const pattern patterns[] = {
    {"gemv", "N", "a=g:mn x=g:n1 y=o:m1"},
    {"gemv-T", "T", "a=g:mn x=g:m1 y=o:n1"},
    {"symv", "L", "a=g:nn x=g:n1 y=o:n1"},
    {"gbmv", "N", "a=g:bn x=g:n1 y=o:m1"},
    {"sbmv", "L", "a=g:hn x=g:n1 y=o:n1"},
    {"trmv", "LNN", "a=t:nn x=G:n1"},
    {"trsv", "LNN", "a=t:nn x=G:n1"},
    {"gemm", "NN", "a=g:mk b=g:kn c=o:mn"},
    {"gemm-TN", "TN", "a=g:km b=g:kn c=o:mn"},
    {"gemm-update", "NT", "a=g:mk b=g:nk c=G:mn beta=1"},
    {"gemmt", "LNN", "a=g:nk b=g:kn c=o:nn"},
    {"symm", "LL", "a=g:mm b=g:mn c=o:mn"},
    {"hemm", "LU", "a=t:mm b=g:mn c=o:mn"},
    {"syrk", "LN", "a=g:nk c=o:nn"},
    {"herk", "UC", "a=g:kn c=o:nn"},
    {"syr2k", "LN", "a=g:nk b=g:nk c=o:nn"},
    {"her2k", "UN", "a=g:nk b=g:nk c=o:nn"},
    {"trmm", "LUNN", "a=t:mm b=G:mn"},
    {"trsm", "LLNN", "a=t:mm b=G:mn"},
    {"trsm-R", "RLTN", "a=t:nn b=G:mn"},
    {"gemm_batch", "NN", "a=g:mk b=g:kn c=o:mn"},
    {"syrk_batch", "UT", "a=g:kn c=o:nn"},
    {"getrf_batch", "", "m=n a=G:nn ipiv=o:n1"},
    {"getri_batch", "", "a=t:nn ipiv=p:n1 ainv=o:nn"},
    {"getrf", "", "a=G:mn"},
    {"getrs", "N", "a=t:nn ipiv=p:n1 b=G:nk"},
    {"gesv", "", "a=G:nn b=G:nk"},
    {"getri", "", "a=T:nn ipiv=p:n1"},
    {"gecon", "O", "a=t:nn"},
    {"potrf", "L", "a=T:nn"},
    {"potrf-U", "U", "a=T:nn"},
    {"potrs", "L", "a=t:nn b=G:nk"},
    {"posv", "U", "a=T:nn b=G:nk"},
    {"potri", "L", "a=T:nn"},
    {"pocon", "L", "a=t:nn"},
    {"trtrs", "UNN", "a=t:nn b=G:nk"},
    {"trtri", "LN", "a=T:nn"},
    {"sytrf", "L", "a=G:nn"},
    {"sysv", "U", "a=G:nn b=G:nk"},
    {"sytrs", "L", "a=t:nn ipiv=p:n1 b=G:nk"},
    {"sytri", "L", "a=T:nn ipiv=p:n1"},
    {"trsyl", "NN", "isgn=1 a=t:mm b=t:nn c=G:mn"},
    {"geqrf", "", "a=G:mn"},
    {"geqp3", "", "a=G:mn jpvt=Z:n1"},
    {"orgqr", "", "k=n a=T:mn tau=f:n1"},
    {"ormqr", "LT", "a=t:mk tau=f:k1 c=G:mn"},
    {"gels", "N", "a=G:mn b=G:mk"},
    {"gelsy", "", "a=G:mn b=G:mk jpvt=Z:n1"},
    {"gelsd", "", "a=G:mn b=G:mk"},
    {"gesdd", "S", "a=G:mn u=o:mn vt=o:nn"},
    {"gesdd-N", "N", "a=G:mn"},
    {"gesvd", "SS", "a=G:mn u=o:mn vt=o:nn"},
    {"syev", "VL", "a=G:nn"},
    {"syevd", "VL", "a=G:nn"},
    {"syevd-N", "NL", "a=G:nn"},
    {"heevd", "VL", "a=T:nn"},
    {"syevr", "VAL", "a=G:nn z=o:nn"},
    {"sygvd", "VL", "a=G:nn b=T:nn"},
    {"sygst", "L", "a=G:nn b=t:nn"},
    {"gees", "VN", "a=G:nn vs=o:nn"},
    {"geev", "NV", "a=G:nn vr=o:nn"},
    {"geevx", "BNVN", "a=G:nn vr=o:nn"},
};

static void invoke_fortran(const shape *s) {
    gs_call_fortran(s->routine, s->argument);
}

static void invoke_cblas(const shape *s) {
    gs_call_cblas(s->routine, s->id, GS_COL_MAJOR, s->argument);
}

static int size_named(const shape *s, char letter) {
    const int band = 2 * s->k + 1;
    const int half_band = s->k + 1;
    const int workspace = 64 * s->n; /* enough for any that has no query */
    static const char letters[] = "mnkibhw1";
    const int sizes[] = {s->m, s->n, s->k, s->items, band, half_band, workspace, 1};
    return sizes[strchr(letters, letter) - letters];
}

static dense new_input(dense a, int role, dense before) {
    if (role == 'f')
        return dense_reflector_factors(before);
    a = dense_random(a, role == 't' ? 0.3 / sqrt(a.rows) : 1);
    if (role == 'z')
        memset(a.data, 0, dense_bytes(a));
    if (role == 't')
        dense_set_unit_diagonal(a);
    return a;
}

static void *add_operand(shape *s, char role, int rows, int cols) {
    const dense a = {.precision = s->precision, .rows = rows, .cols = cols * s->items};
    const operand *before = &s->operand[s->operands > 0 ? s->operands - 1 : 0];
    operand *added = &s->operand[s->operands++];
    added->live = dense_new(a);
    s->in_place |= isupper(role) != 0;
    if (role == 'o')
        memset(added->live.data, 0, dense_bytes(a));
    else if (role == 'p')
        for (int i = 0; i < a.rows * a.cols; i++)
            ((int *)added->live.data)[i] = 1 + i % rows;
    else
        for (int turn = 0; turn < 2; turn++)
            added->version[turn] = new_input(a, tolower(role), before->version[turn]);
    return added->live.data;
}

static void add_address(shape *s, const void *address) {
    s->argument[s->arguments++] = address;
}

static void add_integer(shape *s, int value) {
    s->integer[s->arguments] = value;
    add_address(s, &s->integer[s->arguments]);
}

static bool is_single(const shape *s) {
    return s->precision == 's' || s->precision == 'c';
}

/* NULL if it is not among `values`. */
static const char *value_in(const char *values, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = strstr(values, name); at; at = strstr(at + 1, name))
        if ((at == values || at[-1] == ' ') && at[length] == '=')
            return at + length + 1;
    return NULL;
}

static void add_value(shape *s, const gs_parameter *p, const char *value) {
    static const float narrow[] = {1, 0, 0};
    static const double wide[] = {1, 0, 0};
    const dense last = s->operand[s->operands > 0 ? s->operands - 1 : 0].live;
    if (p->sort == GS_SORT_integer && value)
        add_integer(s, size_named(s, *value));
    else if (p->sort == GS_SORT_integer)
        add_integer(s, strstr(p->name, "stride") ? last.rows * (last.cols / s->items) : last.rows);
    else if (!value || (p->sort == GS_SORT_output && value[1] != ':')) /* syevr's m is no size */
        add_address(s, add_operand(s, 'o', size_named(s, 'w'), 1));
    else if (value[1] == ':')
        add_address(s, add_operand(s, value[0], size_named(s, value[2]), size_named(s, value[3])));
    else
        add_address(s, is_single(s) ? (const void *)&narrow[*value == '0'] : &wide[*value == '0']);
    if (strcmp(p->name, "info") == 0)
        s->info = s->argument[s->arguments - 1];
}

/* A workspace whose length can be queried comes just before that. */
static bool is_queried(const gs_parameter *p) {
    return strstr(p->name, "work") && p[1].name && p[1].name[0] == 'l';
}

static void allocate_workspaces(shape *s) {
    const gs_parameter *signature = gs_signature(s->id);
    union {
        int whole;
        float narrow;
        double wide[2];
    } answer[GS_MOST_ARGUMENTS] = {0};
    for (int i = 0; signature[i].name; i++)
        s->argument[i] = is_queried(&signature[i]) ? &answer[i] : s->argument[i];
    s->invoke(s);
    for (int i = 0; signature[i].name; i++) {
        if (!is_queried(&signature[i]))
            continue;
        double length = signature[i].name[0] == 'i' ? answer[i].whole
                        : is_single(s)              ? answer[i].narrow
                                                    : answer[i].wide[0];
        s->integer[i + 1] = (int)(length * 1.001) + 1; /* a float may have rounded it down */
        s->argument[i] = add_operand(s, 'o', s->integer[i + 1], 1);
    }
}

static void add_arguments(shape *s, const pattern *given) {
    const char *option = given->options;
    for (const gs_parameter *p = gs_signature(s->id); p->name; p++) {
        const char *value = value_in(given->values, p->name);
        if (gs_is_option(p->sort)) {
            add_address(s, option++);
        } else if (is_queried(p)) {
            add_address(s, NULL);
            add_integer(s, -1);
            p++;
        } else {
            add_value(s, p, value ? value : value_in(DEFAULTS, p->name));
        }
    }
    while (option-- > given->options)
        add_address(s, (const void *)1); /* the option's hidden length */
    if (gs_has_parameter(s->id, "lwork"))
        allocate_workspaces(s);
}

static bool read_sizes(shape *s, const char *text) {
    int *const sizes[] = {&s->m, &s->n, &s->k, &s->items};
    long size = 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        char *end = NULL;
        size = *text ? strtol(text, &end, 10) : sizes[i] == &s->items ? 1 : size;
        text = end ? end + (*end == 'x') : text;
        if (size < 1 || size > INT_MAX)
            return false;
        *sizes[i] = (int)size;
    }
    return !*text;
}

bool shape_prepare(shape *s, const char *text) {
    char name[32];
    const size_t length = strcspn(text, ":");
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    *s = (shape){.precision = name[0], .id = routine_named(name, strcspn(name, "-"))};
    if (s->id < 0 || !text[length] || !read_sizes(s, text + length + 1))
        return false;
    s->routine = dlsym(RTLD_DEFAULT, first_name_of(s->id)->symbol);
    s->invoke = first_name_of(s->id)->is_cblas ? invoke_cblas : invoke_fortran;
    for (size_t i = 0; s->routine && i < sizeof patterns / sizeof *patterns; i++) {
        if (strcmp(patterns[i].name, name + 1) == 0) {
            add_arguments(s, &patterns[i]);
            return true;
        }
    }
    return false;
}

void shape_free(shape *s) {
    for (operand *each = s->operand; each < s->operand + s->operands; each++) {
        free(each->live.data);
        free(each->version[0].data);
        free(each->version[1].data);
    }
}

void shape_refresh(shape *s) {
    s->turn = !s->turn;
    for (const operand *each = s->operand; each < s->operand + s->operands; each++)
        if (each->version[s->turn].data)
            dense_copy(each->version[s->turn], each->live);
}

bool shape_succeeded(const shape *s) {
    for (int i = 0; s->info && i < s->items; i++)
        if (s->info[i] != 0)
            return false;
    return true;
}
