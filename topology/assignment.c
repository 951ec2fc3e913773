#include "topology/assignment.h"

#include "topology/coordinates.h"
#include "topology/spelling.h"

podsim_status podsim_assignment_reserve(podsim_assignment *assignment, int32_t replicas,
                                        int32_t cores_per_replica, podsim_error *err) {
    assignment->replica_count = replicas;
    assignment->cores_per_replica = cores_per_replica;
    assignment->cores =
        PODSIM_NEW(&assignment->arena, int32_t, (int64_t)replicas * cores_per_replica);
    return assignment->cores ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

podsim_status podsim_assignment_finish(podsim_assignment *draft, podsim_status status,
                                       podsim_assignment **out, podsim_error *err) {
    *out = status ? NULL : PODSIM_NEW(&draft->arena, podsim_assignment, 1);
    if (*out) {
        **out = *draft;
        return PODSIM_OK;
    }
    podsim_arena_release(draft->arena);
    if (status) return status;
    return PODSIM_OUT_OF_MEMORY(err);
}

/* `holders` is zeroed, and gets one more than the replica that has each core. */
static podsim_status adopt_cores(podsim_assignment *draft, const int32_t *coordinates,
                                 int32_t length, int32_t *holders, podsim_error *err) {
    const char *setting = "assignment.core_assignment";
    for (int32_t i = 0; i < draft->replica_count * draft->cores_per_replica; i++) {
        const int32_t *at = &coordinates[(ptrdiff_t)i * length];
        int32_t replica = i / draft->cores_per_replica;
        int32_t core = podsim_pod_core_at_rank(draft->pod, at, length);
        if (core < 0 || !podsim_pod_has_core(draft->pod, core))
            return PODSIM_REFUSE(err, setting, "replica %d is given the core %s, which %s the pod",
                                 replica, podsim_spell_coordinates(at, length).text,
                                 core < 0 ? "lies outside" : "is missing from");
        if (holders[core])
            return PODSIM_REFUSE(
                err, setting, "the core %s is given twice, to replica %d and to replica %d",
                podsim_spell_coordinates(at, length).text, holders[core] - 1, replica);
        holders[core] = replica + 1;
        draft->cores[i] = core;
    }
    return PODSIM_OK;
}

podsim_status podsim_assignment_create_from(const podsim_pod *pod, const int32_t *core_assignment,
                                            int32_t replicas, int32_t cores_per_replica,
                                            int32_t rank, podsim_assignment **out,
                                            podsim_error *err) {
    const char *setting = "assignment.core_assignment";
    bool has_slices = pod->spec.slices > 1;
    *out = NULL;
    if (!podsim_pod_takes_rank(pod, rank) && !(has_slices && rank == PODSIM_COORDINATES + 1))
        return PODSIM_REFUSE(err, setting,
                             "a core has 4 coordinates (x,y,z,core), or on a flat pod 3 "
                             "(x,y,core), or with several slices 5 (x,y,z,core,slice), not %d",
                             rank);
    if (replicas < 0 || cores_per_replica < 1 ||
        (int64_t)replicas * cores_per_replica > pod->core_count)
        return PODSIM_REFUSE(err, setting, "%d replicas of %d core%s do not fit a pod of %d",
                             replicas, cores_per_replica, podsim_plural(cores_per_replica),
                             pod->core_count);
    int32_t *holders = calloc((size_t)pod->core_count, sizeof *holders);
    if (!holders) return PODSIM_OUT_OF_MEMORY(err);
    podsim_assignment draft = {.pod = pod,
                               .packer = PODSIM_GIVEN_ASSIGNMENT,
                               .rank = PODSIM_MIN(rank, PODSIM_COORDINATES)};
    podsim_status status = podsim_assignment_reserve(&draft, replicas, cores_per_replica, err);
    if (!status) status = adopt_cores(&draft, core_assignment, rank, holders, err);
    free(holders);
    return podsim_assignment_finish(&draft, status, out, err);
}

void podsim_assignment_destroy(podsim_assignment *assignment) {
    if (assignment) podsim_arena_release(assignment->arena);
}

int32_t podsim_assignment_replica_count(const podsim_assignment *assignment) {
    return assignment->replica_count;
}

int32_t podsim_assignment_cores_per_replica(const podsim_assignment *assignment) {
    return assignment->cores_per_replica;
}

int32_t podsim_assignment_core(const podsim_assignment *assignment, int32_t replica,
                               int32_t logical_core) {
    if (replica < 0 || replica >= assignment->replica_count || logical_core < 0 ||
        logical_core >= assignment->cores_per_replica)
        return -1;
    return assignment->cores[replica * assignment->cores_per_replica + logical_core];
}

int32_t podsim_assignment_coordinates(const podsim_assignment *assignment, int32_t replica,
                                      int32_t logical_core,
                                      int32_t coordinates[PODSIM_COORDINATES]) {
    int32_t core = podsim_assignment_core(assignment, replica, logical_core);
    if (core < 0) return -1;
    podsim_pod_core_coordinates(assignment->pod, core, coordinates);
    podsim_vector_narrow(coordinates, assignment->rank);
    return assignment->rank;
}

int32_t podsim_assignment_host_task(const podsim_assignment *assignment, int32_t replica,
                                    int32_t logical_core) {
    int32_t core = podsim_assignment_core(assignment, replica, logical_core);
    return core < 0 ? -1 : assignment->pod->cores[core].task;
}

int32_t podsim_assignment_tpu_ordinal(const podsim_assignment *assignment, int32_t replica,
                                      int32_t logical_core) {
    int32_t core = podsim_assignment_core(assignment, replica, logical_core);
    return core < 0 ? -1 : assignment->pod->cores[core].ordinal;
}

int32_t podsim_assignment_lookup_replicas(const podsim_assignment *assignment, int32_t task,
                                          int32_t logical_core, int32_t *replicas,
                                          int32_t capacity) {
    if (task < 0 || task >= assignment->pod->task_count || logical_core < 0 ||
        logical_core >= assignment->cores_per_replica)
        return -1;
    int32_t count = 0;
    for (int32_t replica = 0; replica < assignment->replica_count; replica++) {
        if (podsim_assignment_host_task(assignment, replica, logical_core) != task) continue;
        if (count < capacity) replicas[count] = replica;
        count++;
    }
    return count;
}
