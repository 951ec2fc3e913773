#include "topology/collective/groups.h"

#include <podsim/internal/fail.h>

#include "topology/assignment.h"
#include "topology/packing.h"

static podsim_status allocate(int32_t count, int32_t size, podsim_groups *groups,
                              podsim_error *err) {
    *groups =
        (podsim_groups){count, size, calloc((size_t)count * (size_t)size + 1, sizeof(int32_t))};
    return groups->cores ? PODSIM_OK : PODSIM_OUT_OF_MEMORY(err);
}

void podsim_groups_release(podsim_groups *groups) {
    free(groups->cores);
    *groups = (podsim_groups){0};
}

podsim_status podsim_groups_over_replicas(const podsim_assignment *assignment, int32_t group_size,
                                          podsim_groups *groups, podsim_error *err) {
    int32_t replicas = assignment->replica_count, width = assignment->cores_per_replica;
    int32_t size = group_size ? group_size : replicas;
    *groups = (podsim_groups){0};
    PODSIM_TRY(podsim_group_size_check(group_size, replicas, err));
    if (replicas == 0)
        return PODSIM_REFUSE(err, "assignment.replicas", "there are no replicas to group");
    PODSIM_TRY(allocate(replicas / size * width, size, groups, err));
    for (int32_t r = 0; r < replicas; r++)
        for (int32_t c = 0; c < width; c++)
            groups->cores[(r / size * width + c) * size + r % size] =
                assignment->cores[r * width + c];
    return PODSIM_OK;
}

podsim_status podsim_groups_over_cores(const podsim_assignment *assignment, podsim_groups *groups,
                                       podsim_error *err) {
    PODSIM_TRY(allocate(assignment->replica_count, assignment->cores_per_replica, groups, err));
    memcpy(groups->cores, assignment->cores,
           (size_t)podsim_groups_core_count(groups) * sizeof *groups->cores);
    return PODSIM_OK;
}

/* The lowest id among the cores that differ from this one only along the spanned axes. */
static int32_t first_of_span(const podsim_pod *pod, const bool spans[PODSIM_COORDINATES],
                             int32_t core) {
    int32_t at[PODSIM_COORDINATES];
    podsim_pod_core_coordinates(pod, core, at);
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
        if (spans[axis]) at[axis] = 0;
    return core - core % podsim_pod_slice_cores(pod) + podsim_pod_core_at(pod, at);
}

podsim_status podsim_groups_over_axes(const podsim_pod *pod, const bool spans[PODSIM_COORDINATES],
                                      podsim_groups *groups, podsim_error *err) {
    int32_t count = 0, size = 1;
    *groups = (podsim_groups){0};
    /* By a group's first id: its size at first, and then where its next member goes. */
    int32_t *tally = calloc((size_t)pod->core_count, sizeof *tally);
    if (!tally) return PODSIM_OUT_OF_MEMORY(err);

    for (int32_t core = 0; core < pod->core_count; core++)
        tally[first_of_span(pod, spans, core)] += podsim_pod_has_core(pod, core);
    for (int32_t first = 0; first < pod->core_count; first++) {
        size = PODSIM_MAX(size, tally[first]);
        if (tally[first]) tally[first] = count++;
    }
    podsim_status status;
    PODSIM_CHECK(allocate(count, size, groups, err));
    for (int32_t first = 0; first < pod->core_count; first++) tally[first] *= size;
    for (int32_t i = 0; i < count * size; i++) groups->cores[i] = PODSIM_NO_CORE;
    for (int32_t core = 0; core < pod->core_count; core++)
        if (podsim_pod_has_core(pod, core))
            groups->cores[tally[first_of_span(pod, spans, core)]++] = core;
done:
    free(tally);
    return status;
}

bool podsim_groups_equal(const podsim_groups *a, const podsim_groups *b) {
    return a->count == b->count && a->size == b->size &&
           memcmp(a->cores, b->cores, (size_t)podsim_groups_core_count(a) * sizeof *a->cores) == 0;
}

podsim_status podsim_core_check(const podsim_pod *pod, int32_t core, podsim_error *err) {
    if (core < 0 || core >= pod->core_count)
        return PODSIM_FAIL(err, PODSIM_EINPUT, "there is no core %d; the pod's ids are 0 to %d",
                           core, pod->core_count - 1);
    if (!podsim_pod_has_core(pod, core))
        return PODSIM_FAIL(err, PODSIM_EINPUT, "core %d is missing from the pod", core);
    return PODSIM_OK;
}

podsim_status podsim_groups_check(const podsim_pod *pod, const podsim_groups *groups,
                                  podsim_error *err) {
    podsim_status status = PODSIM_OK;
    enum { MOST_ENTRIES = 64 * PODSIM_MAX_CORES }; /* Unequal groups have more than cores. */
    if (groups->count < 1 || groups->size < 1 ||
        PODSIM_MAX(groups->count, groups->size) > pod->core_count ||
        groups->count > MOST_ENTRIES / groups->size)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "%d groups of %d cores: the groups must hold from 1 to %d cores in all, "
                           "in at most %d entries",
                           groups->count, groups->size, pod->core_count, MOST_ENTRIES);
    bool *taken = calloc((size_t)pod->core_count, sizeof *taken);
    if (!taken) return PODSIM_OUT_OF_MEMORY(err);
    int32_t largest = 0;
    for (int32_t group = 0; group < groups->count; group++) {
        const int32_t size = podsim_groups_size_of(groups, group);
        const int32_t *cores = podsim_groups_members(groups, group);
        largest = PODSIM_MAX(largest, size);
        for (const int32_t *core = cores; core < cores + size; core++) {
            PODSIM_CHECK(podsim_core_check(pod, *core, err));
            PODSIM_REQUIRE(!taken[*core], err, PODSIM_EINPUT,
                           "core %d comes twice in the groups, which must be disjoint", *core);
            taken[*core] = true;
        }
    }
    PODSIM_REQUIRE(largest == groups->size, err, PODSIM_EINPUT,
                   "the groups' size is %d, but the largest has %d cores", groups->size, largest);
done:
    free(taken);
    return status;
}
