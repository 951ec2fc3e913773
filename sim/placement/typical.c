#include "sim/placement/typical.h"

static podsim_status emit(const void *context, const podsim_machine *machine, podsim_workload *out,
                          podsim_error *err) {
    (void)context;
    podsim_step_node node = {.kind = PODSIM_STEP_COLLECTIVE,
                             .collective = {.op = PODSIM_ALL_REDUCE, .bytes = 64 << 20}};
    int32_t rank;
    const podsim_mesh_axis *axes = podsim_mesh_axes(machine->mesh, &rank);
    PODSIM_TRY(podsim_workload_init(out, machine->assignment, err));
    for (int32_t axis = 0; axis < rank; axis++) {
        const podsim_mesh_selection over = {1, {axis}};
        PODSIM_TRY(
            podsim_workload_add_mesh_groups(out, machine->mesh, &over, -1, &node.groups, err));
        podsim_workload_append(out, node, axes[axis].name);
    }
    return PODSIM_OK;
}

podsim_job podsim_typical_job(const podsim_config *config) {
    return (podsim_job){.config = config, .emit = emit, .algorithm = config->collectives.algorithm};
}
