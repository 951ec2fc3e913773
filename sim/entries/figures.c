#include "sim/entries/figures.h"

#include <strings.h>

#include <podsim/precision.h>

#include "topology/collective/algorithms/registry.h"
#include "topology/collective/permute.h"
#include "topology/factors.h"
#include "topology/packing.h"

static bool is(const char *text, const char *word) {
    return text && strcasecmp(text, word) == 0;
}

static bool has_own_mesh(const podsim_entry_place *place) {
    return podsim_machine_has_named_mesh(place->machine);
}

/* How many cores share out the figures. */
static podsim_status count_sharers(const podsim_entry_place *place, const char *split,
                                   int64_t *sharers, podsim_error *err) {
    const podsim_mesh *mesh = place->machine->mesh;
    const podsim_assignment *assignment = place->machine->assignment;
    bool names_axis = podsim_mesh_find_axis(mesh, split) != PODSIM_NO_AXIS;
    *sharers = 1;
    if (!names_axis && is(split, "none")) return PODSIM_OK;
    if (!names_axis && (is(split, "all") || is(split, "cores"))) {
        *sharers = assignment->cores_per_replica;
        if (is(split, "all")) *sharers *= assignment->replica_count;
        if (place->is_pinned) *sharers /= podsim_mesh_axis_size(mesh, PODSIM_STAGE_AXIS);
        return PODSIM_OK;
    }
    podsim_mesh_selection axes;
    if (podsim_mesh_select(mesh, split, &axes, err))
        return podsim_error_prefix(err, "split takes none, all, cores or mesh axes: ");
    *sharers = podsim_mesh_selection_size(mesh, &axes);
    return PODSIM_OK;
}

static double per_core(const podsim_entry_place *place, double fixed, double per_example,
                       int64_t sharers) {
    return (fixed + per_example * (double)place->batch) / (double)sharers;
}

static podsim_status find_dtype(const podsim_config *config, const podsim_entry_config *entry,
                                podsim_dtype *dtype, podsim_error *err) {
    const char *name = entry->policy ? entry->policy : config->precision.policy;
    podsim_policy policy = {.infers = true};
    if (name) PODSIM_TRY(podsim_policy_parse(name, &policy, err));
    if (policy.infers) PODSIM_TRY(podsim_policy_parse(config->precision.floatx, &policy, err));
    *dtype = policy.compute;
    return PODSIM_OK;
}

static podsim_status describe_compute(const podsim_entry_place *place,
                                      const podsim_entry_config *entry, podsim_compute *work,
                                      podsim_error *err) {
    int64_t sharers;
    PODSIM_TRY(count_sharers(place, entry->split ? entry->split : "cores", &sharers, err));
    *work = (podsim_compute){
        .flops = per_core(place, entry->flops, entry->flops_per_example, sharers),
        .bytes = per_core(place, entry->bytes, entry->bytes_per_example, sharers),
        .precision = podsim_config_matmul_precision(place->config, PODSIM_MATMUL_DEFAULT),
        .is_overhead = entry->recomputed,
        .efficiency = isnan(entry->efficiency) ? 0 : entry->efficiency,
        .seconds = entry->duration,
    };
    const int32_t *sides = entry->product.items;
    if (sides && entry->product.count != 3)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a product is [m, n, k], but this has %d numbers",
                           entry->product.count);
    if (sides) {
        /* On a mesh the batch is the whole job's, so it is dealt out before any column is. */
        int64_t batch_sharers = has_own_mesh(place) ? podsim_gcd(sharers, place->batch) : 1;
        work->product[0] = sides[0] * (place->batch / batch_sharers);
        work->product[1] = podsim_ceil_div(sides[1], sharers / batch_sharers);
        work->product[2] = sides[2];
    }
    return find_dtype(place->config, entry, &work->dtype, err);
}

static podsim_status add_replica_groups(const podsim_entry_place *place,
                                        const podsim_entry_config *entry, podsim_scope scope,
                                        int32_t *id, podsim_error *err) {
    const podsim_assignment *assignment = place->machine->assignment;
    int32_t group_size = place->config->model.group_size;
    if (entry->group_size != PODSIM_UNSET) {
        group_size = entry->group_size;
        PODSIM_TRY(podsim_group_size_check(group_size, assignment->replica_count, err));
    }
    return podsim_workload_add_groups(place->workload, assignment, scope, group_size, id, err);
}

bool podsim_entry_passes_on(const podsim_entry_config *entry) {
    return entry->type == PODSIM_PERMUTE && strcmp(entry->over, PODSIM_STAGE_AXIS) == 0;
}

static podsim_status add_mesh_groups(const podsim_entry_place *place,
                                     const podsim_entry_config *entry, int32_t *id,
                                     podsim_error *err) {
    bool spans_stages = place->next_stage != PODSIM_UNSET && podsim_entry_passes_on(entry);
    const podsim_mesh *mesh = place->machine->mesh;
    podsim_mesh_selection axes;
    if (podsim_mesh_select(mesh, entry->over, &axes, err))
        return podsim_error_prefix(
            err, has_own_mesh(place) ? "over: " : "over takes group, or the axes of a mesh: ");
    int32_t stage = spans_stages ? PODSIM_UNSET : place->stage;
    for (int32_t i = 0; stage != PODSIM_UNSET && i < axes.count; i++)
        if (axes.axes[i] == podsim_mesh_find_axis(mesh, PODSIM_STAGE_AXIS))
            return PODSIM_FAIL(err, PODSIM_EINPUT,
                               "this runs on one stage, so it cannot be over '%.100s'; in a "
                               "pipeline, a permute over stage sends to the next one",
                               entry->over);
    return podsim_workload_add_mesh_groups(place->workload, mesh, &axes, stage, id, err);
}

