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

typedef struct {
    const podsim_listing *listing;
    podsim_view *view;
    podsim_focus focus;
} table_source;

static podsim_status fill_table(podsim_table *table, void *context, podsim_error *err) {
    const table_source *from = context;
    return from->listing->fill(from->view, from->focus, table, err);
}

podsim_status podsim_listing_print(const podsim_listing *listing, podsim_view *view,
                                   podsim_focus focus, podsim_table_format format, FILE *out,
                                   podsim_error *err) {
    return podsim_table_stream(format, fill_table, &(table_source){listing, view, focus}, out, err);
}

podsim_status podsim_listing_print_json(const podsim_listing *listing, podsim_view *view,
                                        podsim_focus focus, FILE *out, podsim_error *err) {
    return podsim_table_stream_json(fill_table, &(table_source){listing, view, focus}, out, err);
}

static podsim_status add_json(const podsim_listing *listing, podsim_view *view, podsim_focus focus,
                              json_t *object, podsim_error *err) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return PODSIM_OUT_OF_MEMORY(err);
    podsim_status status = podsim_listing_print_json(listing, view, focus, out, err);
    json_t *rows = fclose(out) == 0 ? json_loadb(text, length, 0, NULL) : NULL;
    free(text);
    if (json_object_set_new(object, listing->name, rows) != 0 && !status)
        status = PODSIM_OUT_OF_MEMORY(err);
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
