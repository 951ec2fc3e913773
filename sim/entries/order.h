/* What each entry of one list waits for, and an order in which they can be added to a step.
 *
 * An entry has two events, its start and its end. It starts when the entries in its `after` have
 * ended; or, if it overlaps, when the one above starts; or else when all those above have ended. */
#pragma once

#include <podsim/internal/list.h>

#include "sim/config/workload.h"

static inline int32_t podsim_entry_start(int32_t index) {
    return 2 * index;
}

static inline int32_t podsim_entry_end(int32_t index) {
    return 2 * index + 1;
}

typedef struct {
    int32_t *events;             /* All of them, as nearly in the written order as may be. */
    PODSIM_LIST(int32_t) causes; /* The events that each waits for, event after event. */
    int64_t *first_cause;        /* By event, and one more. */
    podsim_arena arena;
} podsim_entry_order;

/* On bad input, *culprit is the index of the entry at fault. Release the order even then. */
podsim_status podsim_entry_order_find(podsim_entry_order *order, const podsim_entry_config *entries,
                                      int32_t count, int32_t *culprit, podsim_error *err);
void podsim_entry_order_release(podsim_entry_order *order);
