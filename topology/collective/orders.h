/* The members of groups, put in order. Memory comes from the arena, which may fail. */
#pragma once

#include "topology/collective/plan.h"
#include "topology/pod.h"

static inline int32_t podsim_member_order_length(const podsim_member_order *order) {
    return order->group_count * order->positions;
}

/* An order of holes alone, to be filled with cores and then given to the next call. */
podsim_member_order podsim_member_order_blank(int32_t group_count, int32_t positions,
                                              podsim_arena *arena);
/* Numbers and lists the entries that are below 0. */
void podsim_member_order_list_holes(podsim_member_order *order, podsim_arena *arena);

/* A copy in which position p of each run of `width` has what position sources[p] had. */
podsim_member_order podsim_member_order_permuted(const podsim_member_order *order, int32_t width,
                                                 const int32_t *sources, podsim_arena *arena);

/* A copy in which each run of `width` positions is sorted by keys[index], which lie below the pod's
 * core count. Holes must come last in their run, and stay there. */
podsim_member_order podsim_member_order_sorted(const podsim_pod *pod,
                                               const podsim_member_order *order, int32_t width,
                                               const int32_t *keys, podsim_arena *arena);

/* The same, by a tour through all chips of a slice. Variants 0, 1, ... mostly run along different
 * axes. */
podsim_member_order podsim_member_order_toured(const podsim_pod *pod,
                                               const podsim_member_order *order, int32_t width,
                                               int32_t variant, podsim_arena *arena);

/* Between members at digits `before` and `after` of a line, the first digit that is no nearer to
 * `before`. Round a ring, `after` and the result may exceed the size. */
static inline int32_t podsim_gap_middle(int32_t before, int32_t after) {
    return (before + after + 1) / 2;
}
