/* One ring through the members in the order of their numbers, one way round.
 * All-gather of V bytes among n: n - 1 steps, and V (n - 1) / n on each edge. */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/rings.h"

void podsim_draft_ring(podsim_draft *draft) {
    const podsim_lane lane =
        podsim_draft_one_ring(draft, draft->layout->numbered, PODSIM_PATTERN_RING);
    podsim_draft_add_lane(draft, &lane, 1);
}

podsim_cost podsim_guess_ring(const podsim_draft *draft) {
    return podsim_rings_floor(draft, PODSIM_PORTS);
}
