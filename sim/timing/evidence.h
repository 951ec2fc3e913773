/* How far measured training steps back a prediction. */
#pragma once

#include "sim/timing/workload.h"

/* Appends to the workload's evidence "calibrated", "extrapolated" or "unmeasured", with the reason.
 * `doubt` says how the step differs from all measured ones, or is NULL. */
void podsim_workload_weigh_evidence(podsim_workload *workload, const podsim_pod *pod,
                                    const char *doubt);
