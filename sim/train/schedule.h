/* The learning rate over a run. */
#pragma once

#include "sim/config/config.h"

/* For step 0, 1, ...: a linear warm-up that ends at the peak, then Keras's decays, of which the
 * cosine and linear ones end at zero and stay there. */
double podsim_learning_rate(const podsim_optimizer_config *optimizer, int64_t step);
/* Whether the rate has decayed to 0 by the last of so many steps. */
bool podsim_schedule_ends_before(const podsim_optimizer_config *optimizer, int64_t steps);
