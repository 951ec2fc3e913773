/* Times that no algorithm can beat. */
#pragma once

#include <podsim/collective.h>

#include "topology/collective/meter.h"

/* For a buffer of one byte. Latency and bandwidth each bound the time; their sum does not. */
podsim_status podsim_bound_find(podsim_meter *meter, const podsim_groups *groups,
                                podsim_collective_op op, int32_t shift, podsim_cost *bound,
                                podsim_error *err);
