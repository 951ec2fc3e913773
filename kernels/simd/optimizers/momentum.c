/* v = momentum * v - learning_rate * g;   w += v */
#include "kernels/simd/update.h"

INLINE vec momentum(const podsim_update *update, vec gradient, vec *slots) {
    slots[0] = (real)update->momentum * slots[0] - (real)update->learning_rate * gradient;
    return slots[0];
}

KERNEL(podsim_update_result, podsim_momentum_update, (const podsim_update *update), (update)) {
    return apply_rule(*update, 1, momentum);
}
