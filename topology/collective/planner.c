/* Keeps plans, and finds the fastest by branch and bound: every candidate gets a quick floor on its
 * cost, and only one whose floor leads the field is priced in full. */
#include "topology/collective/planner.h"

#include <podsim/internal/fail.h>

#include "topology/collective/algorithms/registry.h"
#include "topology/collective/bound.h"
#include "topology/collective/groups.h"
#include "topology/collective/permute.h"
#include "topology/collective/price.h"

/* Times that are this close, as a ratio, differ only by rounding and count as a tie. */
static const double TIE = 1e-9;

/* A plan and how far it has come. Until it is priced, its cost is only a floor. */
typedef struct {
    podsim_plan *plan;
    enum { UNTRIED, GUESSED, DRAFTED, PRICED } stage;
} candidate;

/* What is known about one op on some groups. */
typedef struct task {
    struct task *next;
    const struct grouping *on;
    podsim_collective_op op;
    podsim_pairs pairs;
    candidate candidates[PODSIM_ALGORITHM_COUNT];
    bool has_bound;
    podsim_cost unit_bound;
} task;

typedef struct grouping {
    struct grouping *next;
    podsim_groups groups;
    podsim_grids grids;
    task *tasks;
} grouping;

struct podsim_planner {
    podsim_meter meter;
    grouping *groupings;
    podsim_arena arena; /* Holds the planner and all that it has made. */
};

podsim_status podsim_planner_create(const podsim_pod *pod, podsim_planner **out,
                                    podsim_error *err) {
    podsim_arena arena = {0};
    *out = NULL;
    podsim_planner *planner = PODSIM_NEW(&arena, podsim_planner, 1);
    if (!planner) return PODSIM_OUT_OF_MEMORY(err);
    planner->arena = arena;
    podsim_status status = podsim_meter_init(&planner->meter, pod, &planner->arena, err);
    if (status)
        podsim_planner_destroy(planner);
    else
        *out = planner;
    return status;
}

void podsim_planner_destroy(podsim_planner *planner) {
    if (!planner) return;
    podsim_meter_release(&planner->meter);
    podsim_arena_release(planner->arena);
}

const podsim_pod *podsim_planner_pod(const podsim_planner *planner) {
    return planner->meter.pod;
}

static podsim_status find_grouping(podsim_planner *planner, const podsim_groups *groups,
                                   grouping **out, podsim_error *err) {
    for (*out = planner->groupings; *out; *out = (*out)->next)
        if (podsim_groups_equal(&(*out)->groups, groups)) return PODSIM_OK;

    PODSIM_TRY(podsim_groups_check(planner->meter.pod, groups, err));
    podsim_arena *arena = &planner->arena;
    grouping *made = PODSIM_NEW(arena, grouping, 1);
    int32_t *cores =
        podsim_arena_copy(arena, groups->cores, podsim_groups_core_count(groups), sizeof *cores);
    if (!made || !cores) return PODSIM_OUT_OF_MEMORY(err);
    *made = (grouping){.next = planner->groupings, .groups = {groups->count, groups->size, cores}};
    if (!podsim_grids_lay_out(&made->grids, &made->groups, &planner->meter, arena))
        return PODSIM_OUT_OF_MEMORY(err);
    *out = planner->groupings = made;
    return PODSIM_OK;
}

static podsim_status check_bytes(double bytes, podsim_error *err) {
    if (isfinite(bytes) && bytes >= 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "a size of %g bytes; it must be finite and at least 0",
                       bytes);
}

