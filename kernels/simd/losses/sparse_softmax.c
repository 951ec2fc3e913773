/* loss = -log_softmax(x)[label]        gradient = softmax(x) - one_hot(label) */
#include "kernels/losses.h"
#include "kernels/simd/span.h"

INLINE vec sparse_softmax(span s, const podsim_loss_args *args) {
    int64_t places[WIDTH];
    vec chosen = vec_splat(0);
    for (int64_t row = 0; row < s.rows; row++) {
        int64_t label = podsim_label_at(args->label_dtype, args->labels, s.first_row + row);
        places[row] = span_index(s, row, label);
        chosen[row] = s.x[places[row]];
    }
    const vec max = span_max(s), sum = span_sum_exp(s, max, s.out);
    if (s.out) {
        const real scale = (real)args->gradient_scale;
        span_scale(s, scale / sum);
        for (int64_t row = 0; row < s.rows; row++) s.out[places[row]] -= scale;
    }
    return vec_log_from_one(sum) - (chosen - max);
}

KERNEL(double, podsim_sparse_softmax_cross_entropy_with_logits, (const podsim_loss_args *args),
       (args)) {
    return over_spans(*args, false, sparse_softmax);
}
