/* The ring of the members' numbers, with half of the buffer going each way round.
 * All-gather of V bytes among n: n - 1 steps, and V (n - 1) / 2n on each edge. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_bidirectional_ring(podsim_draft *draft) {
    const podsim_lane lane =
        podsim_draft_one_ring(draft, draft->layout->numbered, PODSIM_PATTERN_RING);
    podsim_draft_add_both_ways(draft, &lane, 1);
}
