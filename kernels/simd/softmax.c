#include "kernels/simd/span.h"

INLINE vec softmax(span s, __attribute__((unused)) const podsim_loss_args *args) {
    span_scale(s, 1 / span_sum_exp(s, span_max(s), true));
    return vec_splat(0);
}

/* The two are subtracted in turn, since max + log(sum) would round away the logarithm's digits. */
INLINE vec log_softmax(span s, __attribute__((unused)) const podsim_loss_args *args) {
    const vec max = span_max(s), log_sum = vec_log_from_one(span_sum_exp(s, max, false));
    FOR_VECTORS (at, lanes, s.length)
        vec_store(s.out, at, lanes, vec_load(s.x, at, lanes) - max - log_sum);
    return vec_splat(0);
}

KERNEL(void, podsim_softmax, (int64_t rows, int64_t classes, const void *x, void *y),
       (rows, classes, x, y)) {
    if (y) over_spans((podsim_loss_args){rows, classes, x, .gradient = y}, false, softmax);
}

KERNEL(void, podsim_log_softmax, (int64_t rows, int64_t classes, const void *x, void *y),
       (rows, classes, x, y)) {
    if (y) over_spans((podsim_loss_args){rows, classes, x, .gradient = y}, false, log_softmax);
}
