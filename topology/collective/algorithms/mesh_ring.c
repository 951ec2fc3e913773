/* A ring embedded in the group's chips, half-way round in both directions. It needs no wraparound
 * links, and uses both links of a corner chip in every step, as lines of unequal length do not.
 * All-gather of V bytes on a box of N chips, N even: N / 2 steps, and V (N - 1) / 2N on each edge.
 */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/orders.h"
#include "topology/tour.h"

/* The cores of each chip, and then the tour of the box. */
static podsim_course tour_box(const podsim_draft *draft) {
    const podsim_groups *groups = &draft->plan->groups;
    int32_t *cells = PODSIM_NEW(draft->arena, int32_t, groups->size);
    int32_t *order = PODSIM_NEW(draft->arena, int32_t, podsim_groups_core_count(groups));
    if (!cells || !order) return (podsim_course){0};
    const podsim_grid *grid = &draft->grids->plain;
    int32_t cores = grid->axes[0].size, extent[PODSIM_AXES];
    bool closed = false;
    for (int a = 0; a < PODSIM_AXES; a++) {
        extent[a] = grid->axes[a + 1].size;
        closed |= grid->axes[a + 1].closed;
    }
    podsim_tour(extent, closed, cells, NULL);
    for (int32_t row = 0; row < podsim_groups_core_count(groups); row += groups->size)
        for (int32_t p = 0; p < groups->size; p++)
            order[row + p] = grid->order[row + cells[p / cores] * cores + p % cores];

    podsim_course course = {.order = order};
    podsim_course_add(&course, cores, 1, podsim_draft_best_ring(draft));
    podsim_course_add(&course, groups->size / cores, cores, podsim_draft_best_ring(draft));
    return course;
}

static podsim_course tour_pod(const podsim_draft *draft) {
    const podsim_groups *groups = &draft->plan->groups;
    podsim_course course = {
        .order = podsim_groups_walk(draft->pod, groups, PODSIM_WALK_TOUR, 0, draft->arena)};
    podsim_course_add(&course, groups->size, 1, podsim_draft_best_ring(draft));
    return course;
}

void podsim_draft_mesh_ring(podsim_draft *draft) {
    const podsim_course course = draft->grids->is_box ? tour_box(draft) : tour_pod(draft);
    podsim_draft_add_both_ways(draft, &course, 1);
}
