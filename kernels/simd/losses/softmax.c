/* loss = -sum(z * log_softmax(x))        gradient = softmax(x) - z
 *
 * The gradient is TensorFlow's, and is the true one only where a row of z sums to 1. */
#include "kernels/losses.h"
#include "kernels/simd/span.h"

INLINE vec dense_softmax(span s, const podsim_loss_args *args) {
    const vec max = span_max(s);
    total powers = {0}, labels = {0}, products = {0};
    FOR_VECTORS (at, lanes, s.length) {
        vec z = vec_load(s.z, at, lanes), shifted = span_exp(s, at, lanes, max, s.out, &powers);
        span_add(s, &labels, at, lanes, z);
        /* As in XLA, a label of 0 drops its term even where the logit is -inf. */
        span_add(s, &products, at, lanes, vec_select(z == 0, z, z * shifted));
    }
    const vec sum = span_total(s, powers), share = 1 / sum;
    if (s.out) {
        FOR_VECTORS (at, lanes, s.length) {
            vec slope = vec_fma(vec_load(s.out, at, lanes), share, -vec_load(s.z, at, lanes));
            vec_store(s.out, at, lanes, slope * (real)args->gradient_scale);
        }
    }
    return span_total(s, labels) * vec_log_from_one(sum) - span_total(s, products);
}

KERNEL(double, podsim_softmax_cross_entropy_with_logits, (const podsim_loss_args *args), (args)) {
    return over_spans(*args, true, dense_softmax);
}
