/* Recomputes a stored run and compares the two. */
#pragma once

#include "sim/replay/audit.h"
#include "sim/replay/wrong_sums.h"
#include "sim/result/output.h"
#include "sim/result/provenance.h"

typedef struct {
    int64_t last_step;     /* Stop after this one; or -1. */
    podsim_output *output; /* Rank 0's, for a snapshot of that step. */
    bool saves;            /* On every rank: whether there is such an output. */
    double tolerance;      /* NaN for 0 with the run's own processor and release, and a default
                              otherwise. */
} podsim_replay_options;

/* Right on rank 0 only, but for `audit.differs`. */
typedef struct {
    podsim_audit audit;
    int64_t steps, stored_steps;
    podsim_provenance made_by;
    podsim_suspect_sums suspect_sums;
    podsim_error divergence; /* Of the step after the last stored one, if that was recomputed. */
} podsim_replay;

/* In words, if the difference that it found is put down to release 1's all-reduce; else NULL. */
const char *podsim_replay_cause(const podsim_replay *replay);

/* Collective. `config` is the result's, in which only the paths of data may have been changed. */
podsim_status podsim_replay_run(const podsim_result *result, const podsim_config *config,
                                podsim_comm *comm, const podsim_replay_options *options,
                                podsim_replay *replay, podsim_error *err);
