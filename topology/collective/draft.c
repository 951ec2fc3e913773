#include "topology/collective/draft.h"

#include <assert.h>

#include "topology/collective/stand_ins.h"
#include "topology/factors.h"

void podsim_lane_add_level(podsim_lane *lane, podsim_level level) {
    if (level.size == 1) return;
    assert(lane->level_count < PODSIM_MAX_LEVELS);
    if (level.size == 2 && level.pattern != PODSIM_PATTERN_EXCHANGE)
        level.pattern = PODSIM_PATTERN_RING; /* All three are the same swap. */
    lane->levels[lane->level_count++] = level;
}

podsim_lane podsim_draft_one_ring(const podsim_draft *draft, podsim_member_order order,
                                  podsim_pattern pattern) {
    podsim_lane lane = {.order = order};
    podsim_lane_add_level(&lane, (podsim_level){draft->layout->width, 1, .pattern = pattern});
    return lane;
}

static bool is_opened(const podsim_draft *draft, const podsim_grid_axis *axis) {
    return axis->line_starts && axis->size > 2 && axis->size <= draft->longest_opened;
}

podsim_lane podsim_draft_by_axes(const podsim_draft *draft, int first_axis,
                                 podsim_pattern on_rings) {
    const podsim_grid *grid = &draft->grids->starting[first_axis];
    podsim_lane lane = {.order = grid->order};
    for (int turn = 0; turn < PODSIM_GRID_AXES; turn++) {
        int along = (first_axis - 1 + (turn - 1) * (draft->is_mirrored ? 2 : 1)) % PODSIM_AXES;
        const podsim_grid_axis *axis = &grid->axes[turn ? 1 + along : 0];
        podsim_lane_add_level(
            &lane, (podsim_level){
                       axis->size, axis->stride, axis->closed ? on_rings : PODSIM_PATTERN_LINE,
                       turn ? PODSIM_SPANS_AXIS : PODSIM_SPANS_CORES,
                       is_opened(draft, axis) ? axis->line_starts : NULL, .sample = axis->sample});
    }
    return lane;
}

podsim_level podsim_draft_across_slices(const podsim_draft *draft, const podsim_lane *lane,
                                        podsim_pattern pattern) {
    int32_t slices = draft->layout->slices;
    return (podsim_level){slices, lane->order.positions / slices, pattern,
                          .spans = PODSIM_SPANS_SLICES};
}

/* Adds a level for the smallest factor of `left`, and leaves the rest of it there. */
static void add_factor(podsim_lane *lane, podsim_level *left) {
    podsim_level level = *left;
    level.size = (int32_t)podsim_divisor_from(left->size, 2);
    podsim_lane_add_level(lane, level);
    left->size /= level.size;
    left->stride *= level.size;
}

podsim_lane podsim_draft_by_factors(const podsim_draft *draft, podsim_pattern pattern) {
    const podsim_grid *grid = &draft->grids->plain;
    podsim_lane lane = {.order = grid->order};
    podsim_level left[PODSIM_GRID_AXES];
    for (int a = 0; a < PODSIM_GRID_AXES; a++)
        left[a] =
            (podsim_level){grid->axes[a].size, grid->axes[a].stride, pattern,
                           .sample = grid->axes[a].sample, .interleaving = grid->axes[a].stride};
    for (int32_t before = -1; lane.level_count > before;) {
        before = lane.level_count;
        for (int a = 0; a < PODSIM_GRID_AXES; a++) add_factor(&lane, &left[a]);
    }
    for (podsim_level slices = podsim_draft_across_slices(draft, &lane, pattern); slices.size > 1;)
        add_factor(&lane, &slices);
    return lane;
}

