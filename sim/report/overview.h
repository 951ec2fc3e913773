/* The summary of a result, for people and for scripts. */
#pragma once

#include "sim/report/view.h"

/* Adds one fact a row, with up to `links` of the busiest links. */
podsim_status podsim_overview_add_facts(podsim_view *view, int32_t links, podsim_table *table,
                                        podsim_error *err);
podsim_status podsim_overview_add_json(podsim_view *view, json_t *object, podsim_error *err);

enum { PODSIM_SPARKLINE_COLUMNS = 60 };

typedef struct {
    char text[PODSIM_SPARKLINE_COLUMNS * sizeof "\u2588"];
} podsim_sparkline;

/* The loss of a run as a line of block characters, which is empty if there are no steps. */
podsim_sparkline podsim_overview_sparkline(const podsim_view *view);
