/* Cuts logits[rows][classes] into spans, and runs an op of the softmax family on each. */
#pragma once

#include "kernels/simd/span.h"
#include "kernels/simd/transpose.h"

enum { MOST_TRANSPOSED_CLASSES = 80 };
_Static_assert(MOST_TRANSPOSED_CLASSES % WIDTH == 0, "a tile is whole squares");

/* Fills s.out, and returns the loss of each row (anything, for an op that has none). */
typedef vec span_fn(span s, normalizer by, const podsim_loss_args *args);

INLINE double record_losses(const podsim_loss_args *args, span s, vec losses, double sum) {
    if (args->losses) vec_store(args->losses, s.first_row, s.rows, losses);
    for (int64_t row = 0; row < s.rows; row++) sum += losses[row];
    return sum;
}

/* The first pass reads x from memory. The second waits for the lines of `out`, unless it streams;
 * then it fetches x again, which a very long row has pushed out of the cache. */
INLINE void plan_memory(span *s, int64_t rows) {
    s->streamed = s->form == SPAN_LONG_ROW && rows * s->length >= STREAMED_COUNT;
    s->first_fetch = address_of(s->x, CHUNK);
    s->second_fetch = address_of(s->streamed ? s->x : s->out, CHUNK);
}

INLINE span row_span(const podsim_loss_args *args, bool dense_labels, span_form form, int64_t row) {
    const int64_t at = row * args->classes;
    span s = {form, args->classes, row, 1, .x = (const real *)args->logits + at};
    if (dense_labels) s.z = (const real *)args->labels + at;
    if (args->gradient) s.out = (real *)args->gradient + at;
    plan_memory(&s, args->rows);
    return s;
}

INLINE double over_long_rows(const podsim_loss_args *args, bool dense_labels, span_fn *op) {
    double sum = 0;
    for (int64_t row = 0; row < args->rows; row++) {
        const span s = row_span(args, dense_labels, SPAN_LONG_ROW, row);
        sum = record_losses(args, s, op(s, long_row_normalizer(s), args), sum);
    }
    return sum;
}

/* Neighbouring rows that together fit a chunk. A pass over a row must wait for the fold that ends
 * the pass before, so each pass covers the whole band, and the waits overlap. */
typedef struct {
    const podsim_loss_args *args;
    bool dense_labels;
    int64_t first_row, rows;
    real *powers;
    int64_t room; /* Of each row in `powers`. */
} band;

INLINE span band_row(band b, int64_t row) {
    span s = row_span(b.args, b.dense_labels, SPAN_ROW, b.first_row + row);
    s.powers = b.powers + row * b.room;
    return s;
}

INLINE double over_band(band b, span_fn *op, double sum) {
    real max[WIDTH], sums[WIDTH], log_sums[WIDTH];
    total totals[WIDTH];
    for (int64_t i = 0; i < b.rows; i++) max[i] = span_max(band_row(b, i), vec_splat(-INFINITY))[0];
    for (int64_t i = 0; i < b.rows; i++)
        totals[i] = span_sum_powers(band_row(b, i), vec_splat(max[i]));
    for (int64_t i = 0; i < b.rows; i++) sums[i] = (real)total_value(totals[i]);
    vec_store(log_sums, 0, WIDTH, vec_log_from_one(vec_load(sums, 0, b.rows)));
    for (int64_t i = 0; i < b.rows; i++) {
        const span s = band_row(b, i);
        const normalizer by = {vec_splat(max[i]), vec_splat(sums[i]), vec_splat(log_sums[i])};
        sum = record_losses(b.args, s, op(s, by, b.args), sum);
    }
    return sum;
}

INLINE double over_bands(const podsim_loss_args *args, bool dense_labels, span_fn *op) {
    _Alignas(vec) real powers[CHUNK];
    const int64_t room = podsim_round_up(args->classes, WIDTH);
    const int64_t most_rows = PODSIM_MIN(CHUNK / room, WIDTH);
    double sum = 0;
    for (int64_t row = 0; row < args->rows; row += most_rows) {
        const int64_t rows = PODSIM_MIN(most_rows, args->rows - row);
        sum = over_band((band){args, dense_labels, row, rows, powers, room}, op, sum);
    }
    return sum;
}

/* Transposes from[rows][columns], which is a few whole vectors, when both extents are constants.
 * Each output vector picks its lanes from the inputs, two at a time. */
