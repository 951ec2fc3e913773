/* What the softmax family shares: reductions along each row of logits[rows][classes].
 *
 * A span is a run of vectors. It is one row or, when rows are too short to fill vectors, WIDTH rows
 * transposed so that each has a lane. Either way a row's figure, such as its maximum, is a vec that
 * lines up with the row's values, so an op is written once for both. */
#pragma once

#include "kernels/simd/elementary.h"
#include "kernels/simd/total.h"
#include "kernels/simd/transpose.h"
#include "kernels/storage.h"

enum { MOST_TRANSPOSED_CLASSES = 32 };

typedef struct {
    bool transposed;
    int64_t length;          /* Of each array. */
    int64_t first_row, rows; /* Of the whole problem. */
    const real *x, *z;       /* Logits; dense labels, if any. */
    real *out;               /* May be x. NULL if only the losses are wanted. */
} span;

/* Where the arrays hold a class of the span's row `row`. */
INLINE int64_t span_index(span s, int64_t row, int64_t class_number) {
    return s.transposed ? class_number * WIDTH + row : class_number;
}

/* A NaN may be passed over, as it spoils the sum that follows anyway. */
INLINE vec span_max(span s) {
    enum { CHAINS = 4, STEP = CHAINS * WIDTH };
    vec best[CHAINS];
    FOR_UNROLLED (i, CHAINS) best[i] = vec_splat(-INFINITY);
    int64_t done = 0;
    for (; done + STEP <= s.length; done += STEP) {
        FOR_UNROLLED (i, CHAINS) best[i] = vec_max(vec_load(s.x, done + i * WIDTH, WIDTH), best[i]);
    }
    FOR_VECTORS (at, lanes, s.length - done)
        best[0] = vec_max(vec_pad(vec_load(s.x, done + at, lanes), lanes, -INFINITY), best[0]);
    vec all = vec_max(vec_max(best[0], best[1]), vec_max(best[2], best[3]));
    /* Adding zero makes a maximum of -0 into +0, as which zero wins depends on the width. */
    return (s.transposed ? all : vec_fold_max(all)) + 0;
}

INLINE void span_add(span s, total *sum, int64_t at, int64_t lanes, vec terms) {
    if (s.transposed)
        sum->parts[0] += terms;
    else
        total_add(sum, at, vec_pad(terms, lanes, 0));
}

INLINE vec span_total(span s, total sum) {
    return s.transposed ? sum.parts[0] : vec_splat((real)total_value(sum));
}

/* Adds exp(x - max) of one vector to the sum, and stores it if `keep`. Returns x - max. Memory is
 * idle during this work, so it fetches the next span meanwhile. */
INLINE vec span_exp(span s, int64_t at, int64_t lanes, vec max, bool keep, total *sum) {
    vec shifted = vec_load(s.x, at, lanes) - max, power = vec_exp_nonpositive(shifted);
    if (!s.transposed) prefetch(s.x, s.length + at);
    if (keep) vec_store(s.out, at, lanes, power);
    span_add(s, sum, at, lanes, power);
    return shifted;
}

INLINE vec span_sum_exp(span s, vec max, bool keep) {
    total sum = {0};
    FOR_VECTORS (at, lanes, s.length) span_exp(s, at, lanes, max, keep, &sum);
    return span_total(s, sum);
}

INLINE void span_scale(span s, vec factor) {
    FOR_VECTORS (at, lanes, s.length)
        vec_store(s.out, at, lanes, vec_load(s.out, at, lanes) * factor);
}

/* Fills s.out, and returns the loss of each row (anything, for an op that has none). */
typedef vec span_fn(span s, const podsim_loss_args *args);

INLINE double record_losses(const podsim_loss_args *args, span s, vec losses, double sum) {
    if (args->losses) vec_store(args->losses, s.first_row, s.rows, losses);
    for (int64_t row = 0; row < s.rows; row++) sum += losses[row];
    return sum;
}

INLINE double over_single_rows(const podsim_loss_args *args, bool dense_labels, span_fn *op) {
    double sum = 0;
    for (int64_t row = 0; row < args->rows; row++) {
        const int64_t at = row * args->classes;
        span s = {false, args->classes, row, 1, .x = (const real *)args->logits + at};
        if (dense_labels) s.z = (const real *)args->labels + at;
        if (args->gradient) s.out = (real *)args->gradient + at;
        sum = record_losses(args, s, op(s, args), sum);
    }
    return sum;
}

INLINE double over_transposed_rows(const podsim_loss_args *args, bool dense_labels, span_fn *op) {
    const int64_t classes = args->classes;
    _Alignas(vec) real x[MOST_TRANSPOSED_CLASSES * WIDTH], z[MOST_TRANSPOSED_CLASSES * WIDTH];
    double sum = 0;
    FOR_VECTORS (row, rows, args->rows) {
        const int64_t at = row * classes;
        const span s = {true, classes * WIDTH, row, rows, x, z, x};
        if (rows < WIDTH) {
            memset(x, 0, (size_t)s.length * sizeof *x);
            memset(z, 0, (size_t)s.length * sizeof *z);
        }
        VARIANT(podsim_transpose)
        (rows, classes, (const real *)args->logits + at, classes, x, WIDTH);
        if (dense_labels)
            VARIANT(podsim_transpose)
            (rows, classes, (const real *)args->labels + at, classes, z, WIDTH);
        sum = record_losses(args, s, op(s, args), sum);
        if (args->gradient)
            VARIANT(podsim_transpose)
            (classes, rows, x, WIDTH, (real *)args->gradient + at, classes);
    }
    return sum;
}

/* Runs `op` on every span, with args->gradient for its output. Returns the sum of the losses. */
INLINE double over_spans(podsim_loss_args args, bool dense_labels, span_fn *op) {
    if (args.classes <= MOST_TRANSPOSED_CLASSES)
        return over_transposed_rows(&args, dense_labels, op);
    return over_single_rows(&args, dense_labels, op);
}
