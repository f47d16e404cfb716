#include "src/scalapack/gathered.h"

#include "src/host/memory.h"
#include "src/routines/routines.h"

#include <sys/mman.h>

/* p?gemr2d allocates buffers as large as what it moves, and counts in 32 bits. Those of a panel this large
 * stay in the heap and in the cache; a smaller one would pay more often for the grid that each call makes. */
enum { PANEL_BYTES = 8 << 20 };
/* The root leaves the rest of the node's free memory to the other ranks. */
static const double MOST_SHARE_OF_MEMORY = 0.5;
/* Asking how much is free takes longer than gathering a problem below this size. */
enum { NEGLIGIBLE_BYTES = 16 << 20 };
/* The GPU route uses no workspace, so any length may be claimed for it. */
static const int64_t AMPLE = INT64_MAX;

static gs_reason describe(gs_gathered *problem) {
    const gs_driver_call *driver = problem->driver;
    const gs_routine routine = gs_lapack_twin(driver->driver);
    const int64_t m = gs_rows_of(driver);
    const int64_t n = gs_integer_of(driver, N);
    const gs_part uplo = gs_triangle_of(driver);
    const char jobz = gs_option_of(driver, JOBZ);
    void *w = gs_argument_of(driver, W);
    static const gs_scalar usual_tolerance;
    const void *abstol = driver->place[ABSTOL] ? gs_argument_of(driver, ABSTOL) : &usual_tolerance;
    gs_call *call = &problem->lapack;
    *call = (gs_call){.routine = routine,
                      .family = gs_family_for(routine),
                      .width = sizeof(int32_t),
                      .caller = driver->routine,
                      .lapack.work_length = AMPLE};
#define JOB_AND_MATRIX jobz, gs_option_of(driver, RANGE), uplo, n, problem->a, n
#define RANGE_AND_RESULTS                                                               \
    gs_argument_of(driver, VL), gs_argument_of(driver, VU), gs_argument_of(driver, IL), \
        gs_argument_of(driver, IU), abstol, &problem->found, w, problem->z, n
    gs_args *args = &call->args;
    switch (gs_family_of(routine)) {
    case GS_GETRF:
        args->getrf = (gs_getrf_args){m, n, problem->a, m, problem->integers, NULL};
        break;
    case GS_GESV:
        args->gesv = (gs_gesv_args){
            n, gs_integer_of(driver, NRHS), problem->a, n, problem->integers, problem->b, n, NULL};
        break;
    case GS_POTRF:
        args->potrf = (gs_potrf_args){uplo, n, problem->a, n, NULL};
        break;
    case GS_POTRI:
        args->potri = (gs_potri_args){uplo, n, problem->a, n, NULL};
        break;
    case GS_TRTRI:
        args->trtri =
            (gs_trtri_args){uplo, gs_diagonal_from(gs_option_of(driver, DIAG)), n, problem->a, n, NULL};
        break;
    case GS_SYEV:
        args->syev = (gs_syev_args){jobz, uplo, n, problem->a, n, w, .lwork = AMPLE};
        break;
    case GS_SYEVD:
        args->syevd = (gs_syevd_args){jobz, uplo, n, problem->a, n, w, .lrwork = AMPLE, .liwork = AMPLE};
        break;
    case GS_SYEVR:
        args->syevr = (gs_syevr_args){JOB_AND_MATRIX, RANGE_AND_RESULTS, problem->integers, .lrwork = AMPLE,
                                      .liwork = AMPLE};
        break;
    case GS_SYEVX:
        args->syevx = (gs_syevx_args){JOB_AND_MATRIX, RANGE_AND_RESULTS, .lwork = AMPLE};
        break;
    default:
        args->sygvx = (gs_sygvx_args){
            gs_integer_of(driver, IBTYPE), JOB_AND_MATRIX, problem->b, n, RANGE_AND_RESULTS, .lwork = AMPLE};
    }
    return call->family->describe(call);
}

gs_reason gs_describe_gathered(gs_gathered *problem, const gs_driver_call *driver) {
    *problem = (gs_gathered){.driver = driver, .found = gs_integer_of(driver, N)};
    return describe(problem);
}

static size_t bytes_of(const gs_gathered *problem, int64_t cols) {
    return (size_t)gs_rows_of(problem->driver) * (size_t)cols * gs_call_element(&problem->lapack);
}

/* Without a range, the vectors replace A. */
static int64_t columns_for_vectors(const gs_driver_call *driver) {
    if (!driver->place[RANGE] || gs_columns_of(driver, Z) == 0)
        return 0;
    return gs_option_of(driver, RANGE) == 'I' ? gs_integer_of(driver, IU) - gs_integer_of(driver, IL) + 1
                                              : gs_columns_of(driver, Z);
}

bool gs_allocate_gathered(gs_gathered *problem, int root) {
    const gs_driver_call *driver = problem->driver;
    const bool is_root = root == gs_grid_rank(&driver->grid);
    const size_t a = is_root ? bytes_of(problem, gs_columns_of(driver, A)) : 0;
    const size_t b = is_root ? bytes_of(problem, gs_columns_of(driver, B)) : 0;
    const size_t z = is_root ? bytes_of(problem, columns_for_vectors(driver)) : 0;
    const size_t bytes = a + b + z + 2 * (size_t)gs_integer_of(driver, N) * sizeof(int32_t);
    if (bytes > NEGLIGIBLE_BYTES && (double)bytes > MOST_SHARE_OF_MEMORY * gs_available_memory())
        return false;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, bytes, MADV_HUGEPAGE); /* one core fills all of it for the first time */
    problem->root = root;
    problem->memory = problem->a = memory;
    problem->bytes = bytes;
    problem->b = memory + a;
    problem->z = driver->place[RANGE] ? memory + a + b : memory;
    problem->integers = (int32_t *)(memory + a + b + z);
    describe(problem);
    return true;
}

