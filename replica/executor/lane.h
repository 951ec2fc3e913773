/* One lane of one group, as a rank sees it while it compiles a reduction.
 *
 * Here positions count through the lane's digits, that of level 0 fastest. A "node" at depth d is a
 * block of positions that agree in every digit from d up: a single one at depth 0, the whole group
 * at the full depth. Its value is the reduction of its inputs over the lane's range. Each of its
 * positions owns a range of that value, the position's "cell".
 *
 * No value depends on the rank that computes it, so a hole is on the rank of a member beside it. */
#pragma once

#include "replica/executor/program.h"

typedef struct {
    podsim_program *program;
    const podsim_lane *source;
    podsim_level levels[PODSIM_MAX_LEVELS];
    int32_t depth;                       /* The number of levels. */
    int32_t span[PODSIM_MAX_LEVELS + 1]; /* Positions in a node, by depth. */
    int rank;                            /* This one. */
    int32_t *index, *slot, *rank_at;     /* By position. The index is into the source's order. */
    podsim_range range;
    /* For a reduce-scatter: the length of each member's block, and the lane's range of it. */
    int64_t block_length;
    podsim_range block;
    /* [depth][node]: where element 0 of the value would lie. Nowhere if it is never stored. */
    podsim_place *origin[PODSIM_MAX_LEVELS + 1];
    /* By depth: room for a cell that is made when needed, and for a falling arm's partial sums. */
    podsim_place *passing, *spare;
    int32_t **run_of;         /* By level: scratch for twice the subgroup's size. */
    const int32_t *member_at; /* [slot]: its number in its group. */
} podsim_lane_view;

static inline int32_t podsim_lane_view_digit(const podsim_lane_view *lane, int32_t level,
                                             int32_t position) {
    return position / lane->span[level] % lane->levels[level].size;
}

static inline bool podsim_lane_view_is_hole(const podsim_lane_view *lane, int32_t position) {
    return lane->source->order.cores[lane->index[position]] < 0;
}

/* All positions of an exchange end with one value, so only the last carries it on. The cells of the
 * others are empty. */
static inline podsim_range podsim_lane_view_cell(const podsim_lane_view *lane, int32_t depth,
                                                 int32_t position) {
    podsim_range range = lane->range;
    for (int32_t level = 0; level < depth; level++) {
        const podsim_level *own = &lane->levels[level];
        int32_t digit = podsim_lane_view_digit(lane, level, position);
        if (own->pattern == PODSIM_PATTERN_EXCHANGE && digit != own->size - 1)
            return (podsim_range){0, 0};
        range = podsim_plan_shard(lane->program->plan, own, range, digit);
    }
    return range;
}
