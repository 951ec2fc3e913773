#include "sim/config/assignment_file.h"

#include "sim/h5/table.h"
#include "sim/text/file.h"

static podsim_status load_from_result(podsim_config *config, const char *path, podsim_error *err) {
    podsim_h5_file *file;
    podsim_h5_array stored;
    PODSIM_TRY(podsim_h5_open(path, &file, err));
    podsim_status status = podsim_h5_load_table(file, "/assignment/core_assignment", 3,
                                                podsim_config_arena(config), &stored, err);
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
