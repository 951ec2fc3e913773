/* The summary of a result, for people and for scripts. */
#pragma once

#include "sim/inspect/view.h"

/* Adds one fact a row. `with_figures` adds what a page would draw: the loss curve and
 * more of the busiest links. */
podsim_status podsim_overview_add_facts(podsim_view *view, bool with_figures, podsim_table *table,
                                        podsim_error *err);
podsim_status podsim_overview_add_json(podsim_view *view, json_t *object, podsim_error *err);
