/* A sum over a run of vectors whose order does not depend on their width.
 *
 * Term i joins lane i % LINE_LANES, and the lanes fold in halves. That happens every TOTAL_TERMS
 * terms, into a double, so that the error does not grow with the length. */
#pragma once

#include "kernels/simd/vector.h"

enum { LINE_PARTS = LINE_LANES / WIDTH, TOTAL_TERMS = 1024 };

/* Starts zeroed. */
typedef struct {
    vec parts[LINE_PARTS];
    double folded;
} total;

/* Folds `count` vectors, a power of two, in halves, as if they were one long one. Overwrites them.
 */
INLINE real fold_vectors(vec *parts, int count) {
    UNROLLED
    for (int half = count / 2; half > 0; half /= 2) {
        FOR_UNROLLED (i, half) parts[i] += parts[i + half];
    }
    return vec_fold_sum(parts[0])[0];
}

INLINE double total_value(total sum) {
    return sum.folded + fold_vectors(sum.parts, LINE_PARTS);
}

/* Adds terms `at` and on; lanes past the last term are 0. The accumulators are used in rotation,
 * which keeps them in registers and makes no difference to a fold in halves. */
INLINE void total_add(total *sum, int64_t at, vec terms) {
    vec added = sum->parts[0] + terms;
    UNROLLED
    for (int i = 1; i < LINE_PARTS; i++) sum->parts[i - 1] = sum->parts[i];
    sum->parts[LINE_PARTS - 1] = added;
    if (__builtin_expect((at + WIDTH) % TOTAL_TERMS == 0, 0))
        *sum = (total){.folded = total_value(*sum)};
}