/* The member that each member sends to, in the arena; NULL for a plain shift. */
static podsim_status find_targets(const podsim_entry_place *place, const podsim_entry_config *entry,
                                  podsim_step_node *node, podsim_arena *arena, podsim_error *err) {
    const int32_t to_next_stage[] = {place->stage, place->next_stage};
    podsim_ints pairs = entry->pairs;
    if (place->next_stage != PODSIM_UNSET && podsim_entry_passes_on(entry))
        pairs = (podsim_ints){to_next_stage, 1, {2}};
    if (!pairs.items || node->groups < 0) return PODSIM_OK;
    if (pairs.count > 0 && pairs.inner[0] != 2)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "a pair is [source, target], but these have %d numbers", pairs.inner[0]);
    int32_t size = place->workload->step->groups.items[node->groups].groups.size;
    int32_t *targets = PODSIM_NEW(arena, int32_t, size);
    if (!targets) return PODSIM_OUT_OF_MEMORY(err);
    node->collective.targets = targets;
    return podsim_targets_from_pairs(pairs.items, pairs.count, size, targets, err);
}

static podsim_status describe_collective(const podsim_entry_place *place,
                                         const podsim_entry_config *entry, podsim_step_node *node,
                                         podsim_arena *arena, podsim_error *err) {
    static const char *const scopes[] = {[PODSIM_OVER_REPLICAS] = "replicas",
                                         [PODSIM_OVER_GROUP] = "group",
                                         [PODSIM_OVER_CORES] = "cores"};
    podsim_scope scope = 0;
    while (scope < PODSIM_COUNT_OF(scopes) && !is(entry->over, scopes[scope])) scope++;
    bool is_over_mesh = has_own_mesh(place) || scope == PODSIM_COUNT_OF(scopes);
    if (entry->group_size != PODSIM_UNSET && (is_over_mesh || scope != PODSIM_OVER_GROUP))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a group_size needs 'over: group', and no mesh");
    PODSIM_TRY(is_over_mesh ? add_mesh_groups(place, entry, &node->groups, err)
                            : add_replica_groups(place, entry, scope, &node->groups, err));

    int64_t sharers;
    const char *usual_split = is_over_mesh || scope == PODSIM_OVER_CORES ? "none" : "cores";
    PODSIM_TRY(count_sharers(place, entry->split ? entry->split : usual_split, &sharers, err));
    node->kind = PODSIM_STEP_COLLECTIVE;
    node->collective = (podsim_collective){
        .op = (podsim_collective_op)entry->type,
        .shift = entry->shift,
        .bytes = per_core(place, entry->bytes, entry->bytes_per_example, sharers),
        .algorithm = entry->algorithm,
    };
    PODSIM_TRY(find_targets(place, entry, node, arena, err));
    /* The scheduler refuses a wrong algorithm too, but cannot say where it was written. */
    uint32_t allowed = 0;
    return podsim_algorithms_allowed(&node->collective, &allowed, err);
}

static podsim_status describe_host_transfer(const podsim_entry_place *place,
                                            const podsim_entry_config *entry,
                                            podsim_step_node *node, podsim_error *err) {
    int64_t sharers;
    PODSIM_TRY(count_sharers(place, entry->split ? entry->split : "cores", &sharers, err));
    node->kind = PODSIM_STEP_HOST_TRANSFER;
    node->host_bytes = per_core(place, entry->bytes, entry->bytes_per_example, sharers);
    node->to_host = entry->type == PODSIM_ENTRY_TO_HOST;
    return PODSIM_OK;
}

static podsim_status check_in_pipeline(const podsim_entry_place *place,
                                       const podsim_entry_config *entry, podsim_error *err) {
    if (place->microbatches == 0) return PODSIM_OK;
    if (podsim_entry_passes_on(entry) && (entry->pairs.items || entry->shift != 1))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "in a pipeline, a permute over stage sends to the next stage; leave out "
                           "'%s', or move it out of the pipeline",
                           entry->pairs.items ? "pairs" : "shift");
    long long batch = place->workload->examples, microbatches = place->microbatches;
    if (microbatches > batch &&
        (entry->flops_per_example > 0 || entry->bytes_per_example > 0 || entry->product.items))
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "this is priced by the example, but its pipeline cuts a batch of %lld "
                           "into %lld microbatches; raise data.global_batch, or lower the "
                           "pipeline's repeat",
                           batch, microbatches);
    return PODSIM_OK;
}

podsim_status podsim_entry_add(const podsim_entry_place *place, const podsim_entry_config *entry,
                               const char *name, int32_t *id, podsim_error *err) {
    PODSIM_TRY(check_in_pipeline(place, entry, err));
    podsim_status status;
    podsim_arena arena = {0};
    podsim_step_node node = {.repeat = entry->repeat, .core_class = place->stage + 1};
    if (entry->type < PODSIM_COLLECTIVE_OPS)
        status = describe_collective(place, entry, &node, &arena, err);
    else if (entry->type == PODSIM_ENTRY_COMPUTE)
        status = describe_compute(place, entry, &node.compute, err);
    else
        status = describe_host_transfer(place, entry, &node, err);
    if (!status) *id = podsim_step_add(place->workload->step, &node, name);
    podsim_arena_release(arena);
    return status;
}

podsim_status podsim_entry_hold(const podsim_entry_place *place, const podsim_memory_config *item,
                                podsim_error *err) {
    int64_t sharers;
    PODSIM_TRY(count_sharers(place, item->split, &sharers, err));
    podsim_workload_hold(place->workload, item->name,
                         per_core(place, item->bytes, item->bytes_per_example, sharers));
    return PODSIM_OK;
}
