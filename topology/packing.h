/* How far apart consecutive replicas, or the positions along a mesh axis, lie. */
#pragma once

#include "topology/route.h"

/* Refuses a group size that does not divide the replicas. 0 stands for all of them. */
podsim_status podsim_group_size_check(int32_t group_size, int32_t replicas, podsim_error *err);

/* Hops round rings of chips. The step from a ring's last chip to its first is counted apart. */
typedef struct {
    int32_t most, most_closing;
    int64_t total, total_closing, steps;
} podsim_ring_hops;

/* Adds the ring of those first entries of chips[count] that lie in one slice. Returns how many they
 * are. */
int32_t podsim_ring_hops_add(podsim_ring_hops *hops, const podsim_pod *pod, podsim_router *router,
                             const int32_t *chips, int32_t count);

/* The greatest diameter among the runs of `length` entries that chips[count] is cut into. */
int32_t podsim_widest_run(const podsim_pod *pod, const int32_t *chips, int32_t count,
                          int32_t length);
