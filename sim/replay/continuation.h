/* Whether a stored run may be continued, which a replay can show. */
#pragma once

#include "sim/result/result.h"
#include "sim/train/loop.h"

/* Collective. Before a stored run is continued as `run`: says if another release made it, and
 * refuses it if that release computed it wrongly. */
podsim_status podsim_replay_check_resumption(const podsim_result *result, const podsim_run *run,
                                             podsim_resumption *out, podsim_error *err);
/* Collective. The same refusal before another run goes on from a stored one, whose config this is.
 * The new run needs none of the stored one's data, so if this is gone there is only a warning. */
podsim_status podsim_replay_check_origin(const podsim_result *result, const podsim_config *config,
                                         podsim_comm *comm, podsim_error *err);
