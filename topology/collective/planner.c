/* Keeps what is known about each op on each set of groups, so that nothing is worked out twice. */
#include "topology/collective/planner.h"

#include <podsim/internal/fail.h>

#include "topology/collective/bound.h"
#include "topology/collective/candidates.h"

/* What is known about one op on some groups. */
typedef struct op_plans {
    struct op_plans *children[2]; /* In a tree that branches on each bit of a hash in turn. */
    podsim_candidates candidates;
    bool has_bound;
    podsim_cost unit_bound;
} op_plans;

typedef struct grouping {
    struct grouping *next;
    podsim_groups groups;
    bool is_laid_out; /* Not until an op needs it. */
    podsim_group_layouts layouts;
    op_plans *ops;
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
    *out = planner->groupings = made;
    return PODSIM_OK;
}

static podsim_status check_bytes(double bytes, podsim_error *err) {
    if (isfinite(bytes) && bytes >= 0) return PODSIM_OK;
    return PODSIM_FAIL(err, PODSIM_EINPUT, "a size of %g bytes; it must be finite and at least 0",
                       bytes);
}

static podsim_status find_op_plans(podsim_planner *planner, const podsim_groups *groups,
                                   const podsim_collective *collective, op_plans **out,
                                   podsim_error *err) {
    podsim_collective_op op = collective->op;
    if (!podsim_collective_op_name(op))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "%d is not a podsim_collective_op", (int)op);
    PODSIM_TRY(check_bytes(collective->bytes, err));
    grouping *on;
    PODSIM_TRY(find_grouping(planner, groups, &on, err));

    op_plans **slot = &on->ops;
    for (uint64_t hash = podsim_pairs_hash(collective, groups->size); *slot; hash <<= 1) {
        *out = *slot;
        slot = &(*out)->children[hash >> 63];
        const podsim_plan *blank = &(*out)->candidates.blank;
        if (blank->op == op && podsim_pairs_match(&blank->pairs, collective, groups->size))
            return PODSIM_OK;
    }
    podsim_arena *arena = &planner->arena;
    bool is_direct = podsim_op_is_direct(op);
    if (!on->is_laid_out && !is_direct) {
        on->layouts = podsim_groups_lay_out(&on->groups, &planner->meter, arena);
        on->is_laid_out = !arena->failed;
    }
    *out = PODSIM_NEW(arena, op_plans, 1);
    if (!*out || arena->failed) return PODSIM_OUT_OF_MEMORY(err);
    podsim_candidates *candidates = &(*out)->candidates;
    *candidates =
        (podsim_candidates){.blank = {.op = op, .groups = on->groups},
                            .layouts = is_direct ? (podsim_group_layouts){0} : on->layouts,
                            .meter = &planner->meter,
                            .arena = arena};
    PODSIM_TRY(podsim_pairs_make(collective, groups->size, arena, &candidates->blank.pairs, err));
    *slot = *out;
    return PODSIM_OK;
}

podsim_status podsim_planner_plan(podsim_planner *planner, const podsim_groups *groups,
                                  const podsim_collective *collective, const podsim_plan **plan,
                                  podsim_error *err) {
    op_plans *asked;
    *plan = NULL;
    PODSIM_TRY(find_op_plans(planner, groups, collective, &asked, err));
    return podsim_candidates_choose(&asked->candidates, collective, plan, err);
}

podsim_status podsim_planner_lower_bound(podsim_planner *planner, const podsim_groups *groups,
                                         const podsim_collective *collective, double *seconds,
                                         podsim_error *err) {
    op_plans *asked;
    PODSIM_TRY(find_op_plans(planner, groups, collective, &asked, err));
    const podsim_plan *plan;
    PODSIM_TRY(podsim_candidates_choose(&asked->candidates, collective, &plan, err));
    if (!asked->has_bound)
        PODSIM_TRY(podsim_bound_find(&planner->meter, plan, &asked->unit_bound, err));
    asked->has_bound = true;

    double bound = fmax(asked->unit_bound.latency_seconds,
                        asked->unit_bound.bandwidth_seconds * collective->bytes);
    /* A plan that meets the bound must not seem to beat it by a rounding. */
    double planned = podsim_plan_seconds(plan, collective->bytes);
    *seconds = podsim_is_faster(planned, bound) ? bound : fmin(planned, bound);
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
        if (!podsim_copy_is_needed(copy)) continue;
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
