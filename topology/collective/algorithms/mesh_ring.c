/* A ring embedded in the group's chips, half-way round in both directions. It needs no wraparound
 * links, and uses both links of a corner chip in every step, as lines of unequal length do not.
 * All-gather of V bytes on a box of N chips, N even: N / 2 steps, and V (N - 1) / 2N on each edge.
 */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/groups.h"
#include "topology/tour.h"

/* The cores of each chip, and then the tour of the box. */
static podsim_course tour_box(const podsim_draft *draft, int32_t *cells, int32_t *order) {
    const podsim_groups *groups = &draft->plan->groups;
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
    podsim_course_add(&course, cores, 1, PODSIM_PATTERN_HALFWAY);
    podsim_course_add(&course, groups->size / cores, cores, PODSIM_PATTERN_HALFWAY);
    return course;
}

/* The members in the order in which the tour of the whole pod meets them. */
static podsim_course tour_pod(const podsim_draft *draft, int32_t *cells, int32_t *order) {
    const podsim_groups *groups = &draft->plan->groups;
    const podsim_pod *pod = draft->pod;
    int32_t cores = pod->spec.chip.cores, *turn_of = cells + pod->chip_count;
    podsim_tour(pod->spec.extent, pod->spec.wrap[0] || pod->spec.wrap[1] || pod->spec.wrap[2],
                cells, NULL);
    for (int32_t turn = 0; turn < pod->chip_count; turn++) turn_of[cells[turn]] = turn;
    for (int32_t i = 0; i < podsim_groups_core_count(groups); i++)
        order[i] = turn_of[groups->cores[i] / cores] * cores + groups->cores[i] % cores;
    podsim_groups_sort(pod, groups, order, draft->arena);

    podsim_course course = {.order = order};
    podsim_course_add(&course, groups->size, 1, PODSIM_PATTERN_HALFWAY);
    return course;
}

void podsim_draft_mesh_ring(podsim_draft *draft) {
    int32_t *cells = PODSIM_NEW(draft->arena, int32_t, 2 * (int64_t)draft->pod->chip_count);
    int32_t *order =
        PODSIM_NEW(draft->arena, int32_t, podsim_groups_core_count(&draft->plan->groups));
    if (!cells || !order) return;
    const podsim_course course =
        draft->grids->is_box ? tour_box(draft, cells, order) : tour_pod(draft, cells, order);
    podsim_draft_add_both_ways(draft, &course, 1);
}
