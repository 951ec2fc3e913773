/* A ring embedded in the group's chips, half-way round in both directions. It needs no wraparound
 * links, and uses both links of a corner chip in every step, as lines of unequal length do not.
 * All-gather of V bytes on a box of N chips, N even: N / 2 steps, and V (N - 1) / 2N on each edge.
 */
#include "topology/collective/algorithms/registry.h"
#include "topology/tour.h"

/* The cores of each chip, and then the tour of the box. */
static podsim_lane tour_box(const podsim_draft *draft) {
    const podsim_grid *grid = &draft->layout->boxed.plain;
    int32_t width = draft->layout->width, cores = grid->axes[0].size, extent[PODSIM_AXES];
    int32_t *cells = PODSIM_NEW(draft->arena, int32_t, width / cores);
    int32_t *sources = PODSIM_NEW(draft->arena, int32_t, width);
    if (!cells || !sources) return (podsim_lane){0};
    bool closed = false;
    for (int a = 0; a < PODSIM_AXES; a++) {
        extent[a] = grid->axes[a + 1].size;
        closed |= grid->axes[a + 1].closed;
    }
    podsim_tour(extent, closed, cells, NULL);
    for (int32_t p = 0; p < width; p++) sources[p] = cells[p / cores] * cores + p % cores;
    podsim_lane lane = {
        .order = podsim_member_order_permuted(&grid->order, width, sources, draft->arena)};
    podsim_pattern pattern = podsim_draft_best_ring(draft);
    podsim_lane_add_level(&lane, (podsim_level){cores, 1, pattern, .spans = PODSIM_SPANS_CORES});
    podsim_lane_add_level(&lane, (podsim_level){width / cores, cores, .pattern = pattern});
    return lane;
}

static podsim_lane tour_slice(const podsim_draft *draft) {
    const podsim_group_layout *layout = draft->layout;
    return podsim_draft_one_ring(
        draft,
        podsim_member_order_toured(draft->pod, &layout->numbered, layout->width, 0, draft->arena),
        podsim_draft_best_ring(draft));
}

void podsim_draft_mesh_ring(podsim_draft *draft) {
    const podsim_lane lane = draft->layout->is_box ? tour_box(draft) : tour_slice(draft);
    podsim_draft_add_both_ways(draft, &lane, 1);
}
