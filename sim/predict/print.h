/* A prediction for people, as JSON and as CSV. */
#pragma once

#include "sim/text/json.h"
#include "sim/timing/timeline.h"

/* `stored` is the step of a result that is priced again, or NULL. Unless `all`, a long step lists
 * only its longest entries. */
podsim_status podsim_prediction_print(const podsim_timeline *timeline, const podsim_pace *stored,
                                      bool all, FILE *out, podsim_error *err);
podsim_status podsim_prediction_print_json(const podsim_timeline *timeline,
                                           const podsim_pace *stored, FILE *out, podsim_error *err);
/* The summary as one row; or with `all`, a row for each entry. */
podsim_status podsim_prediction_print_csv(const podsim_timeline *timeline,
                                          const podsim_pace *stored, bool all, FILE *out,
                                          podsim_error *err);
