/* Shares the points of a grid among the ranks, and gathers them as they are finished. */
#pragma once

#include "replica/comm.h"
#include "sim/sweep/point.h"
#include "sim/sweep/ranking.h"

/* Stores the ranking of the points that are finished so far. */
typedef podsim_status podsim_sweep_commit_fn(void *context, podsim_ranking *ranking,
                                             podsim_error *err);

/* Rank 0's. */
typedef struct {
    podsim_sweep_commit_fn *commit; /* Or NULL. */
    void *context;
    podsim_h5_file *earlier; /* The sweep that is being resumed, or NULL. */
} podsim_sweep_store;

/* Collective. Rank 0 commits now and then, and at any end, and gets a ranking that does not depend
 * on the number of ranks. A signal or the time limit ends the sweep early, with PODSIM_OK. Refuses
 * a sweep whose points all fail for one cause. Release *out whatever this returns. */
podsim_status podsim_sweep_run(podsim_comm *comm, const podsim_sweep_spec *spec,
                               const podsim_sweep_store *store, podsim_ranking *out,
                               podsim_ending *ending, podsim_error *err);
