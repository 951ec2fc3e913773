/* Layer-wise adaptive rate scaling (You et al., 2017): momentum, at a rate that is multiplied by
 * trust * |w| / (|g| + weight_decay * |w|), or by 1 if either norm is 0. */
#include "kernels/simd/update.h"

KERNEL(podsim_update_result, podsim_lars_update, (const podsim_update *update), (update)) {
    podsim_update scaled = *update;
    const double values = update->value_norm;
    const double gradient = update->gradient_norm * update->gradient_scale;
    if (values != 0 && gradient != 0)
        scaled.learning_rate *= update->trust * values / (gradient + update->weight_decay * values);
    return podsim_momentum_update(CARRIER, &scaled);
}
