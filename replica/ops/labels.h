/* The one check of a class label, for training data, `podsim op` and the C API. */
#pragma once

#include <inttypes.h>
#include <math.h>

#include <podsim/internal/fail.h>

/* The message goes on from the name of the labels: "has the label 2 for example 1; ...". */
static inline podsim_status podsim_label_check(double label, int64_t example, int64_t classes,
                                               podsim_error *err) {
    if (label >= 0 && label < (double)classes && label == floor(label)) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT,
                       "has the label %.15g for example %" PRId64
                       "; expected a whole number from 0 to %" PRId64 ", one class for each logit",
                       label, example, classes - 1);
}
