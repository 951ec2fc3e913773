/* The assignment settings. */
#include "sim/machine/settings.h"
#include "topology/packer/packer.h"

static podsim_status read_vector(podsim_ints given, const char *setting, podsim_mesh_vector *vector,
                                 podsim_error *err) {
    if (given.items && given.count == 0)
        return PODSIM_REFUSE(err, setting,
                             "the list is empty; give x,y,z,core, as in [1, 1, 1, 2]");
    vector->rank = given.count;
    for (int32_t axis = 0; given.items && axis < PODSIM_MIN(given.count, PODSIM_COORDINATES);
         axis++)
        vector->along[axis] = given.items[axis];
    return PODSIM_OK;
}

podsim_status podsim_placement_from_config(const podsim_config *config, podsim_placement *placement,
                                           podsim_error *err) {
    const podsim_assignment_config *given = &config->assignment;
    int order = 0;
    PODSIM_TRY(podsim_names_find(podsim_device_order_names(), "order", given->order, &order, err));
    *placement = (podsim_placement){.packer = given->packer,
                                    .replicas = given->replicas,
                                    .fill = given->replicas == PODSIM_UNSET,
                                    .order = (podsim_device_order)order,
                                    .group_size = config->model.group_size,
                                    .seed = (uint64_t)config->seed};
    PODSIM_TRY(read_vector(given->computation_shape, "assignment.computation_shape",
                           &placement->computation_shape, err));
    return read_vector(given->computation_stride, "assignment.computation_stride",
                       &placement->computation_stride, err);
}

podsim_status podsim_machine_placement(const podsim_machine *machine, const podsim_config *config,
                                       podsim_placement *placement, podsim_error *err) {
    PODSIM_TRY(podsim_placement_from_config(config, placement, err));
    placement->fill = false;
    placement->replicas = machine->assignment->replica_count;
    return PODSIM_OK;
}
