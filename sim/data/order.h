/* The order in which training takes its examples: epoch after epoch, each of them shuffled or not.
 * It depends on the seed and the position alone, so any rank can resume anywhere. Calls are local.
 */
#pragma once

#include "sim/data/batch.h"

typedef struct {
    int64_t examples;
    bool shuffle;
    uint64_t seed;
    int64_t epoch;    /* That `indices` holds. */
    int64_t *indices; /* [examples] */
} podsim_data_order;

/* There is at least one example. */
podsim_status podsim_data_order_init(podsim_data_order *order, int64_t examples, bool shuffle,
                                     uint64_t seed, podsim_error *err);
void podsim_data_order_release(podsim_data_order *order); /* Accepts a zeroed one. */

/* The batch after `position` examples of all epochs. It ends with its epoch, and so may be short;
 * add its count to the position. Valid until the next call. */
podsim_examples podsim_data_order_batch(podsim_data_order *order, int64_t position, int64_t batch);
