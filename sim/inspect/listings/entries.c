/* Listings of a stored step's entries. */
#include "sim/inspect/listing.h"
#include "sim/timing/record.h"

static void add_times(podsim_table *table, const podsim_entry *entry) {
    podsim_table_integer(table, entry->repeat);
    podsim_table_quantity(table, entry->start_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, entry->seconds, PODSIM_UNIT_SECONDS);
}

static void add_entry(podsim_table *table, const podsim_entry *entry) {
    podsim_table_copy(table, entry->name);
    podsim_table_copy(table, entry->kind);
    add_times(table, entry);
    podsim_table_quantity(table, entry->waiting_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, entry->exposed_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_end_row(table);
}

static void add_collective(podsim_table *table, const podsim_entry *entry) {
    if (!entry->op) return;
    podsim_table_copy(table, entry->name);
    podsim_table_copy(table, entry->op);
    podsim_table_copy(table, entry->algorithm);
    podsim_table_integer(table, entry->groups);
    podsim_table_integer(table, entry->group_size);
    podsim_table_quantity(table, entry->bytes, PODSIM_UNIT_BYTES);
    add_times(table, entry);
    podsim_table_quantity(table, entry->exposed_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_end_row(table);
}

static podsim_status add_rows(podsim_view *view, void (*add)(podsim_table *, const podsim_entry *),
                              podsim_table *table, podsim_error *err) {
    podsim_entries entries;
    podsim_status status =
        podsim_entries_read(view->result.file, &view->result.arena, &entries, err);
    for (int64_t i = 0; !status && i < entries.count; i++) add(table, &entries.items[i]);
    free(entries.items);
    return status;
}

podsim_status podsim_list_timeline(podsim_view *view, podsim_focus focus, podsim_table *table,
                                   podsim_error *err) {
    (void)focus;
    PODSIM_HEADING_ROW(table, {"entry", "name"}, {"kind", "kind"}, {"repeats", "repeat"},
                       {"start", "start_seconds"}, {"time", "seconds"},
                       {"waiting", "waiting_seconds"}, {"exposed", "exposed_seconds"});
    return add_rows(view, add_entry, table, err);
}

podsim_status podsim_list_collectives(podsim_view *view, podsim_focus focus, podsim_table *table,
                                      podsim_error *err) {
    (void)focus;
    PODSIM_HEADING_ROW(table, {"collective", "name"}, {"op", "op"}, {"algorithm", "algorithm"},
                       {"groups", "groups"}, {"of cores", "group_size"}, {"size", "bytes"},
                       {"repeats", "repeat"}, {"start", "start_seconds"}, {"time", "seconds"},
                       {"exposed", "exposed_seconds"});
    return add_rows(view, add_collective, table, err);
}
