/* Several rings through all chips of the group, each with an equal part of the buffer. A group that
 * is no box, or that has lost a link, has no grid whose lines keep to their own links, and the
 * lines of a mesh load them unevenly; rings can still be woven to do better. All-gather of V bytes
 * among N, on K rings of which S share a link: N / 2 steps, and S V (N - 1) / 2KN on each link. */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/rings.h"

void podsim_draft_multi_ring(podsim_draft *draft) {
    int32_t size = draft->plan->groups.size;
    const podsim_rings rings = podsim_rings_weave(draft, size);
    for (int32_t k = 0; k < rings.color_count; k++) {
        podsim_course course = {.order = rings.orders[k]};
        podsim_course_add(&course, size, 1, podsim_draft_best_ring(draft));
        podsim_draft_add_both_ways(draft, &course, 1.0 / rings.color_count);
    }
    if (rings.color_count == 0) podsim_draft_mesh_ring(draft);
}

podsim_cost podsim_guess_multi_ring(const podsim_draft *draft) {
    return podsim_rings_floor(draft, draft->plan->groups.size, draft->plan->groups.size);
}
