/* Pricing a step on other cores than those that it was built on. */
#pragma once

#include <podsim/search.h>

#include "topology/pod.h"
#include "topology/tie.h"

/* The time of the search's step if core to[i] did the work of core from[i], for each i. */
podsim_status podsim_search_price(const podsim_search *search, const int32_t *from,
                                  const int32_t *to, int32_t count, double *seconds,
                                  podsim_error *err);

/* How many placements a search prices, from 2 to `most`, so as to cover about so many cores. */
static inline int32_t podsim_search_trials(const podsim_pod *pod, int32_t priced_cores,
                                           int32_t most) {
    return PODSIM_MAX(2, PODSIM_MIN(priced_cores / pod->core_count, most));
}

/* Whether the step waits so little that no placement could save the search's least gain. */
static inline bool podsim_search_is_futile(const podsim_search *search) {
    const podsim_step_time *time = podsim_schedule_time(search->schedule);
    return time->seconds - time->compute_seconds < search->least_gain * time->seconds;
}
