/* Partners swap and combine their whole buffers, at twice the distance each time. An odd factor of
 * an axis is one exchange among that many.
 * All-reduce of V bytes on a line of n = 2^k: k steps, n - 1 hops and V (n - 1) in all. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_recursive_doubling(podsim_draft *draft) {
    const podsim_lane lane = podsim_draft_by_factors(draft, PODSIM_PATTERN_EXCHANGE);
    podsim_draft_add_lane(draft, &lane, 1);
}
