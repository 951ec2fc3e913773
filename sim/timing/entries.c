#include "sim/timing/entries.h"

#include <podsim/internal/compare.h>

typedef PODSIM_LIST(const podsim_plan *) plan_list;

bool podsim_step_lists(const podsim_step *step, int32_t node) {
    const podsim_step_node *own = podsim_step_get_node(step, node);
    return own->kind == PODSIM_STEP_COLLECTIVE
               ? step->groups.items[own->groups].groups.size > 1
               : own->kind != PODSIM_STEP_JOIN && own->kind != PODSIM_STEP_STALL;
}

static int64_t number_plan(plan_list *plans, const podsim_plan *plan) {
    for (int64_t i = 0; i < plans->count; i++)
        if (plans->items[i] == plan) return i;
    PODSIM_APPEND(plans, plan); /* NOLINT(bugprone-sizeof-expression): the items are pointers. */
    return plans->count - 1;
}

static podsim_entry entry_of(const podsim_timeline *timeline, int32_t id, plan_list *plans) {
    const podsim_step *step = timeline->workload->step;
    const podsim_step_node *node = podsim_step_get_node(step, id);
    const podsim_span *span = &timeline->spans[id];
    podsim_entry entry = {.name = podsim_step_node_name(step, id),
                          .kind = node->kind == PODSIM_STEP_BLOCK && node->is_pipelined
                                      ? PODSIM_PIPELINE_KIND
                                      : podsim_step_kind_name(node->kind),
                          .node = id,
                          .stage = node->core_class - 1,
                          .repeat = span->runs < 0x1p63 ? (int64_t)span->runs : INT64_MAX,
                          .start_seconds = span->start_seconds,
                          .end_seconds = span->end_seconds,
                          .seconds = span->seconds,
                          .waiting_seconds = span->waiting_seconds,
                          .exposed_seconds = span->exposed_seconds,
                          .plan = -1};
    if (!span->plan) return entry;
    const podsim_step_groups *groups = &step->groups.items[node->groups];
    entry.op = podsim_collective_op_name(node->collective.op);
    entry.algorithm = podsim_plan_algorithm(span->plan);
    entry.over = groups->label;
    entry.groups = groups->groups.count;
    entry.group_size = groups->groups.size;
    if (node->collective.targets) { /* Its groups are its pairs. */
        int64_t pairs = 0;
        for (int32_t member = 0; member < groups->groups.size; member++)
            pairs +=
                node->collective.targets[member] >= 0 && node->collective.targets[member] != member;
        entry.groups *= pairs;
        entry.group_size = 2;
    }
    entry.bytes = node->collective.bytes;
    entry.plan = number_plan(plans, span->plan);
    return entry;
}

podsim_status podsim_entries_list(const podsim_timeline *timeline, podsim_entries *entries,
                                  podsim_error *err) {
    const podsim_step *step = timeline->workload->step;
    int64_t block_at_depth[PODSIM_MAX_BLOCK_DEPTH + 2] = {-1};
    plan_list plans = {0};
    *entries = (podsim_entries){0};
    for (int32_t id = 0; id < step->vertices.count; id++) {
        if (!podsim_step_lists(step, id)) continue;
        int32_t depth = step->vertices.items[id].depth;
        podsim_entry entry = entry_of(timeline, id, &plans);
        entry.block = block_at_depth[depth];
        block_at_depth[depth + 1] = entries->count;
        PODSIM_APPEND(entries, entry);
    }
    free(plans.items);
    return entries->failed || plans.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}

podsim_status podsim_entries_find_cutoff(const podsim_entries *entries, int64_t room,
                                         double *cutoff_seconds, podsim_error *err) {
    *cutoff_seconds = -1;
    if (entries->count <= room) return PODSIM_OK;
    double *seconds = malloc((size_t)entries->count * sizeof *seconds);
    if (!seconds) return PODSIM_OUT_OF_MEMORY(err);
    for (int64_t i = 0; i < entries->count; i++) seconds[i] = entries->items[i].seconds;
    qsort(seconds, (size_t)entries->count, sizeof *seconds, podsim_compare_double);
    *cutoff_seconds = seconds[entries->count - 1 - room];
    free(seconds);
    return PODSIM_OK;
}
