/* The refusal of a key that no row has. */
#pragma once

#include "sim/text/nearest.h"

/* Starts zeroed but for nearest.word, which is the key. */
typedef struct {
    podsim_nearest nearest;
    char valid[600];
} podsim_unknown_key;

/* Adds the first `length` bytes of a name to the valid keys, unless they are there already. */
void podsim_unknown_key_list(podsim_unknown_key *unknown, const char *name, size_t length);
/* Fills *err. `holder` reads as in "the keys of this dense layer are". */
void podsim_unknown_key_refuse(const podsim_unknown_key *unknown, const char *holder,
                               podsim_error *err);
