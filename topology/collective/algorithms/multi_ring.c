/* Several rings through all chips of the group, each with an equal share of the buffer. They suit a
 * group whose shape is far from a box, and a mesh, whose lines load the links unevenly. All-gather
 * of V bytes among N, on K rings of which S share a link: N / 2 steps, and S V (N - 1) / 2KN on
 * each link. */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/rings.h"

void podsim_draft_multi_ring(podsim_draft *draft) {
    const podsim_rings rings = podsim_rings_find(draft);
    for (int32_t k = 0; k < rings.color_count; k++) {
        const podsim_lane lane =
            podsim_draft_one_ring(draft, rings.orders[k], podsim_draft_best_ring(draft));
        podsim_draft_add_both_ways(draft, &lane, 1.0 / rings.color_count);
    }
    if (rings.color_count == 0) podsim_draft_mesh_ring(draft);
}

podsim_cost podsim_guess_multi_ring(const podsim_draft *draft) {
    int32_t links = PODSIM_MIN(draft->layout->least_links, PODSIM_MAX_COLORS);
    return podsim_rings_floor(draft, PODSIM_MAX(links, 1));
}
