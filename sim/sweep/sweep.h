/* Evaluates the points of a grid, and ranks them. */
#pragma once

#include "replica/comm.h"
#include "sim/sweep/grid.h"
#include "sim/sweep/ranking.h"

/* Collective. The ranks share out the points, and rank 0 gets a ranking that does not depend on how
 * many they are. With `train`, each point is also trained, by the rank that has it. Refuses a sweep
 * whose points all fail for one cause. Release *out whatever this returns. */
podsim_status podsim_sweep_run(podsim_comm *comm, const podsim_grid *grid, bool train,
                               podsim_ranking *out, podsim_error *err);
