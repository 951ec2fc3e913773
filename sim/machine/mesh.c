#include "sim/machine/mesh.h"

#include "topology/device_mesh/mesh.h"
#include "topology/spelling.h"

/* Leaves *axes and *count alone if the map is NULL. Its sizes have been checked. */
static podsim_status read_axes(const podsim_node *map, podsim_arena *arena,
                               const podsim_mesh_axis **axes, int32_t *count, podsim_error *err) {
    if (!map) return PODSIM_OK;
    podsim_mesh_axis *read = PODSIM_NEW(arena, podsim_mesh_axis, map->count);
    if (!read) return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < map->count; i++) {
        int64_t size;
        PODSIM_TRY(podsim_parse_integer(map->items[i].text, PODSIM_UNIT_NONE, &size, err));
        read[i] = (podsim_mesh_axis){map->items[i].key, (int32_t)size};
    }
    *axes = read;
    *count = map->count;
    return PODSIM_OK;
}

/* Refuses settings that would do nothing for replicas. */
static podsim_status check_without_mesh(const podsim_mesh_config *mesh, podsim_error *err) {
    if (mesh->layout != PODSIM_LAYOUT_JAX)
        return PODSIM_REFUSE(err, "mesh.layout",
                             "there is no mesh to lay out; give one, as in mesh.axes=data=-1, or "
                             "search among placements of replicas with assignment.packer=locality");
    for (int32_t i = 0; mesh->across_slices && i < mesh->across_slices->count; i++) {
        const char *name = mesh->across_slices->items[i].key;
        if (strcmp(name, "data") != 0 && strcmp(name, "replicas") != 0)
            return PODSIM_REFUSE(
                err, "mesh.across_slices",
                "without a mesh the replicas take all the slices; to have the axis "
                "%.80s, give one, as in mesh.axes=data=-1",
                name);
    }
    return PODSIM_OK;
}

podsim_status podsim_mesh_spec_from_config(const podsim_config *config,
                                           const podsim_mesh_spec *fallback, podsim_arena *arena,
                                           podsim_mesh_spec *spec, podsim_error *err) {
    if (!fallback && !config->mesh.axes) PODSIM_TRY(check_without_mesh(&config->mesh, err));
    *spec = fallback && !config->mesh.axes ? *fallback : (podsim_mesh_spec){0};
    PODSIM_TRY(read_axes(config->mesh.axes, arena, &spec->axes, &spec->axis_count, err));
    return read_axes(config->mesh.across_slices, arena, &spec->across_slices, &spec->across_count,
                     err);
}

int64_t podsim_mesh_spec_product(const podsim_mesh_axis *axes, int32_t count) {
    int64_t product = 1;
    for (int32_t i = 0; i < count; i++)
        product = podsim_size_mul(product, PODSIM_MAX(axes[i].size, 1));
    return product;
}

/* The axis that counts the replicas of a model or an op. */
static int32_t replica_axis(const podsim_mesh *mesh) {
    const int32_t data = podsim_mesh_find_axis(mesh, "data");
    return data != PODSIM_NO_AXIS ? data : PODSIM_MAX(podsim_mesh_find_axis(mesh, "replicas"), 0);
}

int32_t podsim_machine_replica_axis(const podsim_machine *machine) {
    return machine->assignment->replica_count == 1 ? PODSIM_NO_AXIS : replica_axis(machine->mesh);
}

/* Whether the user gave a setting, other than in a file whose assignment --mesh replaces. */
static bool still_holds(const podsim_config *config, const char *key) {
    return podsim_config_given(config, key) &&
           !(podsim_config_is_from_file(config, key) && config->mesh.axes &&
             !podsim_config_is_from_file(config, "mesh.axes"));
}

static podsim_status refuse_block(const podsim_machine *machine, podsim_ints block,
                                  podsim_error *err) {
    int64_t cores = 1;
    for (int32_t i = 0; i < block.count; i++)
        cores = podsim_size_mul(cores, PODSIM_MAX(block.items[i], 1));
    char like[96] = "";
    if (podsim_pod_slice_cores(machine->pod) % cores == 0)
        PODSIM_APPEND_TEXT(like, ", or say the same with the mesh data=-1,model=%d", (int)cores);
    return PODSIM_REFUSE(err, "assignment.computation_shape",
                         "a mesh and a computation shape both place the cores; leave one out%s",
                         like);
}

/* Refuses assignment settings that contradict the mesh. */
static podsim_status check_alone(const podsim_machine *machine, const podsim_config *config,
                                 podsim_error *err) {
    const podsim_assignment_config *given = &config->assignment;
    if (given->computation_shape.items) return refuse_block(machine, given->computation_shape, err);
    const char *other = given->computation_stride.items ? "assignment.computation_stride"
                        : given->core_assignment.items  ? "assignment.core_assignment"
                                                        : NULL;
    if (still_holds(config, "assignment.packer") && strcmp(given->packer, "tensorflow") != 0)
        other = "assignment.packer";
    if (still_holds(config, "assignment.order") && strcmp(given->order, "auto") != 0)
        other = "assignment.order";
    if (other)
        return PODSIM_REFUSE(err, other,
                             "this is for replicas, but the mesh %s places the cores itself, as "
                             "mesh.layout says; leave one of the two out",
                             podsim_machine_mesh_name(machine).text);
    const int32_t replicas = machine->assignment->replica_count;
    if (still_holds(config, "assignment.replicas") && given->replicas != replicas)
        return PODSIM_REFUSE(err, "assignment.replicas",
                             "the mesh %s makes %d replica%s, not %d; leave the count out",
                             podsim_machine_mesh_name(machine).text, replicas,
                             podsim_plural(replicas), given->replicas);
    return PODSIM_OK;
}

podsim_status podsim_machine_lay_out(podsim_machine *machine, const podsim_config *config,
                                     const podsim_mesh_spec *spec, bool is_one_replica,
                                     podsim_error *err) {
    PODSIM_TRY(podsim_mesh_create(machine->pod, spec, &machine->mesh, err));
    machine->layout = config->mesh.layout;
    const int32_t axis = is_one_replica ? PODSIM_NO_AXIS : replica_axis(machine->mesh);
    PODSIM_TRY(podsim_assignment_create_from_mesh(machine->mesh, axis, &machine->assignment, err));
    return check_alone(machine, config, err);
}
