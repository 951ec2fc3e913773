/* A stored step's timeline, laid out in lanes so that no two entries of a lane overlap. */
#pragma once

#include "sim/inspect/view.h"

/* Sets *out to a new list with an object for each entry: the columns of the timeline's listing,
 * those of the collectives' listing where it is one, and `lane`, counted from 0 for each kind. */
podsim_status podsim_spans_create(podsim_view *view, json_t **out, podsim_error *err);
