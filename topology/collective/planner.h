/* The planner, for the library's own use. */
#pragma once

#include <podsim/collective.h>

/* As podsim_planner_price_copies, but it adds to resource_bytes[resource], unless that is NULL. */
podsim_status podsim_planner_load_copies(podsim_planner *planner, const podsim_copy *copies,
                                         int64_t count, podsim_cost *cost, double *resource_bytes,
                                         podsim_error *err);
