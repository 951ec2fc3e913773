#include "topology/collective/rings.h"

#include "topology/collective/price.h"
#include "topology/collective/ring_search.h"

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
    podsim_ring_search search;
    podsim_chip_ring rings[PODSIM_MAX_COLORS];    /* Of the run of members in hand. */
    bool *is_member;                              /* [core]: scratch, left zeroed. */
    podsim_member_order tours[PODSIM_MAX_COLORS]; /* Where the search starts. */
} finder;

/* A tour meets the cores of a chip one after another. */
static void list_chips(const finder *f, const int32_t *cores, podsim_chip_ring *ring) {
    ring->length = 0;
    for (int32_t p = 0; p < f->draft->layout->width && cores[p] >= 0; p++) {
        int32_t chip = podsim_pod_chip_of(f->draft->pod, cores[p]);
        if (p == 0 || chip != ring->chips[ring->length - 1]) ring->chips[ring->length++] = chip;
    }
}

/* Puts those cores in the order of a ring of their chips. */
static void follow_ring(const finder *f, const podsim_chip_ring *ring, int32_t *cores) {
    int32_t per_chip = f->draft->pod->spec.chip.cores;
    for (int32_t p = 0; p < f->draft->layout->width && cores[p] >= 0; p++)
        f->is_member[cores[p]] = true;
    for (int32_t i = 0; i < ring->length * per_chip; i++) {
        int32_t core = ring->chips[i / per_chip] * per_chip + i % per_chip;
        if (f->is_member[core]) *cores++ = core;
        f->is_member[core] = false;
    }
}

static bool search_run(finder *f, int32_t first, const podsim_rings *out) {
    for (int32_t k = 0; k < out->color_count; k++)
        list_chips(f, out->orders[k].cores + first, &f->rings[k]);
    if (!podsim_ring_search_run(&f->search)) return false;
    for (int32_t k = 0; k < out->color_count; k++)
        follow_ring(f, &f->rings[k], out->orders[k].cores + first);
    return true;
}

/* Searches each run of members by itself. Returns whether all of them came out. */
static bool search_runs(finder *f, density wanted, podsim_rings *out) {
    const podsim_group_layout *layout = f->draft->layout;
    podsim_arena *arena = f->draft->arena;
    int32_t length = podsim_member_order_length(&layout->numbered);
    f->search.sharing = wanted.sharing;
    f->search.moves_left = LEAST_MOVES + (int64_t)MOVES_PER_CORE * length;
    f->search.ring_count = out->color_count = wanted.colors;
    for (int32_t k = 0; k < wanted.colors; k++) {
        if (!f->tours[k].cores)
            f->tours[k] = podsim_member_order_toured(f->draft->pod, &layout->numbered,
                                                     layout->width, k, arena);
        if (arena->failed) return false;
        out->orders[k] = f->tours[k];
        out->orders[k].repeats_in_slices = false;
        out->orders[k].cores = podsim_arena_copy(arena, f->tours[k].cores, length, sizeof(int32_t));
    }
    bool is_found = !arena->failed;
    for (int32_t first = 0; is_found && first < length; first += layout->width)
        is_found = search_run(f, first, out);
    return is_found;
}

static bool has_odd_side(const podsim_grid *grid) {
    for (int a = 1; a < PODSIM_GRID_AXES; a++)
        if (grid->axes[a].size > 1 && grid->axes[a].size % 2) return true;
    return false;
}

/* Rings of single links have the least latency, but most pods have no odd cycle, so only a box of
 * an even number of chips is sure to have one. Edges of two hops leave the search more room, which
 * it needs on a box only if a side is odd. */
static bool search_density(finder *f, density wanted, podsim_rings *out) {
    const podsim_group_layout *layout = f->draft->layout;
    if (wanted.links > layout->least_links) return false;
    int32_t longest = layout->is_box && !has_odd_side(&layout->boxed.plain) ? 1 : 2;
    f->search.most_hops = layout->is_box && layout->chips % 2 == 0 ? 1 : 2;
    for (; f->search.most_hops <= longest; f->search.most_hops++)
        if (search_runs(f, wanted, out)) return true;
    return false;
}

podsim_rings podsim_rings_find(const podsim_draft *draft) {
    const podsim_pod *pod = draft->pod;
    podsim_arena scratch = {0};
    finder f = {.draft = draft, .is_member = PODSIM_NEW(&scratch, bool, pod->core_count)};
    f.search = (podsim_ring_search){.pod = pod,
                                    .router = draft->router,
                                    .rings = f.rings,
                                    .places = PODSIM_NEW(&scratch, int32_t, pod->chip_count),
                                    .loads = PODSIM_NEW(&scratch, double, pod->link_count)};
    for (int32_t k = 0; k < PODSIM_MAX_COLORS; k++)
        f.rings[k].chips = PODSIM_NEW(&scratch, int32_t, draft->layout->width);
    draft->arena->failed |= scratch.failed;
    podsim_rings best = {0}, tried = {0};
    for (size_t i = 0; i < PODSIM_COUNT_OF(densities) && !scratch.failed; i++) {
        if (!search_density(&f, densities[i], &tried)) break;
        best = tried;
    }
    podsim_arena_release(scratch);
    return best;
}

podsim_cost podsim_rings_floor(const podsim_draft *draft, int32_t links) {
    const podsim_chip *chip = &draft->pod->spec.chip;
    const podsim_group_layout *layout = draft->layout;
    int32_t passes = draft->op == PODSIM_ALL_REDUCE ? 2 : 1, width = layout->width;
    int32_t hops = passes * (layout->chips / 2);
    podsim_cost cost = {chip->launch_overhead, hops * chip->hop_latency, 0};
    if (layout->chips > 1)
        cost.bandwidth_seconds =
            passes * (width - 1.0) / width / links / podsim_chip_link_bytes_per_s(chip);
    if (layout->slices == 1 || draft->op == PODSIM_BROADCAST) return cost;

    int32_t steps = passes * (layout->slices / 2);
    cost.latency_seconds += steps * chip->dcn_latency;
    cost.bandwidth_seconds += podsim_dcn_floor_seconds(
        draft->pod, passes * (layout->slices - 1.0) * layout->numbered.group_count);
    return cost;
}
