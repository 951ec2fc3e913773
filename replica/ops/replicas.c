#include "replica/ops/replicas.h"

#include <podsim/internal/fail.h>

#include "topology/packing.h"

podsim_status podsim_replica_set_init(podsim_replica_set *set, podsim_comm *comm,
                                      const podsim_assignment *assignment, podsim_error *err) {
    int32_t replicas = assignment->replica_count;
    *set = (podsim_replica_set){.assignment = {.pod = assignment->pod,
                                               .packer = assignment->packer,
                                               .replica_count = replicas,
                                               .cores_per_replica = 1,
                                               .rank = assignment->rank}};
    if (replicas < 1)
        return PODSIM_REFUSE(err, "assignment.replicas", "an op needs at least one replica");
    int32_t *cores = set->assignment.cores = PODSIM_NEW(&set->assignment.arena, int32_t, replicas);
    if (!cores) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t replica = 0; replica < replicas; replica++)
        cores[replica] = podsim_assignment_core(assignment, replica, 0);
    return podsim_hosting_init(&set->hosting, comm, replicas, 1, cores, err);
}

void podsim_replica_set_release(podsim_replica_set *set) {
    for (size_t i = 0; i < PODSIM_KEPT_EXECUTORS; i++)
        podsim_executor_destroy(set->kept[i].executor);
    podsim_hosting_release(&set->hosting);
    podsim_arena_release(set->assignment.arena);
}

podsim_status podsim_replica_set_resolve_group(const podsim_replica_set *set, int32_t *group_size,
                                               podsim_error *err) {
    PODSIM_TRY(podsim_group_size_check(*group_size, set->hosting.replicas, err));
    if (*group_size == 0) *group_size = set->hosting.replicas;
    return PODSIM_OK;
}

static bool payloads_equal(podsim_payload a, podsim_payload b) {
    return a.reduction == b.reduction && a.carrier == b.carrier && a.wire_type == b.wire_type &&
           a.sum_type == b.sum_type && a.count == b.count;
}

/* Every rank makes the same calls, and so misses at the same ones. */
static podsim_status find_executor(podsim_replica_set *set, const podsim_plan *plan,
                                   podsim_payload payload, podsim_executor **out,
                                   podsim_error *err) {
    for (size_t i = 0; i < PODSIM_KEPT_EXECUTORS; i++) {
        *out = set->kept[i].executor;
        if (set->kept[i].plan == plan && payloads_equal(set->kept[i].payload, payload))
            return PODSIM_OK;
    }
    podsim_status status = podsim_comm_agree(
        set->hosting.comm, podsim_executor_create(&set->hosting, plan, payload, out, err), err);
    if (status) {
        podsim_executor_destroy(*out);
        return status;
    }
    struct podsim_kept_executor *slot = &set->kept[set->oldest++ % PODSIM_KEPT_EXECUTORS];
    podsim_executor_destroy(slot->executor);
    *slot = (struct podsim_kept_executor){plan, payload, *out};
    return PODSIM_OK;
}

podsim_status podsim_replica_set_reduce(podsim_replica_set *set, const podsim_plan *plan,
                                        podsim_payload payload, const void *parts,
                                        size_t stride_bytes, const podsim_executor **out,
                                        podsim_error *err) {
    podsim_executor *executor;
    PODSIM_TRY(find_executor(set, plan, payload, &executor, err));
    podsim_executor_run(executor, parts, stride_bytes);
    *out = executor;
    return PODSIM_OK;
}

podsim_status podsim_replica_set_total(podsim_replica_set *set, const podsim_plan *plan,
                                       podsim_payload payload, const void *parts,
                                       size_t stride_bytes, void *total, podsim_error *err) {
    const podsim_hosting *hosting = &set->hosting;
    const podsim_executor *executor;
    int64_t bytes = payload.count * (int64_t)podsim_payload_element_bytes(payload);
    PODSIM_TRY(podsim_replica_set_reduce(set, plan, payload, parts, stride_bytes, &executor, err));
    if (hosting->count) memcpy(total, podsim_executor_result(executor, 0), (size_t)bytes);
    if (podsim_comm_size(hosting->comm) > hosting->replicas)
        podsim_comm_broadcast(hosting->comm, 0, total, bytes);
    return PODSIM_OK;
}
