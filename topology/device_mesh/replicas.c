/* A mesh as replicas. */
#include <podsim/internal/fail.h>

#include "topology/assignment.h"
#include "topology/device_mesh/mesh.h"

podsim_status podsim_assignment_create_from_mesh(const podsim_mesh *mesh, int32_t replica_axis,
                                                 podsim_assignment **out, podsim_error *err) {
    podsim_mesh_selection others = {0};
    for (int32_t axis = 0; axis < mesh->sizes.rank; axis++)
        if (axis != replica_axis) others.axes[others.count++] = axis;
    podsim_groups replicas;
    *out = NULL;
    PODSIM_TRY(podsim_groups_over_mesh(mesh, &others, &replicas, err));
    podsim_assignment made = {.pod = mesh->pod,
                              .packer = PODSIM_MESH_PACKER,
                              .replica_count = replicas.count,
                              .cores_per_replica = replicas.size,
                              .rank = PODSIM_COORDINATES};
    made.cores = podsim_arena_copy(&made.arena, replicas.cores, mesh->core_count, sizeof(int32_t));
    podsim_groups_release(&replicas);
    *out = made.cores ? PODSIM_NEW(&made.arena, podsim_assignment, 1) : NULL;
    if (*out) {
        **out = made;
        return PODSIM_OK;
    }
    podsim_arena_release(made.arena);
    return PODSIM_OUT_OF_MEMORY(err);
}
