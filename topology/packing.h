/* Groups of consecutive replicas. */
#pragma once

#include "topology/route.h"

/* Refuses a group size that does not divide the replicas. 0 stands for all of them. */
podsim_status podsim_group_size_check(int32_t group_size, int32_t replicas, podsim_error *err);

/* The greatest diameter among the runs of `length` entries that chips[count] is cut into. */
int32_t podsim_widest_run(podsim_router *router, const int32_t *chips, int32_t count,
                          int32_t length);
