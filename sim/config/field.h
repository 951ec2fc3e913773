/* Moving one setting between a node and its field. `owner` is the struct that has the field. */
#pragma once

#include "sim/config/setting.h"

/* Checks the node against the row and stores its value; a null or NULL stores the default. The
 * field may then point into the node. Errors cite the node's place and `key`. */
podsim_status podsim_field_decode(const podsim_setting *row, const char *key,
                                  const podsim_node *node, void *owner, podsim_arena *arena,
                                  podsim_error *err);

/* A node that decodes to the field's value: a null if that is unset. It may point into the field's
 * storage. If memory runs out, arena->failed says so. */
podsim_node podsim_field_encode(const podsim_setting *row, const void *owner, podsim_arena *arena);

/* The layout of every PODSIM_ARRAY. */
typedef PODSIM_ARRAY(void) podsim_any_array;

/* The two parts of podsim_field_decode that have files of their own. The node is not a null. */
podsim_status podsim_scalar_decode(const podsim_setting *row, podsim_setting_kind kind,
                                   const char *key, const podsim_node *node, void *value,
                                   podsim_arena *arena, podsim_error *err);
podsim_status podsim_records_decode(const podsim_record_table *table, const char *key,
                                    const podsim_node *node, podsim_any_array *out,
                                    podsim_arena *arena, podsim_error *err);

/* Replaces each bare word in a list of records by its map. Returns false if memory runs out. */
bool podsim_records_spell_out(const podsim_record_table *table, podsim_node *list,
                              podsim_arena *arena);

/* Whether a record, whose first key is set, takes this row. */
static inline bool podsim_record_takes(const podsim_record_table *table, const void *record,
                                       const podsim_setting *row) {
    return row == table->settings.rows || !table->takes || table->takes(record, row->key);
}

/* "from 1 to 64", "above 0"; or "" if the row has no bounds. */
podsim_label podsim_setting_range(const podsim_setting *row);