static podsim_status find_task(podsim_planner *planner, const podsim_groups *groups,
                               const podsim_collective *collective, task **out, podsim_error *err) {
    podsim_collective_op op = collective->op;
    if (!podsim_collective_op_name(op))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%d is not a podsim_collective_op", (int)op);
    PODSIM_TRY(check_bytes(collective->bytes, err));
    grouping *on;
    PODSIM_TRY(find_grouping(planner, groups, &on, err));

    for (*out = on->tasks; *out; *out = (*out)->next)
        if ((*out)->op == op && podsim_pairs_match((*out)->pairs, collective, groups->size))
            return PODSIM_OK;
    *out = PODSIM_NEW(&planner->arena, task, 1);
    if (!*out) return PODSIM_OUT_OF_MEMORY(err);
    **out = (task){.next = on->tasks, .on = on, .op = op};
    PODSIM_TRY(podsim_pairs_make(collective, groups->size, &planner->arena, &(*out)->pairs, err));
    on->tasks = *out;
    return PODSIM_OK;
}

static podsim_draft draft_of(podsim_planner *planner, const task *asked, podsim_plan *plan) {
    return (podsim_draft){plan, planner->meter.pod, &asked->on->grids, planner->meter.router,
                          &planner->arena};
}

static podsim_status draft_plan(podsim_planner *planner, task *asked, size_t algorithm,
                                podsim_error *err) {
    podsim_plan *plan = asked->candidates[algorithm].plan;
    podsim_draft draft = draft_of(planner, asked, plan);
    podsim_algorithm_draft(algorithm, &draft);
    if (planner->arena.failed) return PODSIM_OUT_OF_MEMORY(err);
    plan->unit_cost = podsim_plan_price_floor(plan, &planner->meter);
    asked->candidates[algorithm].stage = DRAFTED;
    return PODSIM_OK;
}

/* Gives a candidate its first floor. */
static podsim_status enter(podsim_planner *planner, task *asked, size_t algorithm,
                           podsim_error *err) {
    candidate *own = &asked->candidates[algorithm];
    podsim_plan *plan = own->plan = PODSIM_NEW(&planner->arena, podsim_plan, 1);
    if (!plan) return PODSIM_OUT_OF_MEMORY(err);
    plan->op = asked->op;
    plan->algorithm = podsim_algorithm_name(algorithm);
    plan->groups = asked->on->groups;
    plan->targets = asked->pairs.targets;
    plan->sources = asked->pairs.sources;
    const podsim_draft draft = draft_of(planner, asked, plan);
    if (plan->groups.size == 1)
        own->stage = PRICED;
    else if (podsim_algorithm_guess(algorithm, &draft, &plan->unit_cost))
        own->stage = GUESSED;
    else
        return draft_plan(planner, asked, algorithm, err);
    return PODSIM_OK;
}

static podsim_status price_plan(podsim_planner *planner, candidate *own, podsim_error *err) {
    podsim_plan *plan = own->plan;
    const podsim_pod *pod = planner->meter.pod;
    plan->unit_link_bytes = PODSIM_NEW(&planner->arena, double, podsim_pod_resource_count(pod));
    if (!plan->unit_link_bytes) return PODSIM_OUT_OF_MEMORY(err);
    plan->link_count = pod->link_count;
    plan->unit_cost = podsim_plan_price(plan, &planner->meter, plan->unit_link_bytes);
    own->stage = PRICED;
    return PODSIM_OK;
}

/* The first of the allowed algorithms that seem fastest. */
static size_t leader(const task *asked, uint32_t allowed, double bytes) {
    size_t best = (size_t)__builtin_ctz(allowed);
    for (size_t i = best + 1; i < PODSIM_ALGORITHM_COUNT; i++)
        if (allowed >> i & 1 &&
            podsim_plan_seconds(asked->candidates[i].plan, bytes) <
                (1 - TIE) * podsim_plan_seconds(asked->candidates[best].plan, bytes))
            best = i;
    return best;
}

