/* The members of groups, put in order. Each order is [group][position]: the member there. */
#pragma once

#include <podsim/internal/arena.h>

#include "topology/collective/groups.h"

/* Turns order[group][member], keys below the pod's core count, into the members by rising key. If
 * memory runs out, it marks the arena as failed. */
void podsim_groups_sort(const podsim_pod *pod, const podsim_groups *groups, int32_t *order,
                        podsim_arena *arena);

/* Ways through all chips of a pod. */
typedef enum {
    PODSIM_WALK_TOUR, /* Ends beside its start. */
    PODSIM_WALK_SNAKE /* Row by row and plane by plane, so that any stretch of it is compact. */
} podsim_walk;

/* The order in which a walk meets the members. Variants 0, 1, ... mostly run along different axes.
 * It comes from the arena, which may fail. */
int32_t *podsim_groups_walk(const podsim_pod *pod, const podsim_groups *groups, podsim_walk walk,
                            int32_t variant, podsim_arena *arena);
