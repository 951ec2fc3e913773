/* A ranking as JSON. */
#include "sim/sweep/ranking.h"

#include <math.h>

#include "sim/config/table.h"
#include "sim/sweep/columns.h"
#include "sim/text/arena_format.h"

/* A number, a truth value or a shape becomes one in JSON too. */
static json_t *scalar_json(const char *text) {
    int32_t sides[8], count = 0;
    double number = 0;
    podsim_error ignored;
    if (!podsim_parse_integers(text, sides, PODSIM_COUNT_OF(sides), &count, &ignored) && count > 1)
        return podsim_json_integers(sides, count);
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (value) return value;
    if (!podsim_parse_quantity(text, PODSIM_UNIT_NONE, &number, &ignored)) return json_real(number);
    return podsim_json_text(text);
}

static bool holds_text(const char *key) {
    const podsim_setting *row = podsim_setting_find(key);
    return row && (row->kind == PODSIM_SETTING_TEXT || row->kind == PODSIM_SETTING_TEXTS);
}

/* `key` is the setting, or the place in it, whose value the node is. */
static json_t *node_json(const podsim_node *node, const char *key, podsim_arena *arena) {
    if (node->kind == PODSIM_NODE_NULL) return json_null();
    if (node->kind == PODSIM_NODE_SCALAR)
        return holds_text(key) ? podsim_json_text(node->text) : scalar_json(node->text);
    json_t *items = node->kind == PODSIM_NODE_LIST ? json_array() : json_object();
    for (const podsim_node *item = node->items; item < node->items + node->count; item++) {
        const char *place = podsim_arena_format(arena, "%s.%s", key, item->key ? item->key : "0");
        if (!place) break;
        if (node->kind == PODSIM_NODE_LIST)
            json_array_append_new(items, node_json(item, place, arena));
        else
            json_object_set_new(items, item->key, node_json(item, place, arena));
    }
    return items;
}

static json_t *settings_json(const podsim_ranking *ranking, const podsim_sweep_row *row) {
    static const podsim_source source = {.name = "sweep"};
    json_t *settings = json_object();
    podsim_arena arena = {0};
    for (int64_t i = 0; i < ranking->key_count; i++) {
        podsim_node node;
        podsim_error ignored;
        bool parses = !podsim_node_parse_value(row->settings[i], &source, &arena, &node, &ignored);
        json_object_set_new(settings, ranking->keys[i],
                            parses ? node_json(&node, ranking->keys[i], &arena)
                                   : podsim_json_text(row->settings[i]));
    }
    podsim_arena_release(arena);
    return settings;
}

static json_t *row_json(const podsim_ranking *ranking, int64_t index) {
    const podsim_sweep_columns columns = podsim_ranking_columns(ranking);
    podsim_sweep_row *row = &ranking->rows[index];
    bool is_feasible = index < ranking->feasible_count;
    json_t *object = json_pack("{so}", "settings", settings_json(ranking, row));
    for (size_t i = 0; is_feasible && i < columns.count; i++) {
        double figure = *podsim_sweep_figure(row, columns.items[i]->offset);
        json_object_set_new(object, columns.items[i]->name,
                            podsim_sweep_is_whole(columns.items[i], figure)
                                ? json_integer(llround(figure))
                                : podsim_json_number(figure));
    }
    json_object_set_new(object, is_feasible ? "reason" : "cause", podsim_json_text(row->reason));
    if (is_feasible && ranking->is_trained)
        json_object_set_new(object, "evaluated_on", podsim_json_text(row->evaluated_on));
    if (is_feasible && ranking->has_results)
        json_object_set_new(object, "result", podsim_json_text(row->result));
    return object;
}

void podsim_ranking_add_json(const podsim_ranking *ranking, json_t *object) {
    json_t *rows = json_array(), *infeasible = json_array();
    for (int64_t i = 0; i < ranking->feasible_count + ranking->infeasible_count; i++)
        json_array_append_new(i < ranking->feasible_count ? rows : infeasible,
                              row_json(ranking, i));
    json_object_set_new(object, "ranked_by", json_string(podsim_ranking_order(ranking)));
    json_object_set_new(object, "mean_over", podsim_json_text(ranking->mean_over));
    json_object_set_new(object, "pending", json_integer(ranking->pending_count));
    json_object_set_new(object, "rows", rows);
    json_object_set_new(object, "infeasible", infeasible);
}

podsim_status podsim_ranking_print_json(const podsim_ranking *ranking, FILE *out,
                                        podsim_error *err) {
    json_t *document = json_object();
    podsim_ranking_add_json(ranking, document);
    return podsim_json_print(document, out, err);
}
