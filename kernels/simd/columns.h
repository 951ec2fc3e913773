/* Passes over x[rows][columns] that read a coefficient, or accumulate a sum, for each column.
 *
 * Narrow rows would leave most lanes idle. So several rows in turn are taken as one long line, and
 * the columns' values are repeated to match. The shape alone decides how many. */
#pragma once

#include "kernels/simd/vector.h"

enum { SHORTEST_LINE = 128, LINE_CAPACITY = 2 * SHORTEST_LINE };

typedef struct {
    int64_t count;   /* Values in x. */
    int64_t columns; /* Values in a row. */
    int64_t length;  /* Values in a line: whole rows, and below LINE_CAPACITY if more than one. */
} lines;

INLINE lines lines_of(int64_t rows, int64_t columns) {
    lines all = {rows * columns, columns, columns};
    while (all.length < SHORTEST_LINE && 8 * all.length < all.count) all.length *= 2;
    return all;
}

/* One value for each place in a line: `values` themselves, or copies of them in `room`. */
INLINE const real *lines_repeat(lines all, const real *values, real room[LINE_CAPACITY]) {
    if (all.length == all.columns) return values;
    for (int64_t start = 0; start < all.length; start += all.columns)
        FOR_VECTORS (at, lanes, all.columns)
            vec_store(room, start + at, lanes, vec_load(values, at, lanes));
    return room;
}

/* Whether an output is large enough for vec_stream, and its every vector is aligned. */
INLINE bool lines_can_stream(lines all, const real *out) {
    return all.count >= STREAMED_COUNT && all.length % WIDTH == 0 && count_before_aligned(out) == 0;
}

INLINE void store_or_stream(bool streamed, real *out, int64_t at, int64_t lanes, vec values) {
    if (streamed)
        vec_stream(out, at, lanes, values);
    else
        vec_store(out, at, lanes, values);
}

/* Visits x a vector at a time. The vector is at x[start + place]; its values are at [place]. */
#define FOR_LINE_VECTORS(start, place, lanes, all)                                                 \
    for (int64_t start = 0; (start) < (all).count; (start) += (all).length)                        \
        FOR_VECTORS (place, lanes, PODSIM_MIN((all).length, (all).count - (start)))

/* ---- Sums down the columns, in float64 ---- */

enum { STRIP_COLUMNS = 1024, BLOCK_LINES = 8 };

typedef enum {
    SUM_VALUES,     /* first = sum(x) */
    SUM_DEVIATIONS, /* first = sum(x - center), second = sum((x - center)^2) */
    SUM_PRODUCTS    /* first = sum(dy),         second = sum(dy * (x - center)) */
} sum_kind;

typedef struct {
    int64_t rows, columns;
    const real *x, *dy, *center;
} column_terms;

/* The sums of up to STRIP_COLUMNS neighbouring columns. */
typedef struct {
    int64_t count;
    union {
        double values[STRIP_COLUMNS];
        vec_wide vectors[STRIP_COLUMNS / WIDE_WIDTH];
    } first, second;
} column_strip;

/* Adds `height` lines, `stride` apart, to one vector's worth of sums. */
INLINE void strip_add(sum_kind kind, const column_terms *terms, int64_t at, int64_t stride,
                      int height, int64_t lanes, vec center, vec_wide *first, vec_wide *second) {
    vec_wide firsts[WIDE_PARTS], seconds[WIDE_PARTS];
    FOR_UNROLLED (part, WIDE_PARTS) {
        firsts[part] = first[part];
        seconds[part] = second[part];
    }
    for (int line = 0; line < height; line++, at += stride) {
        vec x = vec_load(terms->x, at, lanes);
        vec dy = kind == SUM_PRODUCTS ? vec_load(terms->dy, at, lanes) : x;
        /* The hardware prefetcher does not follow this access pattern, so prefetch the next block.
         */
        prefetch(terms->x, at + BLOCK_LINES * stride);
        if (kind == SUM_PRODUCTS) prefetch(terms->dy, at + BLOCK_LINES * stride);
        FOR_UNROLLED (part, WIDE_PARTS) {
            vec_wide deviation = vec_widen(x, part) - vec_widen(center, part);
            vec_wide term = kind == SUM_DEVIATIONS ? deviation : vec_widen(dy, part);
            firsts[part] += term;
            if (kind != SUM_VALUES) seconds[part] += term * deviation;
        }
    }
    FOR_UNROLLED (part, WIDE_PARTS) {
        first[part] = firsts[part];
        second[part] = seconds[part];
    }
}

/* Adds `height` lines of `width` values, starting with x[start]. */
INLINE void strip_add_block(sum_kind kind, const column_terms *terms, int64_t start, int64_t stride,
                            int height, int64_t width, const real *center, column_strip *strip) {
    FOR_VECTORS (place, lanes, width) {
        vec centers = kind == SUM_VALUES ? vec_splat(0) : vec_load(center, place, lanes);
        strip_add(kind, terms, start + place, stride, height, lanes, centers,
                  &strip->first.vectors[place / WIDE_WIDTH],
                  &strip->second.vectors[place / WIDE_WIDTH]);
    }
}

/* Fills the strip that starts at `column`, a multiple of STRIP_COLUMNS. */
INLINE void strip_sum(sum_kind kind, column_terms terms, int64_t column, column_strip *strip) {
    const lines all = lines_of(terms.rows, terms.columns);
    const int64_t width = PODSIM_MIN(all.length - column, STRIP_COLUMNS);
    real room[LINE_CAPACITY];
    const real *center = kind == SUM_VALUES ? NULL : lines_repeat(all, terms.center + column, room);
    size_t used_bytes = (size_t)podsim_round_up(width, WIDTH) * sizeof(double);
    memset(&strip->first, 0, used_bytes);
    memset(&strip->second, 0, used_bytes);

    int64_t start = 0;
    for (; start + BLOCK_LINES * all.length <= all.count; start += BLOCK_LINES * all.length)
        strip_add_block(kind, &terms, start + column, all.length, BLOCK_LINES, width, center,
                        strip);
    for (; start < all.count; start += all.length)
        strip_add_block(kind, &terms, start + column, all.length, 1,
                        PODSIM_MIN(width, all.count - start), center, strip);

    for (int64_t half = all.length / 2; half >= all.columns; half /= 2) {
        for (int64_t i = 0; i < half; i++) {
            strip->first.values[i] += strip->first.values[half + i];
            strip->second.values[i] += strip->second.values[half + i];
        }
    }
    strip->count = PODSIM_MIN(width, all.columns);
}
