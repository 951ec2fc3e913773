/* The table of settings, which is the rows of each file in sections/. */
#pragma once

#include "sim/config/config.h"

enum { PODSIM_MAX_SETTINGS = 256 }; /* Rows of all sections. A test holds the table to it. */

typedef struct {
    const char *title; /* A heading of the reference page. */
    podsim_settings settings;
} podsim_section;

/* Starts a row of a section, whose key is a field's path in podsim_config. */
#define PODSIM_KEY(field) PODSIM_FIELD(podsim_config, field)

/* The choices of a boolean that may also be left unset. */
podsim_names podsim_truth_names(void);

/* In the order of the reference page. Ends with NULL. */
extern const podsim_section *const podsim_sections[];

/* The rows of all sections, numbered from 0. NULL after the last. */
const podsim_setting *podsim_setting_at(size_t index);
/* The row of a key or of a place within it. In a list of records that is the record's own row, as
 * for "model.layers.0.units". NULL if there is none, as for a section. */
const podsim_setting *podsim_setting_find(const char *key);

/* The field of a row that has `is_path`. */
static inline const char *podsim_config_path(const podsim_config *config,
                                             const podsim_setting *row) {
    return *(const char *const *)((const char *)config + row->offset);
}

/* What follows `outer` and its dot in `key`: "" if the two are equal, NULL if `key` lies elsewhere.
 * Every key lies in "". */
const char *podsim_key_within(const char *key, const char *outer);
/* Whether a key lies in one of these keys and sections, which are separated by spaces. */
bool podsim_key_is_among(const char *key, const char *outers);

/* Fills *err for a key that no row has, with the nearest that one has. */
void podsim_key_refuse(const char *key, podsim_error *err);

/* Errors suggest a setting, and not its flag: "use assignment.packer=locality". This spells it for
 * the command line: "use --packer locality", or with --set if it has no flag. */
void podsim_error_name_flags(podsim_error *err);
