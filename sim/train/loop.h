/* Takes a run to its end, and keeps its result file valid all the way. */
#pragma once

#include "sim/result/output.h"
#include "sim/result/provenance.h"
#include "sim/train/run.h"

/* From here on SIGINT and SIGTERM do not end the process, but make the loop commit and stop. */
void podsim_loop_catch_signals(void);

/* Why this process should stop: for a signal, or because output.max_time, which counts from
 * `start_seconds` on the host's clock, leaves no more than the reserve. Or PODSIM_ENDED_COMPLETE.
 */
podsim_ending podsim_loop_wish_to_end(const podsim_config *config, double start_seconds,
                                      double reserve_seconds);

/* Is asked between steps for a podsim_ending, and shows the progress in the loop's place. */
typedef struct {
    podsim_poll_fn *poll;
    void *context;
} podsim_watcher;

/* The stored run that is continued. Zeroed for a new run. */
typedef struct {
    podsim_h5_file *file;
    podsim_provenance provenance;
} podsim_resumption;

/* Collective; only rank 0 has the output. It commits at the start, now and then, and at any end.
 * The time limit counts from `start_seconds` on the host's clock. `watcher` may be NULL. */
podsim_status podsim_loop_run(podsim_run *run, podsim_output *output,
                              const podsim_resumption *resumed, double start_seconds,
                              const podsim_watcher *watcher, podsim_ending *ending,
                              podsim_error *err);
