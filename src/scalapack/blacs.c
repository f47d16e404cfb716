#include "src/scalapack/blacs.h"

#include "src/route/dispatch.h"

typedef const void *ref;

static void missing(void) {}

enum { GRIDINFO, MINIMUM, SEND, RECEIVE, REDISTRIBUTE };

#define SYMBOL(text) \
    { .name = #text, .fallback = (void *)missing }

/* Bindings are kept for each library, since plug-ins may bring several. */
static gs_symbol symbols[] = {SYMBOL(blacs_gridinfo_), SYMBOL(igamn2d_),  SYMBOL(igebs2d_),
                              SYMBOL(igebr2d_),        SYMBOL(psgemr2d_), SYMBOL(pdgemr2d_),
                              SYMBOL(pcgemr2d_),       SYMBOL(pzgemr2d_)};

static void *routine(const gs_grid *grid, int which) {
    return gs_binding_for(&symbols[which], grid->library)->routine;
}

bool gs_find_grid(gs_grid *grid, gs_precision precision) {
    for (int which = GRIDINFO; which <= REDISTRIBUTE; which++)
        if (routine(grid, which == REDISTRIBUTE ? which + (int)precision : which) == (void *)missing)
            return false;
    void (*gridinfo)(ref, int32_t *, int32_t *, int32_t *, int32_t *) = routine(grid, GRIDINFO);
    gridinfo(&grid->context, &grid->rows, &grid->cols, &grid->row, &grid->col);
    return true;
}

int64_t gs_local_count(int64_t n, int64_t block, int place, int first_place, int places) {
    const int64_t turn = (place - first_place + places) % places;
    const int64_t rest = n % (block * places) - turn * block;
    return n / (block * places) * block + gs_max(0, gs_min(block, rest));
}

/* BLACS compares absolute values. A leading dimension of -1 asks for no places, and a row of -1 gives the
 * result to all. */
void gs_grid_minimum(const gs_grid *grid, int32_t *values, int32_t count) {
    void (*igamn2d)(ref, ref, ref, ref, ref, void *, ref, void *, void *, ref, ref, ref, size_t, size_t) =
        routine(grid, MINIMUM);
    const int32_t one = 1;
    const int32_t none = -1;
    int32_t unused = 0;
    igamn2d(&grid->context, "A", " ", &count, &one, values, &count, &unused, &unused, &none, &none, &none, 1,
            1);
}

void gs_grid_broadcast(const gs_grid *grid, int root, void *words, int32_t count) {
    void (*send)(ref, ref, ref, ref, ref, ref, ref, size_t, size_t) = routine(grid, SEND);
    void (*receive)(ref, ref, ref, ref, ref, void *, ref, ref, ref, size_t, size_t) = routine(grid, RECEIVE);
    const int32_t one = 1;
    if (count == 0)
        return;
    if (root == gs_grid_rank(grid))
        send(&grid->context, "A", " ", &count, &one, words, &count, 1, 1);
    else
        receive(&grid->context, "A", " ", &count, &one, words, &count, &(int32_t){root / grid->cols},
                &(int32_t){root % grid->cols}, 1, 1);
}

void gs_grid_redistribute(const gs_grid *grid, gs_precision precision, int32_t m, int32_t n,
                          gs_submatrix from, gs_submatrix to) {
    void (*gemr2d)(ref, ref, ref, ref, ref, ref, void *, ref, ref, ref, ref) =
        routine(grid, REDISTRIBUTE + (int)precision);
    gemr2d(&m, &n, from.data, &from.row, &from.col, from.descriptor, to.data, &to.row, &to.col, to.descriptor,
           &grid->context);
}