void podsim_draft_add_lane(podsim_draft *draft, const podsim_lane *lane, double share) {
    if (draft->arena->failed) return;
    assert(draft->part->lane_count < PODSIM_MAX_LANES);
    podsim_lane *added = &draft->part->lanes[draft->part->lane_count++];
    *added = *lane;
    added->share = share;
    if (!lane->level_count || lane->levels[lane->level_count - 1].spans != PODSIM_SPANS_SLICES)
        podsim_lane_add_level(
            added, podsim_draft_across_slices(draft, lane, podsim_draft_best_ring(draft)));
    podsim_lane_choose_stand_ins(added, draft->arena);
}

static bool is_lopsided(const podsim_level *level) {
    return level->size > 2 && (level->pattern == PODSIM_PATTERN_RING ||
                               (level->pattern == PODSIM_PATTERN_HALFWAY && level->size % 2 == 0));
}

void podsim_draft_add_both_ways(podsim_draft *draft, const podsim_lane *lane, double share) {
    bool lopsided = lane->order.hole_count > 0; /* A stand-in lies to one side of its hole. */
    for (int32_t l = 0; l < lane->level_count; l++) lopsided |= is_lopsided(&lane->levels[l]);
    podsim_draft_add_lane(draft, lane, lopsided ? share / 2 : share);
    if (!lopsided) return;
    podsim_lane backward = *lane;
    backward.is_backward = true;
    podsim_draft_add_lane(draft, &backward, share / 2);
}

/* The bytes that an axis can reduce while one link carries one byte. A pipelined all-reduce puts
 * one buffer on each link of a line, in two passes. */
static double throughput(const podsim_draft *draft, const podsim_grid_axis *axis,
                         bool counts_on_pipelining) {
    if (axis->size == 1) return 0;
    if (is_opened(draft, axis)) return 2 / axis->sharing_as_lines;
    if (!axis->closed && counts_on_pipelining) return 2 / axis->sharing;
    return (axis->closed ? 2 : 1) * axis->size / ((axis->size - 1) * axis->sharing);
}

/* In the first phase of an all-reduce, a hole's shard from the axis before is handed over along
 * this one, half to each side. Returns what that leaves of this axis's throughput. */
static double throughput_beside_holes(const podsim_draft *draft, int axis,
                                      const double *throughputs) {
    const podsim_grid *grid = &draft->grids->starting[axis];
    const podsim_grid_axis *own = &grid->axes[axis];
    if (draft->op != PODSIM_ALL_REDUCE || draft->ignores_handovers || !grid->order.hole_count ||
        own->size == 1)
        return throughputs[axis];
    int before = axis;
    do before = 1 + (before + 1) % PODSIM_AXES;
    while (grid->axes[before].size == 1);
    double load = 2 / throughputs[axis];
    double beside = is_opened(draft, own) ? load * (own->size - 1) / own->size : load;
    double handed = throughputs[before] / throughputs[axis] / (2 * grid->axes[before].size);
    return 2 / fmax(load, beside + handed);
}

/* The first phase moves most of the bytes, so the shares make it end on all axes together. They
 * follow the wiring, failed links included, but not slow links, which a compiler cannot know of. */
void podsim_draft_add_colors(podsim_draft *draft, podsim_pattern on_rings,
                             bool counts_on_pipelining) {
    double throughputs[PODSIM_GRID_AXES] = {0}, weights[PODSIM_GRID_AXES], total = 0;
    for (int a = 1; a < PODSIM_GRID_AXES; a++)
        throughputs[a] =
            throughput(draft, &draft->grids->starting[a].axes[a], counts_on_pipelining);
    for (int a = 1; a < PODSIM_GRID_AXES; a++)
        total += weights[a] = throughput_beside_holes(draft, a, throughputs);
    if (total == 0) weights[1] = total = 1; /* A group has one chip in each slice. */
    for (int a = 1; a < PODSIM_GRID_AXES; a++) {
        if (weights[a] == 0) continue;
        const podsim_lane lane = podsim_draft_by_axes(draft, a, on_rings);
        podsim_draft_add_both_ways(draft, &lane, weights[a] / total);
    }
}
