/* Comparing times that were summed in different orders. */
#pragma once

#include <stdbool.h>

/* By more than a rounding. */
static inline bool podsim_is_faster(double seconds, double other_seconds) {
    return seconds < other_seconds * (1 - 1e-9);
}
