/* One part of a plan in the making: what an algorithm is given, and the ways in which it adds
 * lanes. */
#pragma once

#include "topology/collective/layout.h"

/* An algorithm need not check for memory: the calls below do nothing once the arena has failed. */
typedef struct {
    podsim_collective_op op;
    podsim_part *part; /* Has no lanes yet. */
    const podsim_group_layout *layout;
    const podsim_grids *grids; /* The layout's boxed or packed ones. */
    int32_t longest_opened;    /* Broken rings of at most this size run as lines. */
    bool is_mirrored;          /* The axes rotate as x, z, y. */
    bool ignores_handovers;    /* The colours of an all-reduce have a reduce-scatter's shares. */
    const podsim_pod *pod;
    podsim_router *router;
    podsim_arena *arena;
} podsim_draft;

/* Appends a level, unless its size is 1. */
void podsim_lane_add_level(podsim_lane *lane, podsim_level level);

/* The next three start a lane. */

/* One ring through the members that an order has in each slice. */
podsim_lane podsim_draft_one_ring(const podsim_draft *draft, podsim_member_order order,
                                  podsim_pattern pattern);
/* One level for each axis: the cores of a chip, then `first_axis` and the others in rotation. Axes
 * that are not rings are lines. */
podsim_lane podsim_draft_by_axes(const podsim_draft *draft, int first_axis,
                                 podsim_pattern on_rings);
/* One level for each prime factor of the axes: nearest partners first, the axes in turn, and the
 * slices last. */
podsim_lane podsim_draft_by_factors(const podsim_draft *draft, podsim_pattern pattern);

/* The level from slice to slice. */
podsim_level podsim_draft_across_slices(const podsim_draft *draft, const podsim_lane *lane,
                                        podsim_pattern pattern);

/* The quickest pattern round a ring. Going one way lets a broadcast be pipelined. */
static inline podsim_pattern podsim_draft_best_ring(const podsim_draft *draft) {
    return draft->op == PODSIM_BROADCAST ? PODSIM_PATTERN_RING : PODSIM_PATTERN_HALFWAY;
}

/* Adds a lane. If its levels stay within slices, a last one is a ring through the slices. */
void podsim_draft_add_lane(podsim_draft *draft, const podsim_lane *lane, double share);

/* As that, but if the lane loads the two directions of a ring unequally, half of the share goes
 * backward in a second lane. */
void podsim_draft_add_both_ways(podsim_draft *draft, const podsim_lane *lane, double share);

/* A lane by axes that starts along each axis, both ways, with the whole buffer between them. A line
 * gets the share of a ring if `counts_on_pipelining`, and otherwise half of that. */
void podsim_draft_add_colors(podsim_draft *draft, podsim_pattern on_rings,
                             bool counts_on_pipelining);