void gs_free_gathered(gs_gathered *problem) {
    if (problem->memory)
        munmap(problem->memory, problem->bytes);
    problem->memory = NULL;
}

typedef enum { TO_ROOT, FROM_ROOT } direction;

/* A panel is a matrix of a single block, which the root owns. Of a triangle it holds only the rows that have
 * a part of it; what lies beyond the diagonal there comes back as it went. */
static void move(const gs_gathered *problem, direction way, gs_argument matrix, void *whole, int32_t cols,
                 gs_part part) {
    const gs_grid *grid = &problem->driver->grid;
    const int32_t rows = gs_rows_of(problem->driver);
    const int64_t element = (int64_t)gs_call_element(&problem->lapack);
    const int32_t widest = (int32_t)gs_max(1, PANEL_BYTES / (rows * element));
    const bool is_root = problem->root == gs_grid_rank(grid);
    for (int32_t col = 0, width; col < cols; col += width) {
        width = (int32_t)gs_min(widest, cols - col);
        const int32_t top = part == GS_LOWER ? col : 0;
        const int32_t height = (part == GS_UPPER ? col + width : rows) - top;
        const gs_descriptor block = {1,
                                     grid->context,
                                     height,
                                     width,
                                     height,
                                     width,
                                     problem->root / grid->cols,
                                     problem->root % grid->cols,
                                     rows};
        const gs_submatrix panel = {(char *)whole + (is_root ? (top + (int64_t)col * rows) * element : 0), 1,
                                    1, &block};
        gs_submatrix spread = gs_matrix_of(problem->driver, matrix);
        spread.row += top;
        spread.col += col;
        gs_grid_redistribute(grid, gs_call_precision(&problem->lapack), height, width,
                             way == TO_ROOT ? spread : panel, way == TO_ROOT ? panel : spread);
    }
}

void gs_gather_inputs(const gs_gathered *problem) {
    const gs_driver_call *driver = problem->driver;
    move(problem, TO_ROOT, A, problem->a, gs_columns_of(driver, A), gs_triangle_of(driver));
    move(problem, TO_ROOT, B, problem->b, gs_columns_of(driver, B), gs_triangle_of(driver));
}

/* Each column of the grid holds all pivots, spread like the rows of A. They count from A's own first row. */
static void scatter_pivots(const gs_gathered *problem, int32_t *pivots) {
    const gs_driver_call *driver = problem->driver;
    const gs_grid *grid = &driver->grid;
    const gs_submatrix a = gs_matrix_of(driver, A);
    const gs_descriptor *d = a.descriptor;
    const int32_t count = (int32_t)gs_min(gs_rows_of(driver), gs_integer_of(driver, N));
    gs_grid_broadcast(grid, problem->root, problem->integers, count);
    int32_t *next = pivots + gs_local_count(a.row - 1, d->mb, grid->row, d->first_row, grid->rows);
    for (int32_t i = 0; i < count; i++)
        if (((int64_t)d->first_row + (a.row - 1 + i) / d->mb) % grid->rows == grid->row)
            *next++ = a.row - 1 + problem->integers[i];
}

static void set_integers(const gs_driver_call *driver, gs_argument argument, int64_t count, int32_t value) {
    int32_t *integers = gs_argument_of(driver, argument);
    for (int64_t i = 0; integers && i < count; i++)
        integers[i] = value;
}

/* All vectors have converged and are orthogonal, so no cluster is named. */
static void scatter_spectrum(const gs_gathered *problem) {
    const gs_driver_call *driver = problem->driver;
    const int ranks = gs_grid_ranks(&driver->grid);
    const int32_t words = (int32_t)(gs_real_size(gs_call_precision(&problem->lapack)) / sizeof(int32_t));
    gs_grid_broadcast(&driver->grid, problem->root, gs_argument_of(driver, W), problem->found * words);
    set_integers(driver, FOUND, 1, problem->found);
    set_integers(driver, IFAIL, driver->place[B] ? 1 : 0, 0);
    if (gs_columns_of(driver, Z) == 0)
        return;
    move(problem, FROM_ROOT, Z, problem->z, problem->found, GS_FULL);
    set_integers(driver, NZ, 1, problem->found);
    set_integers(driver, IFAIL, problem->found, 0);
    set_integers(driver, ICLUSTR, 2 * (int64_t)ranks, 0);
    for (int i = 0; driver->place[GAP] && i < ranks; i++)
        gs_set_real(&problem->lapack, gs_argument_of(driver, GAP), i, -1);
}

void gs_scatter_results(const gs_gathered *problem) {
    const gs_driver_call *driver = problem->driver;
    if (driver->place[W])
        scatter_spectrum(problem);
    else
        move(problem, FROM_ROOT, A, problem->a, gs_columns_of(driver, A), gs_triangle_of(driver));
    move(problem, FROM_ROOT, B, problem->b, gs_columns_of(driver, B), gs_triangle_of(driver));
    if (driver->place[IPIV])
        scatter_pivots(problem, driver->word[driver->place[IPIV] - 1]);
    set_integers(driver, INFO, 1, 0);
}
