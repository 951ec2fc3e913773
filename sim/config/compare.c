/* The settings in which two configs differ. */
#include <podsim/internal/list.h>

#include "sim/config/field.h"
#include "sim/config/table.h"
#include "sim/text/arena_format.h"
#include "topology/spelling.h"

typedef struct {
    podsim_arena *arena;
    PODSIM_LIST(podsim_config_change) changes;
} comparison;

static void compare_values(comparison *c, const char *key, const podsim_setting *row,
                           podsim_node before, podsim_node after) {
    podsim_config_change change = {
        .before = podsim_arena_take_text(c->arena, podsim_node_text(&before)),
        .after = podsim_arena_take_text(c->arena, podsim_node_text(&after)),
        .is_inert = row->is_inert,
        .is_path = row->is_path};
    if (!change.before || !change.after || strcmp(change.before, change.after) == 0) return;
    change.key = podsim_arena_text(c->arena, key);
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
        podsim_spelling index = podsim_spell_integers(&i, 1, "");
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
