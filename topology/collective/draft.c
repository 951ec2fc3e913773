#include "topology/collective/draft.h"

#include <assert.h>

#include "topology/collective/factors.h"
#include "topology/collective/groups.h"

void podsim_course_add(podsim_course *course, int32_t size, int32_t stride,
                       podsim_pattern pattern) {
    if (size == 1) return;
    assert(course->count < PODSIM_MAX_LEVELS);
    if (size == 2 && pattern != PODSIM_PATTERN_EXCHANGE)
        pattern = PODSIM_PATTERN_RING; /* All three are the same swap, and this prices quickest. */
    course->digits[course->count++] = (podsim_digit){{size, pattern}, stride};
}

podsim_course podsim_course_by_axes(const podsim_grids *grids, int first_axis,
                                    podsim_pattern on_rings) {
    const podsim_grid *grid = &grids->starting[first_axis];
    podsim_course course = {.order = grid->order};
    for (int turn = 0; turn < PODSIM_GRID_AXES; turn++) {
        int along = turn ? 1 + (first_axis + turn - 2) % PODSIM_AXES : 0;
        podsim_grid_axis axis = grid->axes[along];
        podsim_course_add(&course, axis.size, axis.stride,
                          axis.closed ? on_rings : PODSIM_PATTERN_LINE);
    }
    return course;
}

podsim_course podsim_course_by_factors(const podsim_grid *grid, podsim_pattern pattern) {
    podsim_course course = {.order = grid->order};
    podsim_grid left = *grid;
    for (int32_t before = -1; course.count > before;) {
        before = course.count;
        for (int a = 0; a < PODSIM_GRID_AXES; a++) {
            podsim_grid_axis *axis = &left.axes[a];
            int32_t factor = podsim_smallest_factor(axis->size);
            podsim_course_add(&course, factor, axis->stride, pattern);
            axis->size /= factor;
            axis->stride *= factor;
        }
    }
    return course;
}

/* Writes, for each position of the lane, the position in the course's order that it stands for. */
static void trace(const podsim_course *course, int32_t *positions) {
    positions[0] = 0;
    for (int32_t l = 0, known = 1; l < course->count; known *= course->digits[l++].level.size)
        for (int32_t d = 1; d < course->digits[l].level.size; d++)
            for (int32_t p = 0; p < known; p++)
                positions[d * known + p] = positions[p] + d * course->digits[l].stride;
}

void podsim_draft_add_lane(podsim_draft *draft, const podsim_course *course, double share) {
    podsim_plan *plan = draft->plan;
    int32_t *order = PODSIM_NEW(draft->arena, int32_t, podsim_groups_core_count(&plan->groups));
    if (draft->arena->failed) return;
    assert(plan->lane_count < PODSIM_MAX_LANES);
    podsim_lane *lane = &plan->lanes[plan->lane_count++];
    *lane = (podsim_lane){.share = share, .level_count = course->count, .order = order};
    for (int32_t l = 0; l < course->count; l++) lane->levels[l] = course->digits[l].level;

    /* The row of group 0 holds the positions until it is overwritten, last. */
    trace(course, order);
    for (int32_t row = podsim_groups_core_count(&plan->groups); row > 0;) {
        row -= plan->groups.size;
        for (int32_t p = 0; p < plan->groups.size; p++)
            order[row + p] = course->order ? course->order[row + order[p]] : order[p];
    }
}

static bool is_lopsided(podsim_level level) {
    return level.size > 2 && (level.pattern == PODSIM_PATTERN_RING ||
                              (level.pattern == PODSIM_PATTERN_HALFWAY && level.size % 2 == 0));
}

void podsim_draft_add_both_ways(podsim_draft *draft, const podsim_course *course, double share) {
    bool lopsided = false;
    for (int32_t l = 0; l < course->count; l++) lopsided |= is_lopsided(course->digits[l].level);
    podsim_draft_add_lane(draft, course, lopsided ? share / 2 : share);
    if (lopsided) podsim_draft_add_lane(draft, course, share / 2);
    if (!lopsided || draft->arena->failed) return;

    /* Reversing the positions reverses every digit. */
    const podsim_plan *plan = draft->plan;
    const podsim_lane *backward = &plan->lanes[plan->lane_count - 1], *forward = backward - 1;
    for (int32_t row = 0; row < podsim_groups_core_count(&plan->groups); row += plan->groups.size)
        for (int32_t p = 0; p < plan->groups.size; p++)
            backward->order[row + p] = forward->order[row + plan->groups.size - 1 - p];
}

/* The bytes that an axis can reduce while one link carries one byte. */
static double throughput(podsim_grid_axis axis) {
    if (axis.size == 1) return 0;
    return (axis.closed ? 2 : 1) * axis.size / ((axis.size - 1) * axis.sharing);
}

/* The first phase moves most of the bytes, so the shares make it end on all axes together. They
 * follow the wiring, failed links included, but not slow links, which a compiler cannot know of. */
void podsim_draft_add_colors(podsim_draft *draft, podsim_pattern on_rings) {
    double weights[PODSIM_GRID_AXES], total = 0;
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        weights[a] = throughput(draft->grids->starting[a].axes[a]);
        total += weights[a];
    }
    if (total == 0) weights[1] = total = 1; /* The group is the cores of one chip. */
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        if (weights[a] == 0) continue;
        const podsim_course course = podsim_course_by_axes(draft->grids, a, on_rings);
        podsim_draft_add_both_ways(draft, &course, weights[a] / total);
    }
}
