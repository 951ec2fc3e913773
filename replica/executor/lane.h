/* One lane of one group, as a rank sees it while it compiles a reduction.
 *
 * A "node" at depth d is a block of positions that agree in every digit from d up: a single core at
 * depth 0, the whole group at the full depth. Its value is the reduction of its cores' inputs over
 * the lane's range. Each of its positions owns one part of that value, the position's "cell". */
#pragma once

#include "replica/executor/program.h"

typedef struct {
    podsim_program *program;
    podsim_level levels[PODSIM_MAX_LEVELS];
    int32_t depth;                       /* The number of levels. */
    int32_t span[PODSIM_MAX_LEVELS + 1]; /* Positions in a node, by depth. */
    int rank;                            /* This one. */
    const int32_t *member;               /* By position, as are the next two. */
    int32_t *slot, *rank_at;
    podsim_range range;
    podsim_range block; /* For a reduce-scatter: the lane's part of each member's block. */
    /* [depth][node]: where element 0 of the value would lie. Nowhere if it is never stored. */
    podsim_place *origin[PODSIM_MAX_LEVELS + 1];
    /* By depth: room for a cell that is made when needed, and for a falling arm's partial sums. */
    podsim_place *passing, *spare;
    int32_t **run_of; /* By level: scratch for twice the team's size. */
} podsim_lane_view;

static inline int32_t podsim_lane_digit(const podsim_lane_view *lane, int32_t level,
                                        int32_t position) {
    return position / lane->span[level] % lane->levels[level].size;
}

/* All members of an exchange end with one value, so only the last carries it on. The cells of the
 * others are empty. */
static inline podsim_range podsim_lane_cell(const podsim_lane_view *lane, int32_t depth,
                                            int32_t position) {
    podsim_range range = lane->range;
    for (int32_t level = 0; level < depth; level++) {
        podsim_level team = lane->levels[level];
        int32_t digit = podsim_lane_digit(lane, level, position);
        if (team.pattern == PODSIM_PATTERN_EXCHANGE && digit != team.size - 1)
            return (podsim_range){0, 0};
        range = podsim_plan_shard(lane->program->plan, team, range, digit);
    }
    return range;
}

/* Adds `move` with its own operand set to the part of a position's cell that starts at `begin`. */
void podsim_lane_use_cell(const podsim_lane_view *lane, int64_t step, int32_t depth,
                          int32_t position, int64_t begin, podsim_move move);

/* Reduces the team of `level` whose first member is at `position`, from `step` on. Moves that must
 * follow all the level's messages are appended to `last`. */
void podsim_lane_reduce_team(const podsim_lane_view *lane, int64_t step, int32_t level,
                             int32_t position, podsim_moves *last);
