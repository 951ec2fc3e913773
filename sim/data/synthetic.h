/* Examples made from a seed: a cloud of Gaussian noise round a random centre for each class. The
 * clouds overlap a little, whatever the number of features, and each feature has variance 1. */
#pragma once

#include "sim/data/dataset.h"

/* Features are stored as int8, in units of this, so that every rank can afford a copy. */
#define PODSIM_SYNTHETIC_UNIT (1.0 / 32)

/* Local. Fills features[examples][feature_count] and labels[examples]. */
podsim_status podsim_synthetic_fill(const podsim_data_info *info, int32_t classes, uint64_t seed,
                                    int8_t *features, int32_t *labels, podsim_error *err);
