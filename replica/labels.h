/* The checks of a loss's labels and their weights, for training, `podsim op` and the C API. Each
 * message goes on from the name of what was checked: "has the label 2 for example 1; ...". */
#pragma once

#include <inttypes.h>
#include <math.h>

#include <podsim/internal/fail.h>

static inline podsim_status podsim_label_check(double label, int64_t example, int64_t classes,
                                               podsim_error *err) {
    if (label >= 0 && label < (double)classes && label == floor(label)) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "has the label %.15g for example %" PRId64
                       "; expected a whole number from 0 to %" PRId64 ", one class for each logit",
                       label, example, classes - 1);
}

static inline podsim_status podsim_pos_weight_check(int64_t count, int64_t classes,
                                                    podsim_error *err) {
    if (count == 1 || count == classes) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "has %" PRId64 " values; give one, or one for each of the %" PRId64
                       " classes",
                       count, classes);
}
