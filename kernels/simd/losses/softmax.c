/* loss = -sum(z * log_softmax(x))        gradient = softmax(x) - z
 *
 * The gradient is TensorFlow's, and is the true one only where a row of z sums to 1. */
#include "kernels/losses.h"
#include "kernels/simd/rows.h"

INLINE void add_terms(span s, int64_t at, int64_t lanes, normalizer by, vec share, real scale,
                      total *loss) {
    const vec z = vec_load(s.z, at, lanes);
    const vec surprise = by.log_sum - (vec_load(s.x, at, lanes) - by.max);
    /* As in XLA, a label of 0 drops its term even where the logit is -inf. */
    span_add(s, loss, at, lanes, vec_select(z == 0, vec_splat(0), z * surprise));
    if (s.out) span_store(s, at, lanes, vec_fma(span_power(s, at, lanes, by), share, -z) * scale);
}

INLINE vec dense_softmax(span s, normalizer by, const podsim_loss_args *args) {
    const vec share = 1 / by.sum;
    const real scale = (real)args->gradient_scale;
    total loss = {0};
    EACH_VECTOR(at, lanes, s.length, add_terms(s, at, lanes, by, share, scale, &loss));
    return span_total(s, loss);
}

KERNEL(double, podsim_softmax_cross_entropy_with_logits, (const podsim_loss_args *args), (args)) {
    return over_spans(*args, true, dense_softmax);
}