static podsim_status choose(podsim_planner *planner, task *asked,
                            const podsim_collective *collective, const podsim_plan **plan,
                            podsim_error *err) {
    uint32_t allowed;
    PODSIM_TRY(podsim_algorithms_allowed(collective, &allowed, err));
    for (size_t i = 0; i < PODSIM_ALGORITHM_COUNT; i++)
        if (allowed >> i & 1 && asked->candidates[i].stage == UNTRIED)
            PODSIM_TRY(enter(planner, asked, i, err));
    for (;;) {
        size_t algorithm = leader(asked, allowed, collective->bytes);
        candidate *best = &asked->candidates[algorithm];
        if (best->stage == PRICED) {
            *plan = best->plan;
            return PODSIM_OK;
        }
        PODSIM_TRY(best->stage == GUESSED ? draft_plan(planner, asked, algorithm, err)
                                          : price_plan(planner, best, err));
    }
}

podsim_status podsim_planner_plan(podsim_planner *planner, const podsim_groups *groups,
                                  const podsim_collective *collective, const podsim_plan **plan,
                                  podsim_error *err) {
    task *asked;
    *plan = NULL;
    PODSIM_TRY(find_task(planner, groups, collective, &asked, err));
    return choose(planner, asked, collective, plan, err);
}

podsim_status podsim_planner_lower_bound(podsim_planner *planner, const podsim_groups *groups,
                                         const podsim_collective *collective, double *seconds,
                                         podsim_error *err) {
    task *asked;
    PODSIM_TRY(find_task(planner, groups, collective, &asked, err));
    const podsim_plan *plan;
    PODSIM_TRY(choose(planner, asked, collective, &plan, err));
    if (!asked->has_bound)
        PODSIM_TRY(podsim_bound_find(&planner->meter, plan, &asked->unit_bound, err));
    asked->has_bound = true;

    double bound = fmax(asked->unit_bound.latency_seconds,
                        asked->unit_bound.bandwidth_seconds * collective->bytes);
    /* A plan that meets the bound must not seem to beat it by a rounding. */
    double planned = podsim_plan_seconds(plan, collective->bytes);
    *seconds = planned >= (1 - TIE) * bound ? fmin(planned, bound) : bound;
    return PODSIM_OK;
}

podsim_status podsim_planner_load_copies(podsim_planner *planner, const podsim_copy *copies,
                                         int64_t count, podsim_cost *cost, double *resource_bytes,
                                         podsim_error *err) {
    podsim_meter *meter = &planner->meter;
    for (int64_t i = 0; i < count; i++) {
        PODSIM_TRY(podsim_core_check(meter->pod, copies[i].from_core, err));
        PODSIM_TRY(podsim_core_check(meter->pod, copies[i].to_core, err));
        PODSIM_TRY(check_bytes(copies[i].bytes, err));
    }
    int32_t most_hops = -1;
    for (int64_t i = 0; i < count; i++) {
        podsim_copy copy = copies[i];
        if (copy.from_core == copy.to_core || copy.bytes == 0) continue;
        int32_t hops = podsim_meter_add(meter, copy.from_core, copy.to_core, copy.bytes);
        most_hops = PODSIM_MAX(most_hops, hops);
    }
    *cost = (podsim_cost){0};
    if (most_hops < 0) return PODSIM_OK;
    cost->launch_seconds = meter->pod->spec.chip.launch_overhead;
    cost->latency_seconds = podsim_meter_latency(meter, most_hops);
    cost->bandwidth_seconds = podsim_meter_drain(meter, resource_bytes);
    return PODSIM_OK;
}

podsim_status podsim_planner_price_copies(podsim_planner *planner, const podsim_copy *copies,
                                          int64_t count, podsim_cost *cost, double *link_bytes,
                                          podsim_error *err) {
    const podsim_pod *pod = planner->meter.pod;
    if (!link_bytes || pod->spec.slices == 1) /* Then only links can be loaded. */
        return podsim_planner_load_copies(planner, copies, count, cost, link_bytes, err);
    double *bytes = calloc((size_t)podsim_pod_resource_count(pod), sizeof *bytes);
    if (!bytes) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = podsim_planner_load_copies(planner, copies, count, cost, bytes, err);
    for (int32_t link = 0; link < pod->link_count; link++) link_bytes[link] += bytes[link];
    free(bytes);
    return status;
}
