#include "sim/machine/core_table.h"

#include "topology/assignment.h"

bool podsim_core_table_fill(const podsim_assignment *assignment, podsim_arena *arena,
                            podsim_core_table *table) {
    int32_t width = assignment->cores_per_replica, count = assignment->replica_count * width;
    const podsim_pod *pod = assignment->pod;
    const int32_t length = pod->spec.slices > 1 ? PODSIM_PLACE_FIELDS : assignment->rank;
    *table = (podsim_core_table){PODSIM_NEW(arena, int32_t, (int64_t)count * length + 1),
                                 PODSIM_NEW(arena, int32_t, count),
                                 PODSIM_NEW(arena, int32_t, count), length};
    for (int32_t i = 0; i < count && !arena->failed; i++) {
        int32_t *at = &table->coordinates[(ptrdiff_t)i * length];
        if (pod->spec.slices > 1)
            podsim_core_place(pod, assignment->cores[i], at);
        else
            podsim_assignment_coordinates(assignment, i / width, i % width, at);
        table->tasks[i] = podsim_assignment_host_task(assignment, i / width, i % width);
        table->ordinals[i] = podsim_assignment_tpu_ordinal(assignment, i / width, i % width);
    }
    return !arena->failed;
}
