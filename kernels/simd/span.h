/* What the softmax family shares: reductions along each row of logits[rows][classes].
 *
 * A span is a run of vectors. It is one row or, when rows are short, WIDTH rows transposed so that
 * each has a lane. Either way a row's figure, such as its maximum, is a vec that lines up with the
 * row's values, so an op is written once for both. */
#pragma once

#include <float.h>

#include "kernels/simd/elementary.h"
#include "kernels/simd/total.h"

/* A span longer than this is read a chunk at a time, which stays in the first-level cache. */
enum { CHUNK = 4096 };

typedef enum { SPAN_TRANSPOSED, SPAN_ROW, SPAN_LONG_ROW } span_form;

typedef struct {
    span_form form;
    int64_t length;          /* Of each array. */
    int64_t first_row, rows; /* Of the whole problem. */
    const real *x, *z;       /* Logits; dense labels, if any. */
    real *out;               /* May be x. NULL if only the losses are wanted. */
    real *powers;            /* Room for the span in whole vectors, unless it is a long row. */
    /* To overlap memory traffic with arithmetic, each of the two passes prefetches as many values
     * as it reads, starting here. */
    const real *first_fetch, *second_fetch;
    bool streamed; /* `out` is part of an array too large for the caches. Long rows only. */
} span;

/* Where the arrays hold a class of the span's row `row`. */
INLINE int64_t span_index(span s, int64_t row, int64_t class_number) {
    return s.form == SPAN_TRANSPOSED ? class_number * WIDTH + row : class_number;
}

/* A value for each row, lined up with the arrays. */
INLINE vec span_figure(span s, const real *values) {
    return s.form == SPAN_TRANSPOSED ? vec_load(values, 0, s.rows) : vec_splat(*values);
}

INLINE void span_add(span s, total *sum, int64_t at, int64_t lanes, vec terms) {
    if (s.form == SPAN_TRANSPOSED)
        sum->parts[0] += terms;
    else
        total_add(sum, at, vec_pad(terms, lanes));
}

INLINE vec span_total(span s, total sum) {
    return s.form == SPAN_TRANSPOSED ? sum.parts[0] : vec_splat((real)total_value(sum));
}

/* The larger of `least` and the maximum. A NaN is ignored, since it makes the sum NaN anyway. */
INLINE vec span_max(span s, vec least) {
    enum { CHAINS = 4, STEP = CHAINS * WIDTH };
    vec best[CHAINS] = {least, least, least, least};
    int64_t done = 0;
    for (; done + STEP <= s.length; done += STEP)
        FOR_UNROLLED (i, CHAINS) best[i] = vec_max(vec_load(s.x, done + i * WIDTH, WIDTH), best[i]);
    for (; done + WIDTH <= s.length; done += WIDTH)
        best[0] = vec_max(vec_load(s.x, done, WIDTH), best[0]);
    /* A row is longer than a vector, so its last one may overlap what came before. */
    if (s.form != SPAN_TRANSPOSED)
        best[1] = vec_max(vec_load(s.x, s.length - WIDTH, WIDTH), best[1]);
    vec all = vec_max(vec_max(best[0], best[1]), vec_max(best[2], best[3]));
    /* Adding zero makes a maximum of -0 into +0, as which zero wins depends on the width. */
    return (s.form == SPAN_TRANSPOSED ? all : vec_fold_max(all)) + 0;
}

INLINE void span_add_power(span s, total *sum, int64_t at, int64_t lanes, vec max) {
    const vec power = vec_exp_nonpositive(vec_load(s.x, at, lanes) - max);
    if (s.form != SPAN_LONG_ROW) vec_store(s.powers, at, WIDTH, power);
    prefetch(s.first_fetch, at);
    span_add(s, sum, at, lanes, power);
}

INLINE total span_sum_powers(span s, vec max) {
    total sum = {0};
    EACH_VECTOR(at, lanes, s.length, span_add_power(s, &sum, at, lanes, max));
    return sum;
}

/* softmax(x) = exp(x - max) / sum. The sum is at least 1, or NaN. */
typedef struct {
    vec max, sum, log_sum;
} normalizer;

INLINE normalizer normalizer_of(vec max, vec sum) {
    return (normalizer){max, sum, vec_log_from_one(sum)};
}

INLINE normalizer transposed_normalizer(span s) {
    const vec max = span_max(s, vec_splat(-INFINITY));
    return normalizer_of(max, span_total(s, span_sum_powers(s, max)));
}

/* A long row comes from memory once: the sum so far is rescaled whenever the maximum rises. */
INLINE normalizer long_row_normalizer(span s) {
    vec max = vec_splat(-BY_CARRIER(FLT_MAX, DBL_MAX)); /* Finite, for a chunk that is all -inf. */
    double sum = 0;
    for (int64_t at = 0; at < s.length; at += CHUNK) {
        const span chunk = {s.form, PODSIM_MIN(s.length - at, CHUNK), .x = s.x + at,
                            .first_fetch = address_of(s.first_fetch, at)};
        const vec before = max;
        max = span_max(chunk, before);
        sum = sum * vec_exp_nonpositive(before - max)[0] +
              (real)total_value(span_sum_powers(chunk, max));
    }
    return normalizer_of(max, vec_splat(sum == 0 ? NAN : (real)sum));
}

/* exp(x - max) of one vector, once the normalizer is known. */
INLINE vec span_power(span s, int64_t at, int64_t lanes, normalizer by) {
    if (s.form != SPAN_LONG_ROW) return vec_load(s.powers, at, WIDTH);
    return vec_exp_nonpositive(vec_load(s.x, at, lanes) - by.max);
}

INLINE void span_store(span s, int64_t at, int64_t lanes, vec values) {
    prefetch(s.second_fetch, at);
    vec_store(s.out, at, lanes, values);
}

/* One vector of an output. `figure` is a value for each row. */
typedef vec output_fn(span s, int64_t at, int64_t lanes, normalizer by, vec figure);

/* The second pass of an op that sums nothing in it, and so may cut its vectors anywhere. */
INLINE void span_fill(span s, normalizer by, vec figure, output_fn *output) {
    if (!s.streamed) {
        EACH_VECTOR(at, lanes, s.length,
                    span_store(s, at, lanes, output(s, at, lanes, by, figure)));
        return;
    }
    const int64_t head = count_before_aligned(s.out);
    vec_store(s.out, 0, head, output(s, 0, head, by, figure));
    FOR_VECTORS (at, lanes, s.length - head) {
        prefetch(s.second_fetch, at);
        vec_stream(s.out, head + at, lanes, output(s, head + at, lanes, by, figure));
    }
    end_streaming();
}

INLINE vec scaled_power(span s, int64_t at, int64_t lanes, normalizer by, vec factor) {
    return span_power(s, at, lanes, by) * factor;
}

/* out = scale * softmax(x) */
INLINE void span_fill_softmax(span s, normalizer by, real scale) {
    span_fill(s, by, scale / by.sum, scaled_power);
}
