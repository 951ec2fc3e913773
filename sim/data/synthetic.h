/* Examples made from a seed: a cloud of Gaussian noise round a random centre for each class. The
 * clouds overlap a little, whatever the number of features, and each feature has variance 1. */
#pragma once

#include <podsim/error.h>
#include <podsim/internal/integer.h>

/* Features are stored as int8, in units of this. */
#define PODSIM_SYNTHETIC_UNIT (1.0 / 32)

/* Local. These fill features[rows][count] and labels[rows]. */
podsim_status podsim_synthetic_features(int32_t classes, uint64_t seed, int64_t count,
                                        podsim_range rows, int8_t *features, podsim_error *err);
void podsim_synthetic_labels(int32_t classes, podsim_range rows, int32_t *labels);
