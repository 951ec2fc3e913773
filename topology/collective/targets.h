/* A permute as users write it: a list of pairs. */
#pragma once

#include <podsim/collective.h>

/* Fills targets[size], as podsim_collective takes them, from pairs[count][source, target]. Refuses
 * a member that the groups lack, and one that sends or receives twice. */
podsim_status podsim_targets_from_pairs(const int32_t *pairs, int32_t count, int32_t size,
                                        int32_t *targets, podsim_error *err);
