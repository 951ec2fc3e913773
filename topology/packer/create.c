/* Checks a placement, and hands it to its packer. */
#include "topology/coordinates.h"
#include "topology/packer/packer.h"
#include "topology/spelling.h"

static podsim_status widen_vector(const podsim_mesh_vector *vector, const char *setting,
                                  int32_t full[PODSIM_COORDINATES], podsim_error *err) {
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++) full[axis] = 1;
    if (vector->rank) podsim_vector_widen(vector->along, vector->rank, 1, full);
    for (int axis = 0; axis < PODSIM_COORDINATES; axis++)
        if (full[axis] < 1)
            return PODSIM_REFUSE(err, setting, "every entry of %s must be at least 1",
                                 podsim_spell_coordinates(vector->along, vector->rank).text);
    return PODSIM_OK;
}

static podsim_status check_rank(const podsim_mesh_vector *vector, int32_t rank, const char *setting,
                                podsim_error *err) {
    if (vector->rank == 0 || vector->rank == rank) return PODSIM_OK;
    return PODSIM_REFUSE(err, setting, "%s needs %d entries on this mesh (%s), not %d",
                         strchr(setting, '.') + 1, rank, rank == 3 ? "x,y,core" : "x,y,z,core",
                         vector->rank);
}

/* A topology has its own rank. On a flat slice the first vector given may choose 3. */
static int32_t choose_rank(const podsim_pod *pod, const podsim_placement *placement) {
    if (pod->spec.topology.rank) return pod->spec.topology.rank;
    int32_t given = placement->computation_shape.rank ? placement->computation_shape.rank
                                                      : placement->computation_stride.rank;
    return podsim_pod_takes_rank(pod, given) ? given : PODSIM_COORDINATES;
}

static podsim_status make_request(const podsim_pod *pod, const podsim_placement *placement,
                                  podsim_request *request, podsim_error *err) {
    const char *shape = "assignment.computation_shape", *stride = "assignment.computation_stride";
    *request = (podsim_request){pod, placement, .rank = choose_rank(pod, placement)};
    podsim_slice_core_extent(&pod->spec, request->extent);
    PODSIM_TRY(check_rank(&placement->computation_shape, request->rank, shape, err));
    PODSIM_TRY(check_rank(&placement->computation_stride, request->rank, stride, err));
    PODSIM_TRY(widen_vector(&placement->computation_shape, shape, request->block.shape, err));
    PODSIM_TRY(widen_vector(&placement->computation_stride, stride, request->block.stride, err));
    if ((unsigned)placement->order > PODSIM_ORDER_MESH)
        return PODSIM_REFUSE(err, "assignment.order", "%d is not a device order",
                             (int)placement->order);
    if (placement->group_size < 0)
        return PODSIM_REFUSE(err, "model.group_size", "the group size cannot be negative: %d",
                             placement->group_size);
    return PODSIM_OK;
}

podsim_status podsim_assignment_create_tiled(const podsim_pod *pod,
                                             const podsim_placement *placement, int32_t tiling,
                                             podsim_assignment **out, podsim_error *err) {
    const podsim_packer *packer;
    podsim_request request;
    *out = NULL;
    PODSIM_TRY(podsim_packer_find(placement->packer, &packer, err));
    PODSIM_TRY(make_request(pod, placement, &request, err));
    request.tiling = tiling;
    podsim_assignment draft = {.pod = pod, .packer = packer->name, .rank = request.rank};
    podsim_status status = pod->spec.slices == 1
                               ? packer->place(&request, &draft, err)
                               : podsim_pack_slices(packer, &request, &draft, err);
    return podsim_assignment_finish(&draft, status, out, err);
}

podsim_status podsim_assignment_create(const podsim_pod *pod, const podsim_placement *placement,
                                       podsim_assignment **out, podsim_error *err) {
    return podsim_assignment_create_tiled(pod, placement, 0, out, err);
}
