/* For small buffers, such as batch-norm statistics: along one axis after another, each member sends
 * its whole buffer straight to all the others. On a plain pod the hops add up to the diameter,
 * which is the bound and half of what reducing and then gathering takes. All-reduce of V bytes on a
 * ring of n: one step of n / 2 hops, and V n^2 / 8 on each link. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_latency_optimal(podsim_draft *draft) {
    const podsim_grid *grid = &draft->grids->plain;
    podsim_course course = {.order = grid->order};
    for (int a = 0; a < PODSIM_GRID_AXES; a++)
        podsim_course_add(&course, grid->axes[a].size, grid->axes[a].stride,
                          PODSIM_PATTERN_EXCHANGE);
    podsim_draft_add_lane(draft, &course, 1);
}
