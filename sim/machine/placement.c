/* The assignment settings. */
#include "sim/machine/settings.h"
#include "sim/machine/store.h"
#include "sim/text/file.h"
#include "topology/packer/packer.h"

static podsim_status read_vector(podsim_ints given, const char *setting, podsim_mesh_vector *vector,
                                 podsim_error *err) {
    if (given.items && given.count == 0)
        return PODSIM_REFUSE(err, setting,
                             "the list is empty; give x,y,z,core, as in [1, 1, 1, 2]");
    vector->rank = given.count;
    for (int32_t axis = 0; given.items && axis < PODSIM_MIN(given.count, PODSIM_MESH_AXES); axis++)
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

static podsim_status load_from_result(podsim_config *config, const char *path, podsim_error *err) {
    podsim_h5_file *file;
    podsim_h5_array stored;
    PODSIM_TRY(podsim_h5_open(path, &file, err));
    podsim_status status =
        podsim_core_assignment_read(file, podsim_config_arena(config), &stored, err);
    podsim_h5_close(file);
    if (status) return status;
    const int64_t *dims = stored.shape.dims;
    config->assignment.core_assignment =
        (podsim_ints){stored.values, (int32_t)dims[0], {(int32_t)dims[1], (int32_t)dims[2]}};
    config->assignment.file = NULL;
    return PODSIM_OK;
}

static podsim_status load_from_text(podsim_config *config, const char *path, podsim_error *err) {
    podsim_arena *arena = podsim_config_arena(config);
    podsim_source *source = PODSIM_NEW(arena, podsim_source, 1);
    podsim_node *root = PODSIM_NEW(arena, podsim_node, 1);
    if (!source || !root) return PODSIM_OUT_OF_MEMORY(err);
    *source = (podsim_source){.name = path, .has_lines = true};
    podsim_file_content text;
    PODSIM_TRY(podsim_file_read(path, PODSIM_MAX_YAML_BYTES, arena, &text, err));
    PODSIM_TRY(podsim_node_parse(text.bytes, text.length, source, arena, root, err));
    const podsim_node *list =
        root->kind == PODSIM_NODE_MAP ? podsim_node_find(root, "core_assignment") : root;
    if (!list || list->kind != PODSIM_NODE_LIST)
        return PODSIM_REFUSE(err, "assignment.file",
                             "%s holds no core_assignment; it should be a list such as "
                             "[[[0,0,0,0]], [[1,0,0,0]]], or have one under that key",
                             path);
    return podsim_config_set_node(config, "assignment.core_assignment", list, err);
}

podsim_status podsim_config_load_assignment(podsim_config *config, podsim_error *err) {
    const char *path = config->assignment.file;
    if (!path) return PODSIM_OK;
    return (podsim_h5_is_hdf5(path) ? load_from_result : load_from_text)(config, path, err);
}
