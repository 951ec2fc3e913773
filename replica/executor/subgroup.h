/* Compiles the reduction of one subgroup. */
#pragma once

#include "replica/executor/lane.h"

/* Adds `move` with its own operand set to the range of a position's cell that starts at `begin`. */
void podsim_compile_cell_use(const podsim_lane_view *lane, int64_t round, int32_t depth,
                             int32_t position, int64_t begin, podsim_move move);

/* Reduces the subgroup of `level` whose digit 0 is at `position`, from `round` on. Moves that must
 * follow all the level's messages are appended to `last`. */
void podsim_compile_subgroup(const podsim_lane_view *lane, int64_t round, int32_t level,
                             int32_t position, podsim_moves *last);
