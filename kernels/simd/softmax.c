#include "kernels/simd/rows.h"

INLINE vec softmax(span s, normalizer by, __attribute__((unused)) const podsim_loss_args *args) {
    span_fill_softmax(s, by, 1);
    return vec_splat(0);
}

/* The two are subtracted in turn, since max + log(sum) would round away the logarithm's digits. */
INLINE vec log_probability(span s, int64_t at, int64_t lanes, normalizer by, vec log_sum) {
    return vec_load(s.x, at, lanes) - by.max - log_sum;
}

INLINE vec log_softmax(span s, normalizer by,
                       __attribute__((unused)) const podsim_loss_args *args) {
    span_fill(s, by, by.log_sum, log_probability);
    return vec_splat(0);
}

/* Testing y once here spares a test for each span, as spans allow a NULL output. */
KERNEL(void, podsim_softmax, (int64_t rows, int64_t classes, const void *x, void *y),
       (rows, classes, x, y)) {
    if (y) over_spans((podsim_loss_args){rows, classes, x, .gradient = y}, false, softmax);
}

KERNEL(void, podsim_log_softmax, (int64_t rows, int64_t classes, const void *x, void *y),
       (rows, classes, x, y)) {
    if (y) over_spans((podsim_loss_args){rows, classes, x, .gradient = y}, false, log_softmax);
}
