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

/* JAX lowers a ragged dot for a CPU as a dense one, whose operand has a copy of its rows for each
 * group along the first dimension, with the other groups' rows zeroed. If `value` is such an
 * operand, returns the instruction that gives the rows, and otherwise NULL. */
const podsim_hlo_instruction *podsim_hlo_ragged_rows(const podsim_hlo_module *module,
                                                     const podsim_hlo_instruction *value);

/* Whether a while runs the rounds of Threefry, JAX's random generator. They are a loop only on a
 * CPU, and on a TPU plain element-wise work. */
bool podsim_hlo_is_threefry(const podsim_hlo_module *module, const podsim_hlo_instruction *loop);
