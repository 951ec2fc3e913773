#include "replica/ops/crew.h"

#include <podsim/internal/fail.h>

podsim_status podsim_crew_init(podsim_crew *crew, podsim_comm *comm,
                               const podsim_assignment *assignment, podsim_error *err) {
    int32_t replicas = assignment->replica_count;
    *crew = (podsim_crew){.assignment = {.pod = assignment->pod,
                                         .packer = assignment->packer,
                                         .replica_count = replicas,
                                         .cores_per_replica = 1,
                                         .rank = assignment->rank}};
    if (replicas < 1)
        return PODSIM_REFUSE(err, "assignment.replicas", "an op needs at least one replica");
    int32_t *cores = crew->assignment.cores =
        PODSIM_NEW(&crew->assignment.arena, int32_t, replicas);
    if (!cores) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t replica = 0; replica < replicas; replica++)
        cores[replica] = podsim_assignment_core(assignment, replica, 0);
    return podsim_hosting_init(&crew->hosting, comm, replicas, 1, cores, err);
}

void podsim_crew_release(podsim_crew *crew) {
    for (size_t i = 0; i < PODSIM_CREW_EXECUTORS; i++)
        podsim_executor_destroy(crew->kept[i].executor);
    podsim_hosting_release(&crew->hosting);
    podsim_arena_release(crew->assignment.arena);
}

podsim_status podsim_crew_resolve_group(const podsim_crew *crew, int32_t *group_size,
                                        podsim_error *err) {
    podsim_groups groups;
    PODSIM_TRY(podsim_groups_over_replicas(&crew->assignment, *group_size, &groups, err));
    *group_size = groups.size;
    podsim_groups_release(&groups);
    return PODSIM_OK;
}

podsim_status podsim_payload_parse(podsim_dtype carrier, const char *wire_type,
                                   const char *sum_type, podsim_payload *payload,
                                   podsim_error *err) {
    *payload = (podsim_payload){PODSIM_REDUCE_SUM, carrier, carrier, carrier, 0};
    if (wire_type && podsim_dtype_parse_floating(wire_type, &payload->wire_type, err))
        return podsim_error_blame(err, "collectives.wire_type");
    if (sum_type && podsim_dtype_parse_floating(sum_type, &payload->sum_type, err))
        return podsim_error_blame(err, "collectives.sum_type");
    return PODSIM_OK;
}

static bool payloads_equal(podsim_payload a, podsim_payload b) {
    return a.reduction == b.reduction && a.carrier == b.carrier && a.wire_type == b.wire_type &&
           a.sum_type == b.sum_type && a.count == b.count;
}

/* Every rank makes the same calls, and so misses at the same ones. */
static podsim_status find_executor(podsim_crew *crew, const podsim_plan *plan,
                                   podsim_payload payload, podsim_executor **out,
                                   podsim_error *err) {
    for (size_t i = 0; i < PODSIM_CREW_EXECUTORS; i++) {
        *out = crew->kept[i].executor;
        if (crew->kept[i].plan == plan && payloads_equal(crew->kept[i].payload, payload))
            return PODSIM_OK;
    }
    podsim_status status = podsim_comm_agree(
        crew->hosting.comm, podsim_executor_create(&crew->hosting, plan, payload, out, err), err);
    if (status) {
        podsim_executor_destroy(*out);
        return status;
    }
    struct podsim_kept_executor *slot = &crew->kept[crew->oldest++ % PODSIM_CREW_EXECUTORS];
    podsim_executor_destroy(slot->executor);
    *slot = (struct podsim_kept_executor){plan, payload, *out};
    return PODSIM_OK;
}

podsim_status podsim_crew_reduce(podsim_crew *crew, const podsim_plan *plan, podsim_payload payload,
                                 const void *parts, size_t stride_bytes,
                                 const podsim_executor **out, podsim_error *err) {
    podsim_executor *executor;
    PODSIM_TRY(find_executor(crew, plan, payload, &executor, err));
    podsim_executor_run(executor, parts, stride_bytes);
    *out = executor;
    return PODSIM_OK;
}

podsim_status podsim_crew_total(podsim_crew *crew, const podsim_plan *plan, podsim_payload payload,
                                const void *parts, size_t stride_bytes, void *total,
                                podsim_error *err) {
    const podsim_hosting *hosting = &crew->hosting;
    const podsim_executor *executor;
    int64_t bytes = payload.count * (int64_t)podsim_dtype_bytes(payload.carrier);
    PODSIM_TRY(podsim_crew_reduce(crew, plan, payload, parts, stride_bytes, &executor, err));
    if (hosting->count) memcpy(total, podsim_executor_result(executor, 0), (size_t)bytes);
    if (podsim_comm_size(hosting->comm) > hosting->replicas)
        podsim_comm_broadcast(hosting->comm, 0, total, bytes);
    return PODSIM_OK;
}
