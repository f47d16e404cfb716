#include "src/routines/screen.h"

#include "src/device/random.h"
#include "src/host/sweep.h"
#include "src/routines/guard.h"
#include "src/runtime/signals.h"

#include <stdlib.h>

/* A task reads one tile. Taller tiles read longer runs, and take more of the caller's stack. */
enum { TILE_ROWS = 512, TILE_COLUMNS = 256 };

/* A row or column. Its hash is a sum over its elements, so tiles add to it in any order, and zeros add 0. */
typedef struct {
    _Atomic uint64_t hash, largest; /* the bits of a magnitude, in which NaN is larger than infinity */
} line;

typedef struct {
    const gs_call *call;
    gs_matrix a;
    gs_part part;         /* a triangle is without its diagonal */
    line *columns, *rows; /* the second may be NULL, or the same */
} scan;

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    value += 0.0; /* -0 becomes 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t larger_magnitude(uint64_t largest, uint64_t bits) {
    bits &= INT64_MAX;
    return bits > largest ? bits : largest;
}

static void add_to_line(line *to, uint64_t hash, uint64_t largest) {
    to->hash += hash;
    for (uint64_t seen = to->largest;
         seen < largest && !atomic_compare_exchange_weak(&to->largest, &seen, largest);) {
    }
}

static uint64_t weight_of(int64_t index) {
    return gs_random_bits(index) | 1;
}

/* A product keeps what its factors have in their low bits, and round numbers differ only in their high ones.
 */
static uint64_t key_of(uint64_t bits) {
    return __builtin_bswap64(bits);
}

/* Inlined for each precision. A Hermitian matrix is hashed by its real part, which is symmetric, and definite
 * if the matrix is. */
static inline __attribute__((always_inline)) void scan_tile_of(gs_precision precision, const scan *s,
                                                               int64_t top, int64_t left) {
    const int64_t height = gs_min(TILE_ROWS, s->a.rows - top);
    const int reals = gs_is_complex(precision) ? 2 : 1;
    const uint64_t imaginary_weight = s->part == GS_FULL ? weight_of(-2) : 0;
    uint64_t row_weight[TILE_ROWS];
    uint64_t row_hash[TILE_ROWS] = {0};
    for (int64_t i = 0; i < height; i++)
        row_weight[i] = weight_of(top + i);
    for (int64_t j = left; j < gs_min(left + TILE_COLUMNS, s->a.cols); j++) {
        const void *column = gs_matrix_at(s->a, top, j);
        const uint64_t column_weight = j < s->a.rows ? weight_of(j) : 0; /* pivots come from the square */
        const int64_t end = s->part == GS_UPPER ? gs_min(height, j - top) : height;
        uint64_t hash = 0;
        uint64_t largest = 0;
        for (int64_t i = s->part == GS_LOWER ? gs_max(0, j + 1 - top) : 0; i < end; i++) {
            uint64_t key = 0;
            for (int k = 0; k < reals; k++) {
                const uint64_t bits =
                    bits_of(gs_is_double(precision) ? ((const double *)column)[reals * i + k]
                                                    : ((const float *)column)[reals * i + k]);
                largest = larger_magnitude(largest, bits);
                key += key_of(bits) * (k == 0 ? 1 : imaginary_weight);
            }
            hash += key * row_weight[i];
            row_hash[i] += key * column_weight;
        }
        add_to_line(&s->columns[j], hash, largest);
    }
    for (int64_t i = 0; s->rows && i < height; i++)
        s->rows[top + i].hash += row_hash[i];
}

