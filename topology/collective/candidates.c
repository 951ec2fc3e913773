/* Branch and bound: every candidate gets a quick floor on its cost, and only one whose floor leads
 * the field is priced: first on one of its groups, and if it still leads, in full. */
#include "topology/collective/candidates.h"

#include <podsim/internal/fail.h>

#include "topology/collective/price.h"

/* A broken ring of n either stays a ring, and its detours load the neighbours' links; or it runs as
 * a line, which costs an all-reduce hardly more bytes on a link, but n - 2 hops for n / 2 + 2. Up
 * to this size that is no more. */
enum { SHORT_RING = 8 };
/* From so many groups on, pricing one of them costs little beside pricing all. */
enum { MANY_GROUPS = 4 };

typedef struct {
    int32_t longest_opened;
    bool is_packed, is_mirrored, ignores_handovers, is_dimension_ordered;
} variant;

static const variant variants[PODSIM_VARIANTS] = {{0},
                                                  {.longest_opened = SHORT_RING},
                                                  {.longest_opened = INT32_MAX},
                                                  {.is_packed = true},
                                                  {.is_mirrored = true},
                                                  {.ignores_handovers = true},
                                                  {.is_dimension_ordered = true}};

/* Otherwise the mirror image of a rotation of the axes is a rotation too. */
static bool has_three_unlike_axes(const podsim_grid *grid) {
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        const podsim_grid_axis *own = &grid->axes[a], *next = &grid->axes[1 + a % PODSIM_AXES];
        if (own->size == 1 || (own->size == next->size && own->closed == next->closed))
            return false;
    }
    return true;
}

/* Whether a broken ring has more than `above` positions, and at most `through`. */
static bool has_broken_ring(const podsim_grids *grids, int32_t above, int32_t through) {
    for (const podsim_grid *grid = grids->starting + 1; grid < grids->starting + PODSIM_GRID_AXES;
         grid++)
        for (int a = 0; a < PODSIM_GRID_AXES; a++)
            if (grid->axes[a].line_starts && grid->axes[a].size > above &&
                grid->axes[a].size <= through)
                return true;
    return false;
}

/* Whether a variant's plan could differ from those before it, and be faster. */
static bool is_worth_trying(const podsim_candidates *all, podsim_draft_use uses, size_t index) {
    const podsim_pod *pod = all->meter->pod;
    if (variants[index].is_dimension_ordered)
        return all->blank.op == PODSIM_PERMUTE && pod->spec.twisted && !pod->failed_link_count;
    bool sums = podsim_op_reduces(all->blank.op);
    bool differs = index == 0;
    for (int32_t i = 0; i < all->layouts.count && !differs; i++) {
        const podsim_group_layout *layout = &all->layouts.items[i];
        if (variants[index].is_packed)
            differs = uses != PODSIM_USES_MEMBERS &&
                      layout->packed.plain.order.cores != layout->boxed.plain.order.cores;
        else if (variants[index].is_mirrored)
            differs = uses >= (sums ? PODSIM_USES_ALL : PODSIM_USES_AXES) &&
                      has_three_unlike_axes(&layout->boxed.plain);
        else if (variants[index].ignores_handovers)
            differs = uses >= PODSIM_USES_AXES && all->blank.op == PODSIM_ALL_REDUCE &&
                      layout->boxed.plain.order.hole_count;
        else
            differs = uses >= PODSIM_USES_AXES && all->blank.op == PODSIM_ALL_REDUCE &&
                      has_broken_ring(&layout->boxed, variants[index - 1].longest_opened,
                                      variants[index].longest_opened);
    }
    return differs;
}

static podsim_draft draft_of(const podsim_candidates *all, size_t item, int32_t part) {
    const podsim_group_layout *layout = &all->layouts.items[part];
    const variant way = variants[item % PODSIM_VARIANTS];
    return (podsim_draft){.op = all->blank.op,
                          .layout = layout,
                          .grids = way.is_packed ? &layout->packed : &layout->boxed,
                          .longest_opened = way.longest_opened,
                          .is_mirrored = way.is_mirrored,
                          .ignores_handovers = way.ignores_handovers,
                          .pod = all->meter->pod,
                          .router = all->meter->router,
                          .arena = all->arena};
}

