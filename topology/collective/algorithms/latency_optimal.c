/* For small buffers, such as batch-norm statistics: along one axis after another, each member sends
 * its whole buffer straight to all the others. On a plain pod the hops add up to the diameter,
 * which is the bound and half of what reducing and then gathering takes. All-reduce of V bytes on a
 * ring of n: one step of n / 2 hops, and V n^2 / 8 on each link. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_latency_optimal(podsim_draft *draft) {
    const podsim_grid *grid = &draft->grids->plain;
    podsim_lane lane = {.order = grid->order};
    for (const podsim_grid_axis *axis = grid->axes; axis < grid->axes + PODSIM_GRID_AXES; axis++)
        podsim_lane_add_level(&lane,
                              (podsim_level){axis->size, axis->stride, PODSIM_PATTERN_EXCHANGE,
                                             .sample = axis->sample});
    podsim_lane_add_level(&lane, podsim_draft_across_slices(draft, &lane, PODSIM_PATTERN_EXCHANGE));
    podsim_draft_add_lane(draft, &lane, 1);
}
