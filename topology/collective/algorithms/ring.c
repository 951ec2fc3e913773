/* One ring through the members in the order of their numbers, one way round.
 * All-gather of V bytes among n: n - 1 steps, and V (n - 1) / n on each edge. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_ring(podsim_draft *draft) {
    podsim_course course = {0};
    podsim_course_add(&course, draft->plan->groups.size, 1, PODSIM_PATTERN_RING);
    podsim_draft_add_lane(draft, &course, 1);
}
