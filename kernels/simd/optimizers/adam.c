/* m += (1 - beta_1) (g - m);   v += (1 - beta_2) (g^2 - v)
 * w -= learning_rate * sqrt(1 - beta_2^t) / (1 - beta_1^t) * m / (sqrt(v) + epsilon) */
#include "kernels/simd/update.h"

/* By squaring, because the last bit of pow() differs between C libraries. */
static double whole_power(double base, int64_t exponent) {
    double result = 1;
    for (; exponent > 0; exponent /= 2, base *= base)
        if (exponent % 2) result *= base;
    return result;
}

INLINE vec adam(const podsim_update *update, vec gradient, vec *slots) {
    slots[0] += (real)(1 - update->beta_1) * (gradient - slots[0]);
    slots[1] += (real)(1 - update->beta_2) * (gradient * gradient - slots[1]);
    return (real)-update->learning_rate * slots[0] / (vec_sqrt(slots[1]) + (real)update->epsilon);
}

KERNEL(podsim_update_result, podsim_adam_update, (const podsim_update *update), (update)) {
    podsim_update corrected = *update;
    corrected.learning_rate *= sqrt(1 - whole_power(update->beta_2, update->step)) /
                               (1 - whole_power(update->beta_1, update->step));
    return apply_rule(corrected, 2, adam);
}
