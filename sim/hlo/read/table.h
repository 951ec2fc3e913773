/* A hash table from pieces of a module's text to numbers. */
#pragma once

#include "sim/hlo/read/module.h"

typedef struct {
    const char *at;
    int32_t length, value;
} podsim_hlo_slot;

/* Starts zeroed; release it with free(table.slots). */
typedef struct {
    podsim_hlo_slot *slots;
    size_t count, capacity;
} podsim_hlo_table;

/* PODSIM_HLO_NONE if the key is not there. */
int32_t podsim_hlo_table_find(const podsim_hlo_table *table, podsim_hlo_text key);
/* The key's value, to read or to set; PODSIM_HLO_NONE for a new key. NULL if memory ran out. */
int32_t *podsim_hlo_table_enter(podsim_hlo_table *table, podsim_hlo_text key);
