/* The planner, for the library's own use. */
#pragma once

#include <podsim/collective.h>

static inline bool podsim_copy_is_needed(podsim_copy copy) {
    return copy.from_core != copy.to_core && copy.bytes > 0;
}

/* As podsim_planner_price_copies, but it adds to resource_bytes[resource], unless that is NULL. */
podsim_status podsim_planner_load_copies(podsim_planner *planner, const podsim_copy *copies,
                                         int64_t count, podsim_cost *cost, double *resource_bytes,
                                         podsim_error *err);
