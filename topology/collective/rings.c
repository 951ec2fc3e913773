#include "topology/collective/rings.h"

#include "topology/collective/orders.h"
#include "topology/collective/price.h"
#include "topology/collective/weave.h"

/* From the slowest to the fastest: so many colours, of which `sharing` may meet on a link, on chips
 * with at least so many links. */
typedef struct {
    int32_t colors, sharing, links;
} density;

static const density densities[] = {
    {1, 1, 2}, {3, 2, 3}, {2, 1, 4}, {PODSIM_MAX_COLORS, 2, PODSIM_MAX_COLORS}};

/* The work for each density: a move takes about a microsecond. */
enum { LEAST_MOVES = 3000, MOVES_PER_CORE = 2 };

typedef struct {
    const podsim_draft *draft;
    const podsim_groups *groups;
    int32_t ring_size;
    podsim_weave weave;                /* Of the group in hand: its rings, colour by colour. */
    int32_t *chips;                    /* [colour][position]: room for those rings. */
    int32_t *member_at;                /* [core]: its number + 1 in the ring in hand, or 0. */
    int32_t *walks[PODSIM_MAX_COLORS]; /* [group][position]: where the search starts. */
} loom;

/* Lists the chips of some members. A walk meets the cores of a chip one after another. */
static void thread_ring(const loom *l, const int32_t *cores, const int32_t *members,
                        podsim_weave_ring *ring) {
    ring->length = 0;
    for (int32_t p = 0; p < l->ring_size; p++) {
        int32_t chip = podsim_pod_chip_of(l->weave.pod, cores[members[p]]);
        if (p == 0 || chip != ring->chips[ring->length - 1]) ring->chips[ring->length++] = chip;
    }
}

/* Turns that ring of chips back into an order of those members. */
static void record_ring(const loom *l, const int32_t *cores, const int32_t *members,
                        const podsim_weave_ring *ring, int32_t *order) {
    int32_t per_chip = l->weave.pod->spec.chip.cores;
    for (int32_t p = 0; p < l->ring_size; p++) l->member_at[cores[members[p]]] = members[p] + 1;
    for (int32_t i = 0; i < ring->length * per_chip; i++) {
        int32_t *member = &l->member_at[ring->chips[i / per_chip] * per_chip + i % per_chip];
        if (*member) *order++ = *member - 1;
        *member = 0;
    }
}

static bool weave_group(loom *l, int32_t group, const podsim_rings *out) {
    podsim_weave *weave = &l->weave;
    const int32_t *cores = podsim_groups_members(l->groups, group);
    int32_t begin = group * l->groups->size, end = begin + l->groups->size;
    podsim_weave_ring *ring = weave->rings;
    for (int32_t k = 0, *chips = l->chips; k < out->color_count; k++)
        for (int32_t at = begin; at < end; at += l->ring_size, chips += l->ring_size) {
            ring->chips = chips;
            thread_ring(l, cores, l->walks[k] + at, ring++);
        }
    weave->ring_count = (int32_t)(ring - weave->rings);
    /* Most pods have no odd cycle, so other shapes may have no ring of single links. */
    weave->most_hops = l->draft->grids->is_box && weave->rings->length % 2 == 0 ? 1 : 2;
    if (!podsim_weave_mend(weave)) return false;

    ring = weave->rings;
    for (int32_t k = 0; k < out->color_count; k++)
        for (int32_t at = begin; at < end; at += l->ring_size)
            record_ring(l, cores, l->walks[k] + at, ring++, out->orders[k] + at);
    return true;
}

/* Weaves each group by itself. Returns whether all of them came out. */
static bool weave_groups(loom *l, density wanted, podsim_rings *out) {
    podsim_arena *arena = l->draft->arena;
    int32_t cores = podsim_groups_core_count(l->groups);
    podsim_walk walk = l->ring_size < l->groups->size ? PODSIM_WALK_SNAKE : PODSIM_WALK_TOUR;
    l->weave.sharing = wanted.sharing;
    l->weave.moves_left = LEAST_MOVES + (int64_t)MOVES_PER_CORE * cores;
    out->color_count = wanted.colors;
    for (int32_t k = 0; k < wanted.colors; k++) {
        out->orders[k] = PODSIM_NEW(arena, int32_t, cores);
        if (!out->orders[k]) return false;
        if (!l->walks[k]) l->walks[k] = podsim_groups_walk(l->weave.pod, l->groups, walk, k, arena);
    }
    bool is_woven = !arena->failed;
    for (int32_t g = 0; is_woven && g < l->groups->count; g++) is_woven = weave_group(l, g, out);
    return is_woven;
}

podsim_rings podsim_rings_weave(const podsim_draft *draft, int32_t ring_size) {
    const podsim_pod *pod = draft->pod;
    podsim_arena *arena = draft->arena;
    int64_t positions = (int64_t)PODSIM_MAX_COLORS * draft->plan->groups.size;
    loom l = {.draft = draft,
              .groups = &draft->plan->groups,
              .ring_size = ring_size,
              .weave = {.pod = pod,
                        .router = draft->router,
                        .rings = PODSIM_NEW(arena, podsim_weave_ring, positions / ring_size),
                        .places = PODSIM_NEW(arena, int32_t, pod->chip_count),
                        .loads = PODSIM_NEW(arena, double, pod->link_count)},
              .chips = PODSIM_NEW(arena, int32_t, positions),
              .member_at = PODSIM_NEW(arena, int32_t, pod->core_count)};
    podsim_rings best = {0}, tried = {0};
    if (!l.weave.rings || !l.chips || !l.member_at) return best;
    for (size_t i = 0; i < PODSIM_COUNT_OF(densities); i++) {
        if (densities[i].links > draft->grids->least_links) break;
        if (!weave_groups(&l, densities[i], &tried)) break;
        best = tried;
    }
    return best;
}

podsim_cost podsim_rings_floor(const podsim_draft *draft, int32_t ring_size, int32_t stops) {
    const podsim_chip *chip = &draft->pod->spec.chip;
    int32_t links = PODSIM_MAX(PODSIM_MIN(draft->grids->least_links, PODSIM_MAX_COLORS), 1);
    int64_t laps = ring_size <= chip->cores ? 0 : draft->plan->op == PODSIM_ALL_REDUCE ? 2 : 1;
    double bytes = (double)laps * (stops - 1) / stops / links;
    return podsim_cost_on(draft->pod, laps * (stops / 2),
                          bytes / (chip->link_bandwidth * chip->link_efficiency));
}
