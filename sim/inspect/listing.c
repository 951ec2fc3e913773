#include "sim/inspect/listing.h"

#include "sim/text/nearest.h"

static const podsim_listing listings[] = {
    {"steps", "Steps", {"/steps"}, podsim_list_steps},
    {"digests", "Digests", {"/steps"}, podsim_list_digests},
    {"batch_norm", "Batch-norm statistics across groups", {"/batch_norm"}, podsim_list_batch_norm},
    {"variables", "Variables", {"/variables"}, podsim_list_variables},
    {"outputs", "Outputs", {"/op", "/step_index"}, podsim_list_outputs},
    {"timeline", "Timeline of a full step", {"/timeline"}, podsim_list_timeline},
    {"collectives", "Collectives of a full step", {"/collectives"}, podsim_list_collectives},
    {"cores", "Cores", {"/assignment"}, podsim_list_cores},
    {"links", "Links in a full step", {"/links"}, podsim_list_links},
};

podsim_status podsim_listing_find(const char *name, const podsim_listing **out, podsim_error *err) {
    int index = 0;
    PODSIM_TRY(podsim_names_choose(PODSIM_ROW_NAMES(listings, PODSIM_COUNT_OF(listings)), "table",
                                   name, &index, err));
    *out = &listings[index];
    return PODSIM_OK;
}

bool podsim_listing_applies(const podsim_listing *listing, const podsim_view *view) {
    for (size_t i = 0; view->machine && i < PODSIM_COUNT_OF(listing->needs); i++)
        if (listing->needs[i] && podsim_h5_has(view->result.file, listing->needs[i])) return true;
    return false;
}

void podsim_listing_add_headings(podsim_table *table, const podsim_heading *headings) {
    for (; headings->title; headings++)
        podsim_table_heading(table, headings->title, headings->csv_name);
    podsim_table_end_row(table);
}

/* A CSV cell holds its number exactly. */
static json_t *cell_json(const podsim_cell *cell) {
    if (!cell->is_number) return podsim_json_text(cell->text);
    char *end;
    long long whole = strtoll(cell->text, &end, 10);
    return *end ? podsim_json_number(strtod(cell->text, NULL)) : json_integer(whole);
}

/* NULL without memory. */
static json_t *rows_json(const podsim_table *table) {
    json_t *rows = json_array(), *row = NULL;
    const podsim_cell *heading = NULL;
    bool failed = table->cells.failed;
    for (int64_t i = 1; i < table->cells.count && !failed; i++) {
        const podsim_cell *cell = &table->cells.items[i];
        if (cell->starts_row) {
            row = json_object();
            heading = table->cells.items;
            failed = json_array_append_new(rows, row) != 0;
        }
        if (row && !failed)
            failed = json_object_set_new(row, heading++->text, cell_json(cell)) != 0;
    }
    if (failed) json_decref(rows);
    return failed ? NULL : rows;
}

static podsim_status add_json(const podsim_listing *listing, podsim_view *view, podsim_focus focus,
                              json_t *object, podsim_error *err) {
    podsim_table table = {.style = PODSIM_TABLE_CSV};
    podsim_status status = listing->fill(view, focus, &table, err);
    if (!status && json_object_set_new(object, listing->name, rows_json(&table)) != 0)
        status = PODSIM_OUT_OF_MEMORY(err);
    podsim_table_release(&table);
    return status;
}

podsim_status podsim_listings_add_json(const char *const *names, podsim_view *view,
                                       podsim_focus focus, json_t *object, podsim_error *err) {
    for (; *names; names++) {
        const podsim_listing *listing;
        PODSIM_TRY(podsim_listing_find(*names, &listing, err));
        if (podsim_listing_applies(listing, view))
            PODSIM_TRY(add_json(listing, view, focus, object, err));
    }
    return PODSIM_OK;
}
