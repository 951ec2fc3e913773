#include "sim/predict/scale.h"

#include <podsim/precision.h>

#include "topology/collective/algorithms/registry.h"
#include "topology/packing.h"

typedef struct {
    const podsim_config *config;
    int64_t replicas, cores_per_replica;
    int64_t batch; /* Of one replica. */
} layout;

static int64_t sharers(const layout *on, int32_t split) {
    return (split & PODSIM_SPLIT_CORES ? on->cores_per_replica : 1) *
           (split & PODSIM_SPLIT_REPLICAS ? on->replicas : 1);
}

static double per_core(const layout *on, double fixed, double per_example, int32_t split) {
    return (fixed + per_example * (double)on->batch) / (double)sharers(on, split);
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

static podsim_status scale_compute(const layout *on, const podsim_entry_config *entry,
                                   podsim_compute_work *work, podsim_error *err) {
    int32_t split = entry->split == PODSIM_UNSET ? PODSIM_SPLIT_CORES : entry->split;
    *work = (podsim_compute_work){
        .flops = per_core(on, entry->flops, entry->flops_per_example, split),
        .bytes = per_core(on, entry->bytes, entry->bytes_per_example, split),
        .efficiency = entry->efficiency,
    };
    const int32_t *sides = entry->product.items;
    if (sides && entry->product.count != 3)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a product is [m, n, k], but this has %d numbers",
                           entry->product.count);
    if (sides) {
        work->product[0] = sides[0] * on->batch;
        work->product[1] = podsim_ceil_div(sides[1], sharers(on, split));
        work->product[2] = sides[2];
    }
    return find_dtype(on->config, entry, &work->dtype, err);
}

static podsim_status scale_collective(const layout *on, const podsim_entry_config *entry,
                                      podsim_collective_work *work, podsim_error *err) {
    bool has_own_group = entry->group_size != PODSIM_UNSET;
    if (has_own_group && entry->over != PODSIM_OVER_GROUP)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "a group_size needs 'over: group'");
    if (has_own_group)
        PODSIM_TRY(podsim_group_size_check(entry->group_size, (int32_t)on->replicas, err));

    int32_t split = entry->split;
    if (split == PODSIM_UNSET) split = entry->over == PODSIM_OVER_CORES ? 0 : PODSIM_SPLIT_CORES;
    *work = (podsim_collective_work){
        .op = (podsim_collective_op)entry->type,
        .scope = entry->over,
        .group_size = has_own_group ? entry->group_size : on->config->model.group_size,
        .shift = entry->shift,
        .bytes = per_core(on, entry->bytes, entry->bytes_per_example, split),
        .algorithm = entry->algorithm,
    };
    /* The timeline would refuse the wrong algorithm too, but could not say where it was written. */
    uint32_t allowed = 0;
    return podsim_algorithms_allowed(
        &(podsim_collective){.op = work->op, .algorithm = work->algorithm}, &allowed, err);
}

static podsim_status add_entry(const layout *on, int32_t index, podsim_workload *workload,
                               podsim_error *err) {
    const podsim_entry_config *entry = &on->config->workload.entries.items[index];
    if (index == 0 && entry->overlap)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the first entry has none before it to overlap; mark the second");
    podsim_work work = {.repeat = entry->repeat, .overlap = entry->overlap};
    const char *type = "compute";
    if (entry->type == PODSIM_ENTRY_COMPUTE) {
        work.kind = PODSIM_WORK_COMPUTE;
        PODSIM_TRY(scale_compute(on, entry, &work.compute, err));
    } else {
        work.kind = PODSIM_WORK_COLLECTIVE;
        PODSIM_TRY(scale_collective(on, entry, &work.collective, err));
        type = podsim_collective_op_name(work.collective.op);
    }
    if (entry->name)
        podsim_workload_add(workload, work, "%s", entry->name);
    else
        podsim_workload_add(workload, work, "%s %d", type, index);
    return PODSIM_OK;
}

static podsim_memory_use scale_memory(const layout *on) {
    const podsim_workload_config *written = &on->config->workload;
    double bytes[PODSIM_HOLDS_ACTIVATIONS + 1] = {0};
    for (int32_t i = 0; i < written->memory.count; i++) {
        const podsim_memory_config *item = &written->memory.items[i];
        bytes[item->name] += per_core(on, item->bytes, item->bytes_per_example, item->split);
    }
    return (podsim_memory_use){.variables = bytes[PODSIM_HOLDS_VARIABLES],
                               .gradients = bytes[PODSIM_HOLDS_GRADIENTS],
                               .optimizer = bytes[PODSIM_HOLDS_OPTIMIZER],
                               .activations = bytes[PODSIM_HOLDS_ACTIVATIONS]};
}

podsim_status podsim_workload_scale(const podsim_config *config, const podsim_machine *machine,
                                    podsim_workload *out, podsim_error *err) {
    layout on = {.config = config,
                 .replicas = machine->assignment->replica_count,
                 .cores_per_replica = machine->assignment->cores_per_replica};
    *out = (podsim_workload){.examples = config->data.global_batch};
    if (out->examples == PODSIM_UNSET)
        out->examples = PODSIM_MAX(config->data.per_replica_batch, 1) * on.replicas;
    on.batch = podsim_ceil_div(out->examples, on.replicas);
    out->memory = scale_memory(&on);

    if (config->workload.entries.count == 0)
        return PODSIM_REFUSE(err, "workload", "give at least one entry in workload.entries");
    for (int32_t i = 0; i < config->workload.entries.count; i++) {
        if (!add_entry(&on, i, out, err)) continue;
        snprintf(err->setting, sizeof err->setting, "workload.entries.%d", i);
        return err->status;
    }
    return PODSIM_OK;
}
