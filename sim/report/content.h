/* What a page says of one result, as JSON. Its size is bounded, whatever the result's. */
#pragma once

#include "sim/inspect/view.h"

typedef struct {
    podsim_view *view;
    json_t *object;
    /* What the large parts may still take. They are added in order of their worth, and one that
     * does not fit is null, which the page explains. */
    int64_t spare_bytes;
} podsim_page_content;

/* Each of these adds its keys to the object. */
podsim_status podsim_page_add_step(podsim_page_content *content, podsim_error *err);
podsim_status podsim_page_add_pod(podsim_page_content *content, podsim_error *err);
podsim_status podsim_page_add_training(podsim_page_content *content, podsim_error *err);
podsim_status podsim_page_add_sweep(podsim_page_content *content, podsim_error *err);

/* Takes a value, and returns it if it fits or else a null. */
json_t *podsim_page_afford(podsim_page_content *content, json_t *value);
/* The same for an array of 32-bit values, as zlib's stream in base64. */
json_t *podsim_page_pack(podsim_page_content *content, const void *values, int64_t count);
/* A list of the table's rows, each a list of texts as people read them. Releases the table. */
json_t *podsim_page_table(podsim_table *table);
