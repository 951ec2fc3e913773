/* Shortens a search over meshes to the rows that are worth reading. */
#pragma once

#include "sim/sweep/point.h"
#include "sim/sweep/ranking.h"

/* A row, and the point that it stands for; or the first of them, if it is a mean. */
typedef struct {
    podsim_sweep_row row;
    const podsim_point *point;
    double cost;       /* The lowest wins. */
    int32_t tie_count; /* Of the other meshes that it stands for. */
} podsim_sweep_candidate;

/* Among candidates that differ only in mesh and remat policy, keeps the best of each mesh unless it
 * ties with a better one; or, if none can run, the one that comes nearest. They must be sorted, and
 * stay so. Returns how many are left. */
int64_t podsim_candidates_fold(const podsim_sweep_grid *grid, podsim_sweep_candidate *candidates,
                               int64_t count, podsim_arena *arena);
