/* Who acts for the holes of a lane.
 *
 * A hole's first stand-in is the nearest member of its subgroup, or of two the later. It stays,
 * unless a later level runs along an axis of the pod: then the nearest member of that subgroup
 * takes over, so that the hole's traffic keeps to that axis. A core on the hole's own chip always
 * stays. */
#pragma once

#include <podsim/internal/arena.h>

#include "topology/collective/plan.h"

/* Sets lane->stand_ins for a lane that has its order, levels and direction. The arena may fail. */
void podsim_lane_choose_stand_ins(podsim_lane *lane, podsim_arena *arena);
