/* A mesh as replicas. */
#include <podsim/internal/fail.h>

#include "topology/assignment.h"
#include "topology/device_mesh/mesh.h"

podsim_status podsim_assignment_create_from_mesh(const podsim_mesh *mesh, int32_t replica_axis,
                                                 podsim_assignment **out, podsim_error *err) {
    const podsim_mesh_selection others = podsim_mesh_other_axes(mesh, replica_axis);
    podsim_groups replicas;
    *out = NULL;
    if (replica_axis < PODSIM_NO_AXIS || replica_axis >= mesh->sizes.rank)
        return PODSIM_FAIL(err, PODSIM_EINPUT,
                           "the replicas' axis must be from 0 to %d, or PODSIM_NO_AXIS, not %d",
                           mesh->sizes.rank - 1, replica_axis);
    PODSIM_TRY(podsim_groups_over_mesh(mesh, &others, &replicas, err));
    podsim_assignment draft = {
        .pod = mesh->pod, .packer = PODSIM_MESH_PACKER, .rank = PODSIM_COORDINATES};
    podsim_status status = podsim_assignment_reserve(&draft, replicas.count, replicas.size, err);
    if (!status)
        memcpy(draft.cores, replicas.cores, (size_t)mesh->core_count * sizeof *draft.cores);
    podsim_groups_release(&replicas);
    return podsim_assignment_finish(&draft, status, out, err);
}
