#include "sim/text/json_csv.h"

#include "sim/text/table.h"

static void flatten(json_t *value, const char *path, json_t *flat) {
    char text[512];
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(value)) {
        json_object_foreach(value, key, item) {
            snprintf(text, sizeof text, "%s%s%s", path, *path ? "." : "", key);
            flatten(item, text, flat);
        }
    } else if (json_is_number(json_array_get(value, 0))) {
        json_array_foreach(value, index, item) {
            snprintf(text, sizeof text, "%s.%zu", path, index);
            flatten(item, text, flat);
        }
    } else if (json_is_string(json_array_get(value, 0))) {
        json_t *joined = json_string("");
        json_array_foreach(value, index, item) {
            json_t *longer = json_sprintf("%s%s%s", json_string_value(joined), index ? " " : "",
                                          json_string_value(item));
            json_decref(joined);
            if (!(joined = longer)) break;
        }
        json_object_set_new(flat, path, joined);
    } else if (!json_is_array(value)) {
        json_object_set(flat, path, value);
    }
}

static void add_cell(podsim_table *table, const json_t *value) {
    if (json_is_integer(value))
        podsim_table_integer(table, json_integer_value(value));
    else if (json_is_real(value))
        podsim_table_quantity(table, json_real_value(value), PODSIM_UNIT_NONE);
    else if (json_is_boolean(value))
        podsim_table_copy(table, json_is_true(value) ? "true" : "false");
    else
        podsim_table_copy(table, json_is_string(value) ? json_string_value(value) : "");
}

podsim_status podsim_json_print_csv(json_t *records, FILE *out, podsim_error *err) {
    json_t *rows = json_array(), *columns = json_object(), *record, *unused;
    size_t index;
    const char *key;
    bool failed = !records || !rows || !columns;
    json_array_foreach(records, index, record) {
        json_t *flat = json_object();
        flatten(record, "", flat);
        failed |= json_object_update(columns, flat) != 0;
        failed |= json_array_append_new(rows, flat) != 0;
    }

    podsim_table table = {.style = PODSIM_TABLE_CSV};
    json_object_foreach(columns, key, unused) podsim_table_copy(&table, key);
    podsim_table_end_row(&table);
    json_array_foreach(rows, index, record) {
        json_object_foreach(columns, key, unused) add_cell(&table, json_object_get(record, key));
        podsim_table_end_row(&table);
    }
    json_decref(rows);
    json_decref(columns);
    table.cells.failed |= failed;
    return podsim_table_print(&table, out, err);
}
