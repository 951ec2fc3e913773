/* What several instructions mean together. */
#pragma once

#include "sim/hlo/read/module.h"

enum { PODSIM_HLO_UNKNOWN_TRIPS = -1 };

/* Of a while: as the compiler states it, or from a counter that goes in constant steps from a
 * constant to a constant. */
int64_t podsim_hlo_trip_count(const podsim_hlo_module *module, const podsim_hlo_instruction *loop);

/* Whether an all-reduce's result is only used to take one member's share, so that a TPU makes a
 * reduce-scatter of it. Sets an entry of `is_scattered` for each of its arrays. */
void podsim_hlo_find_scattered(const podsim_hlo_module *module, const podsim_hlo_instruction *sum,
                               int32_t group_size, bool *is_scattered);
