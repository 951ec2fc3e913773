/* JSON records as CSV. */
#pragma once

#include "sim/text/json.h"

/* Prints a row for each object of an array. A column is a key that any of them has; a nested value
 * goes under a dotted one, as "memory.total" or "step_seconds_range.0". A list of texts is one
 * cell, and lists of objects are left out. */
podsim_status podsim_json_print_csv(json_t *records, FILE *out, podsim_error *err);
