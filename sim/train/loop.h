/* Takes a run to its end, and keeps its result file valid all the way. */
#pragma once

#include "sim/result/output.h"
#include "sim/result/provenance.h"
#include "sim/train/run.h"

/* In rising order of urgency. */
typedef enum {
    PODSIM_ENDED_COMPLETE,
    PODSIM_ENDED_AT_TIME_LIMIT,
    PODSIM_ENDED_BY_SIGNAL,
    PODSIM_ENDED_BY_FAILURE
} podsim_ending;

/* From here on SIGINT and SIGTERM do not end the process, but make the loop commit and stop. */
void podsim_loop_catch_signals(void);

/* The stored run that is continued. Zeroed for a new run. */
typedef struct {
    podsim_h5_file *file;
    podsim_provenance provenance;
} podsim_resumption;

/* Collective; only rank 0 has the output. It commits at the start, now and then, and at any end.
 * The time limit counts from `start_seconds` on the host's clock. */
podsim_status podsim_loop_run(podsim_run *run, podsim_output *output,
                              const podsim_resumption *resumed, double start_seconds,
                              podsim_ending *ending, podsim_error *err);
