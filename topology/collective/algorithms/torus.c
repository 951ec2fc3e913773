/* One axis after another, each on the shard that the one before left: half-way round a ring in both
 * directions, or to both ends of a line. Only one axis works at a time.
 * All-gather of V bytes on a torus of N chips: the diameter in steps, and V (N - 1) / 2N in all. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_torus(podsim_draft *draft) {
    const podsim_lane lane = podsim_draft_by_axes(draft, 1, PODSIM_PATTERN_HALFWAY);
    podsim_draft_add_both_ways(draft, &lane, 1);
}
