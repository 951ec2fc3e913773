/* The values of a config as they stand: written out, or compared with another's. */
#include <podsim/internal/list.h>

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

typedef struct {
    podsim_arena *arena;
    PODSIM_LIST(podsim_config_change) changes;
} comparison;

/* Moves a string from the heap to the arena. */
static const char *adopt(podsim_arena *arena, char *text) {
    const char *kept = podsim_arena_text(arena, text);
    arena->failed |= !kept;
    free(text);
    return kept;
}

static void compare_values(comparison *c, const char *key, const podsim_setting *row,
                           podsim_node before, podsim_node after) {
    podsim_config_change change = {.before = adopt(c->arena, podsim_node_text(&before)),
                                   .after = adopt(c->arena, podsim_node_text(&after)),
                                   .is_inert = row->is_inert,
                                   .is_path = row->is_path};
    if (!change.before || !change.after || strcmp(change.before, change.after) == 0) return;
    change.key = adopt(c->arena, strdup(key));
    PODSIM_APPEND(&c->changes, change);
}

static podsim_node part_of(podsim_node node, const char *key) {
    const podsim_node *part = podsim_node_find(&node, key);
    return part ? *part : (podsim_node){.kind = PODSIM_NODE_NULL};
}

/* Key by key where both lists have an item, and item by item where only one has. */
static void compare_records(comparison *c, const podsim_setting *row, podsim_node before,
                            podsim_node after) {
    const podsim_settings *fields = &row->records->settings;
    for (int32_t i = 0; i < PODSIM_MAX(before.count, after.count); i++) {
        char key[128];
        podsim_label index = podsim_format_integers(&i, 1, "");
        podsim_node a = part_of(before, index.text), b = part_of(after, index.text);
        snprintf(key, sizeof key, "%s.%d", row->key, i);
        if (a.kind != b.kind) compare_values(c, key, row, a, b);
        for (size_t k = 0; a.kind == b.kind && k < fields->count; k++) {
            const podsim_setting *field = &fields->rows[k];
            snprintf(key, sizeof key, "%s.%d.%s", row->key, i, field->key);
            compare_values(c, key, field, part_of(a, field->key), part_of(b, field->key));
        }
    }
}

podsim_status podsim_config_compare(const podsim_config *before, const podsim_config *after,
                                    podsim_arena *arena, podsim_config_changes *out,
                                    podsim_error *err) {
    comparison c = {.arena = arena};
    const podsim_setting *row;
    for (size_t i = 0; (row = podsim_setting_at(i)); i++) {
        podsim_node a = podsim_field_encode(row, before, arena);
        podsim_node b = podsim_field_encode(row, after, arena);
        if (row->records)
            compare_records(&c, row, a, b);
        else
            compare_values(&c, row->key, row, a, b);
    }
    out->items = podsim_arena_copy(arena, c.changes.items, c.changes.count, sizeof *out->items);
    out->count = (int32_t)c.changes.count;
    free(c.changes.items);
    return arena->failed || c.changes.failed ? PODSIM_OUT_OF_MEMORY(err) : PODSIM_OK;
}