INLINE void shuffle_transposed(int rows, int columns, const real *from, real *to) {
    const int vectors = rows * columns / WIDTH;
    FOR_UNROLLED (v, vectors) {
        const vec_mask place = vec_lane_numbers() + (real_int)(v * WIDTH);
        const vec_mask source = place % rows * columns + place / rows;
        vec picked = vec_splat(0);
        FOR_UNROLLED (pair, (vectors + 1) / 2) {
            const int64_t low = 2 * pair * WIDTH,
                          high = PODSIM_MIN(2 * pair + 1, vectors - 1) * WIDTH;
            vec found =
                vec_shuffle(vec_load(from, low, WIDTH), vec_load(from, high, WIDTH), source);
            picked = vec_select(source >= (real_int)low, found, picked);
        }
        vec_store(to, v * WIDTH, WIDTH, picked);
    }
}

/* Moves a tile of so few classes that a square would be mostly padding. False for any other. */
INLINE bool shuffle_narrow_tile(int64_t rows, int64_t classes, bool loading, const real *from,
                                real *to) {
    enum { MOST_CLASSES = WIDTH * 3 / 8 }; /* The cost grows as their square. */
    if (rows < WIDTH || classes > MOST_CLASSES) return false;
    FOR_UNROLLED (i, MOST_CLASSES) {
        const int few = (int)i + 1;
        if (classes == few)
            shuffle_transposed(loading ? WIDTH : few, loading ? few : WIDTH, from, to);
    }
    return true;
}

/* From x[rows][classes] to tile[classes][WIDTH]. The last row stands in for missing ones. */
static inline void tile_load(int64_t rows, int64_t classes, const real *x, real *tile) {
    if (shuffle_narrow_tile(rows, classes, true, x, tile)) return;
    FOR_VECTORS (first, width, classes) {
        vec square[WIDTH];
        if (rows == WIDTH)
            FOR_UNROLLED (i, WIDTH) square[i] = vec_load_masked(x, i * classes + first, width);
        else
            FOR_UNROLLED (i, WIDTH)
                square[i] = vec_load_masked(x, PODSIM_MIN(i, rows - 1) * classes + first, width);
        transpose_square(square);
        FOR_UNROLLED (i, WIDTH) vec_store(tile, (first + i) * WIDTH, WIDTH, square[i]);
    }
}

static inline void tile_store(int64_t rows, int64_t classes, const real *tile, real *out) {
    if (shuffle_narrow_tile(rows, classes, false, tile, out)) return;
    FOR_VECTORS (first, width, classes) {
        vec square[WIDTH];
        FOR_UNROLLED (i, WIDTH) square[i] = vec_load(tile, (first + i) * WIDTH, WIDTH);
        transpose_square(square);
        FOR_UNROLLED (i, WIDTH)
            if (i < rows) vec_store_masked(out, i * classes + first, width, square[i]);
    }
}

INLINE double over_transposed_rows(const podsim_loss_args *args, bool dense_labels, span_fn *op) {
    const int64_t classes = args->classes;
    _Alignas(vec) real x[MOST_TRANSPOSED_CLASSES * WIDTH], z[MOST_TRANSPOSED_CLASSES * WIDTH];
    _Alignas(vec) real powers[MOST_TRANSPOSED_CLASSES * WIDTH];
    double sum = 0;
    FOR_VECTORS (row, rows, args->rows) {
        const int64_t at = row * classes;
        span s = {SPAN_TRANSPOSED, classes * WIDTH, row, rows, x, z, .powers = powers};
        if (args->gradient) s.out = x;
        s.first_fetch = address_of(args->logits, at + s.length);
        s.second_fetch = address_of(args->gradient, at + s.length);
        tile_load(rows, classes, (const real *)args->logits + at, x);
        if (dense_labels) tile_load(rows, classes, (const real *)args->labels + at, z);
        sum = record_losses(args, s, op(s, transposed_normalizer(s), args), sum);
        if (args->gradient) tile_store(rows, classes, x, (real *)args->gradient + at);
    }
    return sum;
}

/* The op's output goes to args.gradient. Returns the sum of the losses. */
INLINE double over_spans(podsim_loss_args args, bool dense_labels, span_fn *op) {
    if (args.classes <= MOST_TRANSPOSED_CLASSES)
        return over_transposed_rows(&args, dense_labels, op);
    if (args.classes <= CHUNK) return over_bands(&args, dense_labels, op);
    return over_long_rows(&args, dense_labels, op);
}
