/* Recursive halving, then doubling (Rabenseifner): partners swap half of what they hold, at twice
 * the distance each time. The largest messages go to the nearest partners. An odd factor of an
 * axis is one level of that many.
 * All-gather among n = 2^k: k steps, in which partners d apart share links with d - 1 others. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_halving_doubling(podsim_draft *draft) {
    const podsim_lane lane = podsim_draft_by_factors(draft, PODSIM_PATTERN_LINE);
    podsim_draft_add_lane(draft, &lane, 1);
}
