/* Several rings through all chips of the group, each with an equal part of the buffer. A group that
 * is no box, or that has lost a link, has no grid whose lines keep to their own links, and the
 * lines of a mesh load them unevenly; rings can still be woven to do better. All-gather of V bytes
 * among N, on K rings of which S share a link: N / 2 steps, and S V (N - 1) / 2KN on each link. */
#include "topology/collective/algorithms/registry.h"
#include "topology/collective/groups.h"
#include "topology/collective/weave.h"

/* The last that the chips have links for, and that the search can weave, is used. */
static const struct {
    int32_t rings, sharing, links;
} patterns[] = {{1, 1, 2}, {3, 2, 3}, {2, 1, 4}, {PODSIM_MAX_RINGS, 2, PODSIM_MAX_RINGS}};

/* The work for each pattern: a move takes about a microsecond. */
enum { LEAST_MOVES = 3000, MOVES_PER_CORE = 2 };

typedef struct {
    const podsim_draft *draft;
    const podsim_groups *groups;
    podsim_weave weave;
    int32_t *member_at;                /* [core]: its number + 1 in the group in hand, or 0. */
    int32_t *tours[PODSIM_MAX_RINGS];  /* [group][position]: where the search starts. */
    int32_t *orders[PODSIM_MAX_RINGS]; /* [group][position]: what it found. */
} loom;

/* Lists a group's chips for each ring. A tour meets the cores of a chip one after another. */
static void thread_chips(loom *l, int32_t group) {
    podsim_weave *weave = &l->weave;
    const int32_t *cores = podsim_groups_members(l->groups, group);
    for (int32_t k = 0; k < weave->ring_count; k++) {
        const int32_t *tour = l->tours[k] + (ptrdiff_t)group * l->groups->size;
        weave->length = 0;
        for (int32_t p = 0; p < l->groups->size; p++) {
            int32_t chip = podsim_pod_chip_of(weave->pod, cores[tour[p]]);
            if (p == 0 || chip != weave->chips[k][weave->length - 1])
                weave->chips[k][weave->length++] = chip;
        }
    }
}

/* Turns the rings of chips back into orders of members. */
static void record_orders(loom *l, int32_t group) {
    const podsim_weave *weave = &l->weave;
    const int32_t *cores = podsim_groups_members(l->groups, group);
    int32_t size = l->groups->size, per_chip = weave->pod->spec.chip.cores;
    for (int32_t m = 0; m < size; m++) l->member_at[cores[m]] = m + 1;
    for (int32_t k = 0; k < weave->ring_count; k++)
        for (int32_t i = 0, p = group * size; i < weave->length * per_chip; i++) {
            int32_t member = l->member_at[weave->chips[k][i / per_chip] * per_chip + i % per_chip];
            if (member) l->orders[k][p++] = member - 1;
        }
    for (int32_t m = 0; m < size; m++) l->member_at[cores[m]] = 0;
}

/* Weaves each group by itself, into new orders. Returns whether all of them came out. */
static bool weave_groups(loom *l, size_t pattern) {
    podsim_weave *weave = &l->weave;
    podsim_arena *arena = l->draft->arena;
    int32_t cores = podsim_groups_core_count(l->groups);
    weave->ring_count = patterns[pattern].rings;
    weave->sharing = patterns[pattern].sharing;
    weave->moves_left = LEAST_MOVES + (int64_t)MOVES_PER_CORE * cores;
    for (int32_t k = 0; k < weave->ring_count; k++) {
        l->orders[k] = PODSIM_NEW(arena, int32_t, cores);
        if (l->tours[k]) continue;
        l->tours[k] = podsim_groups_tour(weave->pod, l->groups, k, arena);
        weave->chips[k] = PODSIM_NEW(arena, int32_t, l->groups->size);
        weave->places[k] = PODSIM_NEW(arena, int32_t, weave->pod->chip_count);
    }
    if (arena->failed) return false;
    for (int32_t g = 0; g < l->groups->count; g++) {
        thread_chips(l, g);
        /* Most pods have no odd cycle, so other shapes may have no ring of single links. */
        weave->most_hops = l->draft->grids->is_box && weave->length % 2 == 0 ? 1 : 2;
        if (!podsim_weave_mend(weave)) return false;
        record_orders(l, g);
    }
    return true;
}

void podsim_draft_multi_ring(podsim_draft *draft) {
    const podsim_pod *pod = draft->pod;
    loom l = {.draft = draft,
              .groups = &draft->plan->groups,
              .weave = {.pod = pod,
                        .router = draft->router,
                        .loads = PODSIM_NEW(draft->arena, double, pod->link_count)},
              .member_at = PODSIM_NEW(draft->arena, int32_t, pod->core_count)};
    loom best = {0};
    for (size_t i = 0; i < PODSIM_COUNT_OF(patterns); i++) {
        if (patterns[i].links > draft->grids->least_links || !weave_groups(&l, i)) break;
        best = l;
    }
    for (int32_t k = 0; k < best.weave.ring_count; k++) {
        podsim_course course = {.order = best.orders[k]};
        podsim_course_add(&course, l.groups->size, 1, PODSIM_PATTERN_HALFWAY);
        podsim_draft_add_both_ways(draft, &course, 1.0 / best.weave.ring_count);
    }
    if (best.weave.ring_count == 0) podsim_draft_mesh_ring(draft);
}

double podsim_multi_ring_floor_seconds(const podsim_pod *pod, const podsim_grids *grids,
                                       int32_t group_size, const podsim_collective *collective) {
    const podsim_chip *chip = &pod->spec.chip;
    int32_t links = PODSIM_MIN(grids->least_links, PODSIM_MAX_RINGS);
    if (links < patterns[0].links) return INFINITY; /* It is then a mesh_ring. */
    int32_t steps = group_size > chip->cores ? group_size / 2 : 0;
    double bytes = steps ? collective->bytes * (group_size - 1) / group_size / links : 0;
    double lap = steps * chip->hop_latency + bytes / (chip->link_bandwidth * chip->link_efficiency);
    return chip->launch_overhead + (collective->op == PODSIM_ALL_REDUCE ? 2 * lap : lap);
}