static void draft_plan(podsim_candidates *all, size_t item) {
    podsim_plan *plan = all->items[item].plan;
    plan->part_count = all->layouts.count;
    plan->parts = PODSIM_NEW(all->arena, podsim_part, plan->part_count);
    for (int32_t i = 0; i < plan->part_count && !all->arena->failed; i++) {
        podsim_draft draft = draft_of(all, item, i);
        draft.part = &plan->parts[i];
        draft.part->size = draft.layout->size;
        draft.part->slices = draft.layout->slices;
        draft.part->groups = draft.layout->groups;
        podsim_algorithm_at(item / PODSIM_VARIANTS)->draft(&draft);
    }
    if (all->arena->failed) return;
    plan->unit_cost = podsim_plan_price_floor(plan, all->meter);
    all->items[item].state = PODSIM_DRAFTED;
}

static podsim_cost higher(podsim_cost a, podsim_cost b) {
    return (podsim_cost){fmax(a.launch_seconds, b.launch_seconds),
                         fmax(a.latency_seconds, b.latency_seconds),
                         fmax(a.bandwidth_seconds, b.bandwidth_seconds)};
}

/* A plan costs no less than any of its parts. */
static podsim_cost guess_cost(const podsim_candidates *all, size_t item, podsim_guess_fn *guess) {
    podsim_cost most = {0};
    for (int32_t i = 0; i < all->layouts.count; i++) {
        const podsim_draft draft = draft_of(all, item, i);
        most = higher(most, guess(&draft));
    }
    return most;
}

/* Gives a candidate its first floor. */
static void enter(podsim_candidates *all, size_t item) {
    const podsim_algorithm *algorithm = podsim_algorithm_at(item / PODSIM_VARIANTS);
    podsim_candidate *own = &all->items[item];
    if (!is_worth_trying(all, algorithm->uses, item % PODSIM_VARIANTS)) {
        own->state = PODSIM_NEEDLESS;
        return;
    }
    own->plan = podsim_arena_copy(all->arena, &all->blank, 1, sizeof all->blank);
    if (!own->plan) return;
    own->plan->algorithm = podsim_algorithm_name(item / PODSIM_VARIANTS);
    own->plan->is_dimension_ordered = variants[item % PODSIM_VARIANTS].is_dimension_ordered;
    if (all->blank.groups.size == 1) {
        own->state = PODSIM_PRICED;
    } else if (algorithm->guess) {
        own->plan->unit_cost = guess_cost(all, item, algorithm->guess);
        own->state = PODSIM_GUESSED;
    } else {
        draft_plan(all, item);
    }
}

static void price_partly(podsim_candidates *all, size_t item) {
    podsim_plan *plan = all->items[item].plan;
    all->items[item].state = PODSIM_PARTLY_PRICED;
    if (plan->groups.count < MANY_GROUPS) return;
    plan->unit_cost = higher(plan->unit_cost, podsim_plan_price_last_group(plan, all->meter));
}

static void price(podsim_candidates *all, size_t item) {
    podsim_plan_price(all->items[item].plan, all->meter, all->arena);
    if (!all->arena->failed) all->items[item].state = PODSIM_PRICED;
}

/* The first of the allowed candidates that seem fastest. */
static size_t leader(const podsim_candidates *all, uint32_t allowed, double bytes) {
    size_t best = (size_t)__builtin_ctz(allowed) * PODSIM_VARIANTS;
    for (size_t i = best + 1; i < PODSIM_COUNT_OF(all->items); i++)
        if (allowed >> i / PODSIM_VARIANTS & 1 && all->items[i].state != PODSIM_NEEDLESS &&
            podsim_is_faster(podsim_plan_seconds(all->items[i].plan, bytes),
                             podsim_plan_seconds(all->items[best].plan, bytes)))
            best = i;
    return best;
}

podsim_status podsim_candidates_choose(podsim_candidates *candidates,
                                       const podsim_collective *collective,
                                       const podsim_plan **plan, podsim_error *err) {
    uint32_t allowed;
    PODSIM_TRY(podsim_algorithms_allowed(collective, &allowed, err));
    for (size_t i = 0; i < PODSIM_COUNT_OF(candidates->items); i++)
        if (allowed >> i / PODSIM_VARIANTS & 1 && candidates->items[i].state == PODSIM_UNTRIED)
            enter(candidates, i);
    while (!candidates->arena->failed) {
        size_t best = leader(candidates, allowed, collective->bytes);
        if (candidates->items[best].state == PODSIM_PRICED) {
            *plan = candidates->items[best].plan;
            return PODSIM_OK;
        }
        switch (candidates->items[best].state) {
        case PODSIM_GUESSED: draft_plan(candidates, best); break;
        case PODSIM_DRAFTED: price_partly(candidates, best); break;
        default: price(candidates, best);
        }
    }
    return PODSIM_OUT_OF_MEMORY(err);
}
