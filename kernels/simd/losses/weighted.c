/* loss = p z softplus(-x) + (1 - z) softplus(x), where p is pos_weight
 * gradient = (1 - z) - (p z + 1 - z) sigmoid(-x)
 *
 * TensorFlow's form of the loss is equal, but subtracts large terms where x is very negative. */
#include "kernels/losses.h"
#include "kernels/simd/logistic.h"

INLINE element_loss weighted(vec x, vec z, vec pos_weight) {
    const logistic mirrored = logistic_of(-x);
    const vec positive = pos_weight * z, negative = 1 - z, weight = positive + negative;
    const vec linear = vec_select(x < 0, -positive, negative) * x;
    return (element_loss){vec_fma(weight, mirrored.log_term, linear),
                          vec_fma(-weight, mirrored.sigmoid, negative)};
}

KERNEL(double, podsim_weighted_cross_entropy_with_logits, (const podsim_loss_args *args), (args)) {
    return over_elements(*args, true, weighted);
}
