/* The collective as a step of one node, so that it is placed and diagnosed as any step is. */
#pragma once

#include "sim/collective/pricing.h"

/* Fills *groups with those of the fastest placement for this collective. They stay empty unless the
 * settings ask for a search and it finds some other than the machine's. */
podsim_status podsim_pricing_find_groups(const podsim_pricing *pricing,
                                         const podsim_collective *collective, podsim_groups *groups,
                                         podsim_error *err);
/* Fills pricing->findings. `seconds` is the time that the collective was given. */
podsim_status podsim_pricing_diagnose(podsim_pricing *pricing, const podsim_collective *collective,
                                      double seconds, podsim_error *err);
