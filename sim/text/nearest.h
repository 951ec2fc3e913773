/* "Did you mean ...?" */
#pragma once

#include <podsim/internal/names.h>

/* Starts zeroed but for `word`. */
typedef struct {
    const char *word;
    char best[128]; /* The nearest candidate so far; empty while none is plausible. */
    int distance;
} podsim_nearest;

/* Letter case does not count, and neither does a hyphen for an underscore. */
void podsim_nearest_offer(podsim_nearest *nearest, const char *candidate);

/* As podsim_names_find, and the refusal also suggests the nearest name. */
podsim_status podsim_names_choose(podsim_names names, const char *what, const char *name,
                                  int *index, podsim_error *err);
