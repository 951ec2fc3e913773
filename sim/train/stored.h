/* Picking up a stored run, to resume or replay it. */
#pragma once

#include "replica/comm.h"
#include "sim/config/config.h"
#include "sim/result/result.h"

/* The files that a run reads, none of which may be an output. Some are NULL. */
typedef struct {
    const char *paths[11];
} podsim_run_inputs;

/* `source` is the file that the config came from. */
podsim_run_inputs podsim_run_inputs_of(const podsim_config *config, const char *source);

/* Collective. Opens a result of `run` on every rank, and checks every checksum. Close the result
 * whatever this returns. */
podsim_status podsim_stored_run_open(const char *path, podsim_comm *comm, podsim_result *result,
                                     podsim_error *err);

/* Local. Refuses a config that would compute something else than the stored one, and says what
 * differs. The steps may differ, and so may the paths of the data, whose content is checked later.
 * The config must be resolved; its learning-rate schedule keeps the stored length. */
podsim_status podsim_stored_run_check(const podsim_result *result, podsim_config *config,
                                      podsim_error *err);
