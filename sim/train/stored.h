/* Picking up a stored run, to resume or replay it. */
#pragma once

#include "replica/comm.h"
#include "sim/config/config.h"
#include "sim/result/result.h"

/* Collective. Opens a result of `run` on every rank, and checks every checksum. Close the result
 * whatever this returns. */
podsim_status podsim_stored_run_open(const char *path, podsim_comm *comm, podsim_result *result,
                                     podsim_error *err);

/* Local. Refuses a config that would compute something else than the stored one, and says what
 * differs. The steps may differ, and so may the paths of the data, whose content is checked later.
 * `is_from_result` says that the config is the stored one under the command line, and not a user's
 * file. It is left resolved, and its learning-rate schedule keeps the stored length. */
podsim_status podsim_stored_run_check(const podsim_result *result, podsim_config *config,
                                      bool is_from_result, podsim_error *err);
