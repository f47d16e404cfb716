/* Calls ScaLAPACK's drivers, and has every rank print digests of all that they leave it.
 * Usage: scalapack_drivers GRIDS N BLOCK OFFSET FLAW DRIVER...
 *
 * GRIDS   such as 2x2, or 2x1,1x2 for two that work at once. Ranks that are left over call from outside.
 * OFFSET  the blocks above the submatrix. Unless it is 0, one more lies to its left, and the grid's last row
 *         holds the first block.
 * FLAW    none; singular; unaligned; or, on one rank alone, short-work or short-ld.
 * DRIVER  a name with its options, such as pdsyevx:VIL or pdgetrf:tall.
 *
 * Each line on stderr is a JSON object. "copied" must be the same on all ranks of a grid, and "spread" adds
 * up over them to sums that do not depend on the layout. */
#include <complex.h>
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const void *ref;
void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridmap(int *context, int *ranks, int ld, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_exit(int keep_mpi);
int numroc_(ref n, ref block, ref place, ref first, ref places);

/* By name, so that they are bound as a program's are. */
#define PRECISIONS(F, real, hermitian) F(ps##real) F(pd##real) F(pc##hermitian) F(pz##hermitian)
#define DRIVERS(F)              \
    PRECISIONS(F, getrf, getrf) \
    PRECISIONS(F, gesv, gesv)   \
    PRECISIONS(F, potrf, potrf) \
    PRECISIONS(F, potri, potri) \
    PRECISIONS(F, trtri, trtri) \
    PRECISIONS(F, syev, heev)   \
    PRECISIONS(F, syevd, heevd) \
    PRECISIONS(F, syevr, heevr) PRECISIONS(F, syevx, heevx) PRECISIONS(F, sygvx, hegvx)
#define DECLARE(name) void name##_(ref, ...);
#define ENTRY(name) {#name, name##_},
DRIVERS(DECLARE)
static const struct {
    const char *name;
    void (*function)(ref, ...);
} drivers[] = {DRIVERS(ENTRY)};

static long messages;

#define COUNTED(name)                                                                  \
    int name(long a, long b, long c, long d, long e, long f, long g) {                 \
        messages++;                                                                    \
        return ((__typeof__(name) *)dlsym(RTLD_NEXT, "P" #name))(a, b, c, d, e, f, g); \
    }
COUNTED(MPI_Allreduce)
COUNTED(MPI_Bcast)
COUNTED(MPI_Isend)

static int rank, context = -1, rows, cols, row, col, n, block, offset;
static const char *flaw;
static bool is_double, is_complex;

static bool has_flaw(const char *name) {
    return strcmp(flaw, name) == 0 && (!strstr(name, "short") || (row == rows - 1 && col == cols - 1));
}

/* Ranks fill each grid by columns, last rank first, so a place in it is not MPI's rank. */
static void join_grid(char *grids, int ranks) {
    for (char *next = grids; *next; next += *next == ',') {
        const int height = (int)strtol(next, &next, 10);
        const int width = (int)strtol(next + 1, &next, 10);
        int members[64];
        for (int i = 0; i < height * width; i++)
            members[i] = --ranks;
        int made = 0;
        Cblacs_get(-1, 0, &made);
        Cblacs_gridmap(&made, members, height, height, width);
        context = made >= 0 ? made : context;
    }
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
}

static double real_at(ref array, long i) {
    return is_double ? ((const double *)array)[i] : ((const float *)array)[i];
}

static void set_real(void *array, long i, double value) {
    if (is_double)
        ((double *)array)[i] = value;
    else
        ((float *)array)[i] = (float)value;
}

static double noise(int i, int j) {
    const double x = 43758.5453 * sin(12.9898 * i + 78.233 * j);
    return x - floor(x) - 0.5;
}

/* Values that lie apart; or for LU, one large element in each column, off the diagonal. */
typedef enum { PERMUTED, SPREAD, CLUSTERED } kind;

static double complex element(kind sort, int i, int j) {
    if (has_flaw("singular") && (i == n / 2 || j == n / 2))
        return 0;
    if (sort == PERMUTED)
        return (i + j == n - 1) * n + noise(i, j) + I * noise(j, -i);
    if (i == j)
        return sort == SPREAD ? 1 + i : 1;
    return (noise(i + j, i * j) + I * (i < j ? 1 : -1) * noise(i * j, i + j)) / n;
}

typedef struct {
    kind sort;
    void *data;
    int first_row, first_col, descriptor[9];
    int height, width; /* of the local array */
} matrix;

static int global(int local, int place, int first, int places) {
    return (local / block * places + (place - first + places) % places) * block + local % block;
}

/* Of a local element, counted from the submatrix's first. */
static int row_of(const matrix *x, long at) {
    return global((int)(at % x->height), row, x->descriptor[6], rows) + 1 - x->first_row;
}

static int col_of(const matrix *x, long at) {
    return global((int)(at / x->height), col, 0, cols) + 1 - x->first_col;
}

static void set_element(void *array, long at, double complex value) {
    set_real(array, at * (1 + is_complex), creal(value));
    if (is_complex)
        set_real(array, 2 * at + 1, cimag(value));
}

static double complex element_at(ref array, long at) {
    return is_complex ? real_at(array, 2 * at) + I * real_at(array, 2 * at + 1) : real_at(array, at);
}

/* With room for a submatrix of order `most`. ScaLAPACK's own p?heevd fails unless that is all. */
static matrix new_matrix(kind sort, int most) {
    const int order = most + (offset > 0 ? offset + 2 : 0) * block + has_flaw("unaligned");
    const int source = offset > 0 ? rows - 1 : 0;
    matrix x = {sort, .first_row = 1 + offset * block + has_flaw("unaligned"),
                .first_col = 1 + (offset + (offset > 0)) * block};
    x.height = context < 0 ? 0 : numroc_(&order, &block, &row, &source, &rows);
    x.width = context < 0 ? 0 : numroc_(&order, &block, &col, &(int){0}, &cols);
    const int descriptor[] = {
        1, context, order, order, block, block, source, 0, x.height - has_flaw("short-ld")};
    memcpy(x.descriptor, descriptor, sizeof descriptor);
    x.data = calloc((size_t)x.height * (size_t)x.width + 1, sizeof(double complex));
    for (long at = 0; at < (long)x.height * x.width; at++)
        set_element(x.data, at, element(sort, row_of(&x, at), col_of(&x, at)));
    return x;
}

/* Of what has changed. An eigenproblem destroys its submatrices, but for the first `vectors` columns, which
 * have no definite sign; for other drivers that is -1. */
static void print_and_free(matrix *x, int vectors) {
    double sum = 0;
    for (long at = 0; at < (long)x->height * x->width; at++) {
        const int i = row_of(x, at);
        const int j = col_of(x, at);
        union {
            float s[2];
            double d[2];
        } before = {0};
        set_element(&before, 0, element(x->sort, i, j));
        const double complex value = element_at(x->data, at);
        const bool is_destroyed = vectors >= 0 && i >= 0 && i < n && j >= 0 && j < n;
        const double signs = creal(value) + 2 * cimag(value);
        if (is_destroyed ? j < vectors : value != element_at(&before, 0))
            sum += (is_destroyed ? cabs(value) : fabs(signs) + signs / 2) * (1 + noise(i, j));
    }
    fprintf(stderr, ", %.12g", sum);
    free(x->data);
}

static ref words[40];
static int word_count;

static void pass(ref word) {
    words[word_count++] = word;
}

static void pass_matrix(const matrix *x) {
    pass(x->data), pass(&x->first_row), pass(&x->first_col), pass(x->descriptor);
}

/* Options have length 1. */
static long call(void (*function)(ref, ...)) {
    for (int i = word_count; i < 40; i++)
        words[i] = (ref)1;
    const long before = messages;
    ref *x = words;
    function(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13], x[14],
             x[15], x[16], x[17], x[18], x[19], x[20], x[21], x[22], x[23], x[24], x[25], x[26], x[27], x[28],
             x[29], x[30], x[31], x[32], x[33], x[34], x[35], x[36], x[37], x[38]);
    return messages - before;
}

/* Each column of the grid has them all. */
static double digest_of_pivots(const matrix *a, const int *pivots) {
    double sum = 0;
    for (int local = 0; local < a->height; local++)
        if (row_of(a, local) >= 0 && row_of(a, local) < n && pivots[local] != 0)
            sum += (pivots[local] + 1 - a->first_row) * (1 + noise(row_of(a, local), 0)) / cols;
    return sum;
}

static void factorise(void (*function)(ref, ...), const char *family, const char *options) {
    const bool solves = strcmp(family, "gesv") == 0;
    const bool pivots = solves || strcmp(family, "getrf") == 0;
    const int m = strcmp(options, "tall") == 0 ? 2 * n : n;
    const int width = strcmp(options, "wide") == 0 ? 2 * n : solves ? block + 3 : n;
    matrix a = new_matrix(pivots ? PERMUTED : SPREAD, 2 * n);
    matrix b = new_matrix(SPREAD, 2 * n);
    int *ipiv = calloc((size_t)a.height + (size_t)block, sizeof *ipiv);
    int info = 77;
    for (const char *option = options; !pivots && *option; option++)
        pass(option);
    if (pivots)
        pass(&m);
    pass(&width);
    pass_matrix(&a);
    if (pivots)
        pass(ipiv);
    if (solves)
        pass_matrix(&b);
    pass(&info);
    const long sent = call(function);
    fprintf(stderr, "\"messages\": %ld, \"copied\": [%d], \"spread\": [%.12g", sent, info,
            digest_of_pivots(&a, ipiv));
    print_and_free(&a, -1);
    print_and_free(&b, -1);
    free(ipiv);
}

/* Asks for the workspaces, whose words begin at `first`, and then calls with them. */
static long call_with_workspaces(void (*function)(ref, ...), int first, int count) {
    int lengths[3] = {-1, -1, -1};
    union {
        int integer;
        double complex numbers[4];
    } answers[3] = {0};
    void *arrays[3] = {NULL};
    for (int i = 0; i < count; i++)
        words[first + 2 * i] = &answers[i], words[first + 2 * i + 1] = &lengths[i];
    long sent = call(function);
    for (int i = 0; i < count; i++) {
        const bool has_integers = i == 1 + is_complex;
        const int wanted = has_integers ? answers[i].integer : (int)real_at(&answers[i], 0);
        /* Some of ScaLAPACK's drivers use more than they ask for. */
        lengths[i] = i == 0 && has_flaw("short-work") ? 4 : 2 * wanted + 4 * n * n;
        words[first + 2 * i] = arrays[i] = calloc((size_t)lengths[i], sizeof(double complex));
    }
    sent += call(function);
    for (int i = 0; i < count; i++)
        free(arrays[i]);
    return sent;
}

/* The options are JOBZ, RANGE if there is one, UPLO, and for a pair its type. */
static void diagonalise(void (*function)(ref, ...), const char *family, const char *options) {
    const char method = family[4]; /* d, r, x, or none */
    const bool has_range = method == 'r' || method == 'x';
    const bool is_pair = family[2] == 'g';
    matrix a = new_matrix(SPREAD, n);
    matrix b = new_matrix(CLUSTERED, n);
    matrix z = new_matrix(CLUSTERED, n);
    double *w = calloc((size_t)n, sizeof *w);
    int *failed = calloc((size_t)n, sizeof *failed);
    const int type = is_pair ? options[3] - '0' : 0;
    const int first = 3;
    const int last = n / 3;
    const double zero = 0;
    const double bounds[] = {4.5, 0.5 + last};
    const float single_bounds[] = {(float)bounds[0], (float)bounds[1]};
    double gaps[64] = {0};
    int found = n;
    int vectors = n;
    int info = 77;
    int clusters[128] = {0};
    failed[0] = clusters[0] = 77;
    if (is_pair)
        pass(&type);
    for (int i = 0; i < 2 + has_range; i++)
        pass(options + i);
    pass(&n), pass_matrix(&a);
    if (is_pair)
        pass_matrix(&b);
    if (has_range)
        pass(is_double ? (ref)bounds : single_bounds), pass(is_double ? (ref)&bounds[1] : &single_bounds[1]),
            pass(&first), pass(&last);
    if (method == 'x')
        pass(&zero);
    if (has_range)
        pass(&found), pass(&vectors);
    pass(w);
    if (method == 'x')
        pass(&zero);
    pass_matrix(&z);
    const int first_workspace = word_count;
    const int workspaces = 1 + is_complex + (method != 0);
    word_count += 2 * workspaces;
    if (method == 'x')
        pass(failed), pass(clusters), pass(gaps);
    pass(&info);
    const long sent = call_with_workspaces(function, first_workspace, workspaces);
    const bool has_vectors = options[0] == 'V' && info == 0;
    double sum = 0;
    for (int i = 0; i < found && info == 0; i++)
        sum += real_at(w, i) * (1 + noise(i, 0));
    fprintf(stderr, "\"messages\": %ld, \"copied\": [%d, %d, %.12g", sent, info, found, sum);
    if (has_vectors)
        fprintf(stderr, ", %d, %d, %d, %g", vectors, failed[0], clusters[0], real_at(gaps, 0));
    fputs("], \"spread\": [0", stderr);
    print_and_free(&a, 0);
    print_and_free(&b, -1);
    print_and_free(&z, has_vectors ? found : 0);
    free(w), free(failed);
}

int main(int argc, char **argv) {
    int ranks = 0;
    Cblacs_pinfo(&rank, &ranks);
    join_grid(argv[1], ranks);
    n = (int)strtol(argv[2], NULL, 10);
    block = (int)strtol(argv[3], NULL, 10);
    offset = (int)strtol(argv[4], NULL, 10);
    flaw = argv[5];
    static char buffer[1 << 16]; /* a line must be one write */
    setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
    for (int arg = 6; arg < argc; arg++) {
        fprintf(stderr, "{\"rank\": %d, \"inside\": %d, \"driver\": \"%s\", ", rank, context >= 0, argv[arg]);
        char *options = argv[arg];
        const char *name = strsep(&options, ":");
        size_t which = 0;
        while (strcmp(drivers[which].name, name) != 0)
            which++;
        is_double = strchr("dz", name[1]);
        is_complex = strchr("cz", name[1]);
        word_count = 0;
        (strchr("sh", name[2]) ? diagonalise : factorise)(drivers[which].function, name + 2,
                                                          options ? options : "");
        fputs("]}\n", stderr);
    }
    Cblacs_exit(0);
    return 0;
}
