/* A plan's transfers, put on a meter. Each pair of neighbours is routed once, for all the steps
 * together. */
#pragma once

#include "topology/collective/meter.h"
#include "topology/collective/plan.h"

typedef enum {
    PODSIM_PASS_REDUCE,
    PODSIM_PASS_GATHER,
    PODSIM_PASS_ALL_REDUCE, /* Both of those at once. */
    PODSIM_PASS_SCATTER,
    PODSIM_PASS_FORWARD /* In place of a scatter, in a pipelined broadcast. */
} podsim_level_pass;

/* One pass through one level of one lane. */
typedef struct {
    podsim_meter *meter;
    const podsim_lane *lane;
    int32_t level;
    podsim_level_pass pass;
    double shard_bytes;
    /* NULL, or the same lane backward, to be added in the same sweep. Not for a broadcast. */
    const podsim_lane *twin;
} podsim_level_traffic;

/* Adds the subgroup of that number. `holder` is the digit that has the data in a broadcast. Returns
 * the hops of the longest chain of transfers, in which one between slices counts as a hop. */
int64_t podsim_level_traffic_add(const podsim_level_traffic *traffic, int32_t number,
                                 int32_t holder);

/* Adds the one step of an all-to-all or a permute. Returns the most hops. */
int32_t podsim_direct_traffic_add(const podsim_plan *plan, podsim_meter *meter);
