/* Listings of a stored step's entries. */
#include "sim/inspect/listing.h"
#include "sim/timing/record.h"

static void add_times(podsim_table *table, const podsim_entry *entry) {
    podsim_table_integer(table, entry->repeat);
    podsim_table_quantity(table, entry->start_seconds, PODSIM_UNIT_SECONDS);
    podsim_table_quantity(table, entry->seconds, PODSIM_UNIT_SECONDS);
}

podsim_status podsim_list_timeline(podsim_view *view, podsim_focus focus, podsim_table *table,
                                   podsim_error *err) {
    (void)focus;
    podsim_entries entries;
    podsim_status status =
        podsim_entries_read(view->result.file, &view->result.arena, &entries, err);
    PODSIM_HEADINGS(table, {"entry", "name"}, {"kind", "kind"}, {"repeats", "repeat"},
                    {"start", "start_seconds"}, {"time", "seconds"}, {"waiting", "waiting_seconds"},
                    {"exposed", "exposed_seconds"});
    for (int64_t i = 0; !status && i < entries.count; i++) {
        const podsim_entry *entry = &entries.items[i];
        podsim_table_copy(table, entry->name);
        podsim_table_copy(table, entry->kind);
        add_times(table, entry);
        podsim_table_quantity(table, entry->waiting_seconds, PODSIM_UNIT_SECONDS);
        podsim_table_quantity(table, entry->exposed_seconds, PODSIM_UNIT_SECONDS);
        podsim_table_end_row(table);
    }
    free(entries.items);
    return status;
}

podsim_status podsim_list_collectives(podsim_view *view, podsim_focus focus, podsim_table *table,
                                      podsim_error *err) {
    (void)focus;
    podsim_entries entries;
    podsim_status status =
        podsim_entries_read(view->result.file, &view->result.arena, &entries, err);
    PODSIM_HEADINGS(table, {"collective", "name"}, {"op", "op"}, {"algorithm", "algorithm"},
                    {"groups", "groups"}, {"of cores", "group_size"}, {"size", "bytes"},
                    {"repeats", "repeat"}, {"start", "start_seconds"}, {"time", "seconds"},
                    {"exposed", "exposed_seconds"});
    for (int64_t i = 0; !status && i < entries.count; i++) {
        const podsim_entry *entry = &entries.items[i];
        if (!entry->op) continue;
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
    free(entries.items);
    return status;
}
