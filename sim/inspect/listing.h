/* The tables that can be drawn from a result. Each is written once, and comes out as text, CSV or
 * JSON. A new one is a function and a row in listing.c. */
#pragma once

#include "sim/inspect/view.h"

enum { PODSIM_ALL = -1 };

/* What to narrow a listing to, where that means something for it. Both lie in range. */
typedef struct {
    int64_t step, replica; /* Or PODSIM_ALL. */
} podsim_focus;

#define PODSIM_NO_FOCUS ((podsim_focus){PODSIM_ALL, PODSIM_ALL})

/* The one step or replica in focus, or else all `count` of them. */
static inline podsim_range podsim_focus_range(int64_t index, int64_t count) {
    return index == PODSIM_ALL ? (podsim_range){0, count} : (podsim_range){index, index + 1};
}

/* Adds a row of headings, then the rows. */
typedef podsim_status podsim_listing_fn(podsim_view *view, podsim_focus focus, podsim_table *table,
                                        podsim_error *err);

typedef struct {
    const char *name;
    const char *title;
    /* It applies to a result that has one of these. The second may be NULL. */
    const char *needs[2];
    podsim_listing_fn *fill;
} podsim_listing;

podsim_status podsim_listing_find(const char *name, const podsim_listing **out, podsim_error *err);
bool podsim_listing_applies(const podsim_listing *listing, const podsim_view *view);

/* These print it, in the memory of one row: as a table, or as a JSON list. */
podsim_status podsim_listing_print(const podsim_listing *listing, podsim_view *view,
                                   podsim_focus focus, podsim_table_format format, FILE *out,
                                   podsim_error *err);
podsim_status podsim_listing_print_json(const podsim_listing *listing, podsim_view *view,
                                        podsim_focus focus, FILE *out, podsim_error *err);

/* For each of the names that applies, sets object[name] to a list of one object a row, keyed as
 * the CSV's headings are. The names end with NULL. */
podsim_status podsim_listings_add_json(const char *const *names, podsim_view *view,
                                       podsim_focus focus, json_t *object, podsim_error *err);

podsim_listing_fn podsim_list_steps, podsim_list_digests, podsim_list_timeline,
    podsim_list_collectives, podsim_list_links, podsim_list_cores, podsim_list_batch_norm,
    podsim_list_variables, podsim_list_outputs;
