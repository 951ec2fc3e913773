/* Recomputes a stored run and compares the two. */
#pragma once

#include "sim/replay/audit.h"
#include "sim/result/output.h"
#include "sim/train/past.h"

typedef struct {
    int64_t last_step;     /* Stop after this one; or -1. */
    podsim_output *output; /* Rank 0's, for a snapshot of that step. */
    bool saves;            /* On every rank: whether there is such an output. */
    double tolerance; /* NaN for 0 on the processor that made the run, and a default elsewhere. */
} podsim_replay_options;

/* Right on rank 0 only, but for `audit.differs`. */
typedef struct {
    podsim_audit audit;
    int64_t steps, stored_steps;
    podsim_past_cpu cpu;
} podsim_replay;

/* Collective. `config` is the result's, in which only the paths of data may have been changed. */
podsim_status podsim_replay_run(const podsim_result *result, podsim_config *config,
                                podsim_comm *comm, const podsim_replay_options *options,
                                podsim_replay *replay, podsim_error *err);
