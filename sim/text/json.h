/* JSON output, on top of Jansson. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include <jansson.h>

#include <podsim/error.h>

/* These return a new reference, as Jansson's constructors do, but take what those refuse. */

/* JSON has no NaN or infinity, so those become null. */
json_t *podsim_json_number(double value);
/* A count that is kept as a double. It is an integer if one can hold it. */
json_t *podsim_json_count(double count);
/* Bytes that are not UTF-8, as a path may hold, become U+FFFD. NULL becomes null. */
json_t *podsim_json_text(const char *text);
json_t *podsim_json_integers(const int32_t *values, int64_t count);
json_t *podsim_json_numbers(const double *values, int64_t count);

typedef struct {
    const char *key;
    double value;
} podsim_named_number;

/* Adds each to an object, as podsim_json_number gives it. */
void podsim_json_set_numbers(json_t *object, const podsim_named_number *numbers, size_t count);

/* Prints one document with exact numbers, and releases it. NULL stands for a failed allocation. */
podsim_status podsim_json_print(json_t *document, FILE *out, podsim_error *err);
