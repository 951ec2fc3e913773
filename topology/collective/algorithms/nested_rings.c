/* For a group that is no box, such as a torus that has lost a chip. Rings through all its N chips
 * take N / 2 steps, so it is cut into compact rings of about 2 sqrt(N), woven as multi_ring's are.
 * What those leave is small enough to take long routes from ring to ring. */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/factors.h"
#include "topology/collective/orders.h"
#include "topology/collective/price.h"
#include "topology/collective/rings.h"

/* A step between rings takes several hops, so the stops of a ring outnumber the rings this much. */
enum { STOPS_PER_RING = 4 };

/* An exchange saves steps, and is cheap once the shards have shrunk this much for each partner. */
enum { SHRINKAGE_PER_PARTNER = 8 };

/* The group's size is cores x stops x rings. */
typedef struct {
    int32_t cores, stops, rings;
} nesting;

/* How many members every chip of every group has; 1 if the chips differ. */
static int32_t count_cores(const podsim_draft *draft) {
    const podsim_groups *groups = &draft->plan->groups;
    const int32_t *order = draft->grids->plain.order;
    int32_t cores = draft->grids->plain.axes[0].size;
    for (int32_t g = 0; cores > 1 && g < groups->count; g++, order += groups->size) {
        const int32_t *members = podsim_groups_members(groups, g);
        for (int32_t p = 1; p < groups->size; p++) {
            bool stays = podsim_pod_chip_of(draft->pod, members[order[p]]) ==
                         podsim_pod_chip_of(draft->pod, members[order[p - 1]]);
            if (stays != (p % cores > 0)) return 1;
        }
    }
    return cores;
}

static nesting nest(const podsim_draft *draft) {
    int32_t cores = count_cores(draft), all = draft->plan->groups.size / cores, rings = 1;
    for (int32_t n = 2; STOPS_PER_RING * n <= all / n; n++)
        if (all % n == 0) rings = n;
    return (nesting){cores, all / rings, rings};
}

static void add_color(podsim_draft *draft, nesting cut, const int32_t *order, podsim_pattern within,
                      double share) {
    podsim_course course = {.order = order};
    podsim_course_add(&course, cut.cores, 1, podsim_draft_best_ring(draft));
    podsim_course_add(&course, cut.stops, cut.cores, within);
    for (int32_t joined = 1, size; joined < cut.rings; joined *= size) {
        size = podsim_smallest_factor(cut.rings / joined);
        bool exchanges = draft->plan->op == PODSIM_ALL_REDUCE &&
                         cut.stops * joined >= SHRINKAGE_PER_PARTNER * size;
        podsim_course_add(&course, size, cut.cores * cut.stops * joined,
                          exchanges ? PODSIM_PATTERN_EXCHANGE : podsim_draft_best_ring(draft));
    }
    podsim_draft_add_both_ways(draft, &course, share);
}

static void add_colors(podsim_draft *draft, nesting cut) {
    const podsim_rings woven = podsim_rings_weave(draft, cut.cores * cut.stops);
    for (int32_t k = 0; k < woven.color_count; k++)
        add_color(draft, cut, woven.orders[k], podsim_draft_best_ring(draft),
                  1.0 / woven.color_count);
    if (woven.color_count > 0) return;

    /* Stretches of a snake need no search, but are only lines. */
    const int32_t *snake =
        podsim_groups_walk(draft->pod, &draft->plan->groups, PODSIM_WALK_SNAKE, 0, draft->arena);
    add_color(draft, cut, snake, PODSIM_PATTERN_LINE, 1);
}

void podsim_draft_nested_rings(podsim_draft *draft) {
    nesting cut = nest(draft);
    if (draft->grids->is_box)
        podsim_draft_multicolor_torus(draft); /* Its axes are rings within rings already. */
    else if (cut.rings == 1)
        podsim_draft_multi_ring(draft);
    else
        add_colors(draft, cut);
}

podsim_cost podsim_guess_nested_rings(const podsim_draft *draft) {
    if (draft->grids->is_box) return PODSIM_ENDLESS_COST;
    nesting cut = nest(draft);
    if (cut.rings == 1) return PODSIM_ENDLESS_COST;
    return podsim_rings_floor(draft, cut.cores * cut.stops, cut.stops);
}
