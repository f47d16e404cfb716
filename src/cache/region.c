#include "src/cache/region.h"

gs_region gs_region_of(const gs_call *call, int operand) {
    const gs_operand *matrix = &call->operand[operand];
    return (gs_region){matrix->data, matrix->rows, matrix->cols, matrix->ld, (int64_t)gs_call_element(call),
                       matrix->part};
}

gs_range gs_region_span(const gs_region *region) {
    uintptr_t first = (uintptr_t)region->data;
    uintptr_t last_column = first + (uintptr_t)((region->cols - 1) * region->ld * region->element);
    uintptr_t column = (uintptr_t)(region->rows * region->element);
    return region->ld < 0 ? (gs_range){last_column, first + column} : (gs_range){first, last_column + column};
}

double gs_region_bytes(const gs_region *region) {
    double cols = region->part == GS_FULL ? (double)region->cols : ((double)region->cols + 1) / 2;
    return (double)region->rows * cols * (double)region->element;
}

bool gs_same_region(const gs_region *a, const gs_region *b) {
    return a->data == b->data && a->rows == b->rows && a->cols == b->cols && a->ld == b->ld &&
           a->element == b->element && a->part == b->part;
}

bool gs_region_holds(const gs_region *outer, const gs_region *inner, int64_t *row, int64_t *col) {
    int64_t offset = (int64_t)((uintptr_t)inner->data - (uintptr_t)outer->data);
    if (outer->element != inner->element || outer->ld != inner->ld || offset < 0 ||
        offset % outer->element != 0)
        return false;
    *row = offset / outer->element % outer->ld;
    *col = offset / outer->element / outer->ld;
    if (*row + inner->rows > outer->rows || *col + inner->cols > outer->cols)
        return false;
    /* The corner of `inner` that lies furthest towards the part that `outer` lacks. */
    if (outer->part == GS_UPPER)
        return *row + gs_region_bottom(inner, 0) - 1 <= *col;
    return outer->part == GS_FULL || *row + gs_region_top(inner, inner->cols - 1) >= *col + inner->cols - 1;
}
