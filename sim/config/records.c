/* Settings that are lists of records, such as a model's layers. */
#include "sim/config/field.h"
#include "sim/config/unknown.h"

typedef struct {
    char text[sizeof((podsim_error *)0)->setting];
} record_key;

static record_key key_in(const char *list_key, int32_t index, const char *name) {
    record_key key;
    snprintf(key.text, sizeof key.text, "%s.%d%s%s", list_key, index, *name ? "." : "", name);
    return key;
}

static podsim_status check_key(const podsim_record_table *table, const void *record,
                               const char *key, const podsim_node *map, const podsim_node *entry,
                               podsim_error *err) {
    podsim_unknown_key unknown = {.nearest.word = entry->key};
    for (size_t i = 0; i < table->settings.count; i++) {
        const podsim_setting *row = &table->settings.rows[i];
        if (!podsim_record_takes(table, record, row)) continue;
        if (strcmp(row->key, entry->key) == 0) return PODSIM_OK;
        podsim_nearest_offer(&unknown.nearest, row->key);
        podsim_unknown_key_list(&unknown, row->key, strlen(row->key));
    }
    const podsim_node *first = podsim_node_find(map, table->settings.rows->key);
    char holder[128];
    snprintf(holder, sizeof holder, "this %.40s%s%s", first && first->text ? first->text : "",
             first && first->text ? " " : "", table->noun);
    podsim_unknown_key_refuse(&unknown, holder, err);
    return podsim_node_blame_key(entry, key, err);
}

static podsim_status decode_row(const podsim_record_table *table, const podsim_setting *row,
                                const char *key, const podsim_node *map, void *record,
                                podsim_arena *arena, podsim_error *err) {
    const podsim_node *value = podsim_node_find(map, row->key);
    bool is_absent = !value || value->kind == PODSIM_NODE_NULL;
    if (is_absent && row->is_required && podsim_record_takes(table, record, row))
        return PODSIM_REFUSE_AT(err, map, key, "this %s needs a value for '%s'", table->noun,
                                row->key);
    return podsim_field_decode(row, key, value, record, arena, err);
}

static podsim_status decode_record(const podsim_record_table *table, const char *list_key,
                                   int32_t index, const podsim_node *map, void *record,
                                   podsim_arena *arena, podsim_error *err) {
    const podsim_setting *rows = table->settings.rows;
    const record_key own_key = key_in(list_key, index, "");
    if (map->kind != PODSIM_NODE_MAP)
        return PODSIM_REFUSE_AT(err, map, own_key.text, "expected a map such as {%s: ...}",
                                rows->key);
    for (size_t i = 0; i < table->settings.count; i++) {
        const record_key key = key_in(list_key, index, rows[i].key);
        PODSIM_TRY(decode_row(table, &rows[i], key.text, map, record, arena, err));
        /* The first key decides which others are valid. If it is missing, a misspelt key is
         * reported first. */
        for (int32_t k = 0; i == 0 && k < map->count; k++)
            PODSIM_TRY(check_key(table, record, own_key.text, map, &map->items[k], err));
    }
    return PODSIM_OK;
}

bool podsim_records_spell_out(const podsim_record_table *table, podsim_node *list,
                              podsim_arena *arena) {
    podsim_node *maps = PODSIM_NEW(arena, podsim_node, 2 * (int64_t)list->count);
    if (!maps) return false;
    for (int32_t i = 0; i < list->count; i++) {
        podsim_node *word = &maps[list->count + i];
        maps[i] = *word = list->items[i];
        if (word->kind != PODSIM_NODE_SCALAR) continue;
        word->key = table->settings.rows->key;
        maps[i] = (podsim_node){.kind = PODSIM_NODE_MAP,
                                .items = word,
                                .count = 1,
                                .line = word->line,
                                .source = word->source};
    }
    list->items = maps;
    return true;
}

podsim_status podsim_records_decode(const podsim_record_table *table, const char *key,
                                    const podsim_node *node, podsim_any_array *out,
                                    podsim_arena *arena, podsim_error *err) {
    if (node->kind != PODSIM_NODE_LIST)
        return PODSIM_REFUSE_AT(err, node, key, "expected a list; start each %s with '- '",
                                table->noun);
    if (node->count > table->max_count)
        return PODSIM_REFUSE_AT(err, node, key, "the list has %d items; the limit is %d",
                                node->count, table->max_count);
    char *records = podsim_arena_alloc(arena, node->count, table->record_bytes);
    podsim_node list = *node;
    if (!records || !podsim_records_spell_out(table, &list, arena))
        return PODSIM_OUT_OF_MEMORY(err);
    for (int32_t i = 0; i < node->count; i++)
        PODSIM_TRY(decode_record(table, key, i, &list.items[i],
                                 records + (size_t)i * table->record_bytes, arena, err));
    *out = (podsim_any_array){records, node->count};
    return PODSIM_OK;
}
