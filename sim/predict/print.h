/* A prediction for people, and as JSON. */
#pragma once

#include "sim/text/json.h"
#include "sim/timing/timeline.h"

/* `stored_seconds` is the step time of the result that was priced again; or NaN. Unless `all`, a
 * long step lists only its longest entries. */
podsim_status podsim_prediction_print(const podsim_timeline *timeline, double stored_seconds,
                                      bool all, FILE *out, podsim_error *err);
podsim_status podsim_prediction_print_json(const podsim_timeline *timeline, double stored_seconds,
                                           FILE *out, podsim_error *err);
