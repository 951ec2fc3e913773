/* A config's values as YAML. */
#include "sim/config/field.h"
#include "sim/config/table.h"

/* Puts a value in a tree of maps, making the maps on the way to its key. */
static podsim_status insert(podsim_node *map, const char *key, const podsim_node *value,
                            podsim_arena *arena, podsim_error *err) {
    const char *dot = strchr(key, '.');
    if (!dot) return podsim_node_edit(map, key, value, arena, map, err);
    podsim_label name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)(dot - key), key);
    const podsim_node *found = podsim_node_find(map, name.text);
    podsim_node section = found ? *found : (podsim_node){.kind = PODSIM_NODE_MAP};
    PODSIM_TRY(insert(&section, dot + 1, value, arena, err));
    return podsim_node_edit(map, name.text, &section, arena, map, err);
}

podsim_status podsim_config_write(const podsim_config *config, char **out, podsim_error *err) {
    podsim_status status = PODSIM_OK;
    podsim_arena arena = {0};
    podsim_node root = {.kind = PODSIM_NODE_MAP};
    const podsim_setting *row;
    *out = NULL;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        podsim_node value = podsim_field_encode(row, config, &arena);
        if (value.kind != PODSIM_NODE_NULL)
            PODSIM_CHECK(insert(&root, row->key, &value, &arena, err));
    }
    if (arena.failed || !(*out = podsim_node_document(&root))) status = PODSIM_OUT_OF_MEMORY(err);
done:
    podsim_arena_release(arena);
    return status;
}
