/* A plan in the making: what an algorithm is given, and the ways in which it adds lanes. */
#pragma once

#include "topology/collective/grid.h"

/* The groups have at least two members. An algorithm need not check for memory: the calls below do
 * nothing once the arena has failed. */
typedef struct {
    podsim_plan *plan; /* Has its op and groups, and no lanes yet. */
    const podsim_pod *pod;
    const podsim_grids *grids;
    podsim_router *router;
    podsim_arena *arena;
} podsim_draft;

/* A level whose teams lie `stride` positions apart in some order of the members. */
typedef struct {
    podsim_level level;
    int32_t stride;
} podsim_digit;

/* The levels of a lane, first to last, as digits of the positions in `order`. */
typedef struct {
    const int32_t *order; /* [group][position]; NULL for the order of the members' numbers. */
    int32_t count;
    podsim_digit digits[PODSIM_MAX_LEVELS];
} podsim_course;

/* Appends a level, unless its size is 1. */
void podsim_course_add(podsim_course *course, int32_t size, int32_t stride, podsim_pattern pattern);

/* One level for each axis: the cores of a chip, then `first_axis` and the others in rotation. Axes
 * that are not rings are lines. */
podsim_course podsim_course_by_axes(const podsim_grids *grids, int first_axis,
                                    podsim_pattern on_rings);

/* One level for each prime factor of the axes: nearest partners first, and the axes in turn. */
podsim_course podsim_course_by_factors(const podsim_grid *grid, podsim_pattern pattern);

/* The quickest pattern for members that form a ring. Going one way lets a broadcast be pipelined.
 */
static inline podsim_pattern podsim_draft_best_ring(const podsim_draft *draft) {
    return draft->plan->op == PODSIM_BROADCAST ? PODSIM_PATTERN_RING : PODSIM_PATTERN_HALFWAY;
}

void podsim_draft_add_lane(podsim_draft *draft, const podsim_course *course, double share);

/* As that, but if the course loads the two directions of a ring unequally, half of the share takes
 * it backwards in a second lane. */
void podsim_draft_add_both_ways(podsim_draft *draft, const podsim_course *course, double share);

/* A course by axes that starts along each axis, both ways, with the whole buffer between them. */
void podsim_draft_add_colors(podsim_draft *draft, podsim_pattern on_rings);
