/* Pricing a step on other cores than those that it was built on. */
#pragma once

#include <podsim/search.h>

#include "topology/pod.h"

/* The time of the search's step if core to[i] did the work of core from[i], for each i. */
podsim_status podsim_search_price(const podsim_search *search, const int32_t *from,
                                  const int32_t *to, int32_t count, double *seconds,
                                  podsim_error *err);

/* How many placements a search prices, from 2 to `most`, so as to cover about so many cores. */
static inline int32_t podsim_search_trials(const podsim_pod *pod, int32_t priced_cores,
                                           int32_t most) {
    return PODSIM_MAX(2, PODSIM_MIN(priced_cores / pod->core_count, most));
}

/* By more than a rounding. */
static inline bool podsim_is_faster(double seconds, double other_seconds) {
    return seconds < other_seconds * (1 - 1e-9);
}
