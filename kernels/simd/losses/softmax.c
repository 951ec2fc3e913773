/* loss = -sum(z * log_softmax(x))        gradient = softmax(x) - z
 *
 * The gradient is TensorFlow's, and is the true one only where a row of z sums to 1. */
#include "kernels/losses.h"
#include "kernels/simd/rows.h"

INLINE vec dense_softmax(span s, const podsim_loss_args *args) {
    const normalizer by = span_normalizer(s);
    const vec log_sum = vec_log_from_one(by.sum), share = 1 / by.sum;
    total loss = {0};
    FOR_VECTORS (at, lanes, s.length) {
        const vec z = vec_load(s.z, at, lanes),
                  surprise = log_sum - (vec_load(s.x, at, lanes) - by.max);
        /* As in XLA, a label of 0 drops its term even where the logit is -inf. */
        span_add(s, &loss, at, lanes, vec_select(z == 0, vec_splat(0), z * surprise));
        if (s.out)
            span_store(s, at, lanes,
                       vec_fma(span_power(s, at, lanes, by), share, -z) *
                           (real)args->gradient_scale);
    }
    return span_total(s, loss);
}

KERNEL(double, podsim_softmax_cross_entropy_with_logits, (const podsim_loss_args *args), (args)) {
    return over_spans(*args, true, dense_softmax);
}
