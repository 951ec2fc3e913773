/* w -= learning_rate * g */
#include "kernels/simd/update.h"

INLINE vec sgd(const podsim_update *update, vec gradient, __attribute__((unused)) vec *slots) {
    return (real)-update->learning_rate * gradient;
}

KERNEL(podsim_update_result, podsim_sgd_update, (const podsim_update *update), (update)) {
    return apply_rule(*update, 0, sgd);
}
