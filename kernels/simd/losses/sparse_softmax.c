/* loss = -log_softmax(x)[label]        gradient = softmax(x) - one_hot(label) */
#include "kernels/losses.h"
#include "kernels/simd/rows.h"
#include "kernels/storage.h"

INLINE vec sparse_softmax(span s, normalizer by, const podsim_loss_args *args) {
    int64_t places[WIDTH];
    real chosen[WIDTH];
    for (int64_t row = 0; row < s.rows; row++) {
        int64_t label = podsim_label_at(args->label_dtype, args->labels, s.first_row + row);
        places[row] = span_index(s, row, label);
        chosen[row] = s.x[places[row]];
    }
    if (s.out) {
        const real scale = (real)args->gradient_scale;
        span_fill_softmax(s, by, scale);
        for (int64_t row = 0; row < s.rows; row++) s.out[places[row]] -= scale;
    }
    return by.log_sum - (span_figure(s, chosen) - by.max);
}

KERNEL(double, podsim_sparse_softmax_cross_entropy_with_logits, (const podsim_loss_args *args),
       (args)) {
    return over_spans(*args, false, sparse_softmax);
}
