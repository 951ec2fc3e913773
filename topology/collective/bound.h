/* Times that no algorithm can beat. */
#pragma once

#include "topology/collective/meter.h"
#include "topology/collective/plan.h"

/* The bound on what a priced plan does, for a buffer of one byte; it is the same whatever the
 * plan's algorithm. Latency and bandwidth each bound the time, and their sum does not. */
podsim_status podsim_bound_find(podsim_meter *meter, const podsim_plan *plan, podsim_cost *bound,
                                podsim_error *err);
