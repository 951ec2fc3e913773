/* loss = max(x, 0) - x z + log(1 + exp(-|x|))        gradient = sigmoid(x) - z */
#include "kernels/losses.h"
#include "kernels/simd/logistic.h"

INLINE element_loss sigmoid(vec x, vec z, __attribute__((unused)) vec pos_weight) {
    const logistic curve = logistic_of(x);
    return (element_loss){vec_fma(-x, z, vec_max(x, vec_splat(0))) + curve.log_term,
                          curve.sigmoid - z};
}

KERNEL(double, podsim_sigmoid_cross_entropy_with_logits, (const podsim_loss_args *args), (args)) {
    return over_elements(*args, false, sigmoid);
}