static void scan_tile(const void *context, int64_t index) {
    const scan *s = context;
    const int64_t across = gs_divide_up(s->a.cols, TILE_COLUMNS);
    const int64_t top = (index / across + index % across) % gs_divide_up(s->a.rows, TILE_ROWS) * TILE_ROWS;
    const int64_t left = index % across * TILE_COLUMNS; /* so threads follow a diagonal, and share no line */
    const gs_precision precision = gs_call_precision(s->call);
    if ((s->part == GS_UPPER && top >= left + TILE_COLUMNS) ||
        (s->part == GS_LOWER && top + TILE_ROWS <= left))
        return;
    if (precision == GS_S)
        scan_tile_of(GS_S, s, top, left);
    else if (precision == GS_D)
        scan_tile_of(GS_D, s, top, left);
    else if (precision == GS_C)
        scan_tile_of(GS_C, s, top, left);
    else
        scan_tile_of(GS_Z, s, top, left);
}

static int compare_hashes(const void *one, const void *other) {
    const uint64_t a = ((const line *)one)->hash;
    const uint64_t b = ((const line *)other)->hash;
    return (a > b) - (a < b);
}

static bool are_distinct(line *lines, int64_t count) {
    const sigset_t mask = gs_block_signals(); /* qsort allocates */
    qsort(lines, (size_t)count, sizeof *lines, compare_hashes);
    gs_restore_signals(&mask);
    for (int64_t i = 0; i < count; i++)
        if (lines[i].hash == (i > 0 ? lines[i - 1].hash : 0))
            return false;
    return true;
}

static gs_reason judge_columns(const scan *s, bool is_input) {
    const uint64_t most = bits_of(gs_largest_safe(s->call));
    const uint64_t least = bits_of(1 / gs_largest_safe(s->call));
    bool all_zero = true;
    for (const line *column = s->columns; column < s->columns + s->a.cols; column++) {
        if (column->largest > most || (is_input && column->largest > 0 && column->largest < least))
            return GS_SPECIAL_VALUES;
        all_zero = all_zero && column->largest == 0;
    }
    return is_input && all_zero ? GS_SPECIAL_VALUES : GS_OK;
}

static gs_reason judge_diagonal(const gs_call *call, gs_matrix a) {
    for (int64_t j = 0; j < a.cols; j++) {
        const char *pivot = gs_matrix_at(a, j, j);
        const double size = __builtin_fabs(gs_get_real(call, pivot, 0)) +
                            (gs_call_is_complex(call) ? __builtin_fabs(gs_get_real(call, pivot, 1)) : 0);
        if (!(size >= 1 / gs_largest_safe(call) && size <= gs_largest_safe(call)))
            return size == 0 ? GS_SINGULAR : GS_SPECIAL_VALUES;
    }
    return GS_OK;
}

size_t gs_screen_bytes(gs_matrix a) {
    return (size_t)(a.cols + gs_min(a.rows, a.cols)) * sizeof(line);
}

/* A tall matrix may repeat rows and still have full rank. */
gs_reason gs_screen(const gs_call *call, gs_matrix a, gs_part part, gs_screen_test test, void *memory) {
    const bool is_distinct = test == GS_SCREEN_DISTINCT;
    const bool is_hermitian = is_distinct && part != GS_FULL;
    scan s = {call, a, part, .columns = memset(memory, 0, gs_screen_bytes(a))};
    s.rows = is_hermitian ? s.columns : is_distinct && a.rows <= a.cols ? s.columns + a.cols : NULL;
    gs_sweep(call->threads, scan_tile, &s,
             gs_divide_up(a.rows, TILE_ROWS) * gs_divide_up(a.cols, TILE_COLUMNS));
    for (int64_t j = 0; is_hermitian && j < a.cols; j++) {
        const uint64_t bits = bits_of(gs_get_real(call, gs_matrix_at(a, j, j), 0));
        add_to_line(&s.columns[j], key_of(bits) * weight_of(j), larger_magnitude(0, bits));
    }
    const gs_reason reason = judge_columns(&s, test >= GS_SCREEN_INPUT);
    if (reason != GS_OK || !is_distinct)
        return reason == GS_OK && test == GS_SCREEN_INVERTIBLE ? judge_diagonal(call, a) : reason;
    return are_distinct(s.columns, gs_min(a.rows, a.cols)) &&
                   (is_hermitian || !s.rows || are_distinct(s.rows, a.rows))
               ? GS_OK
               : GS_SINGULAR;
}
