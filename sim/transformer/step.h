/* A transformer's training step as a graph. */
#pragma once

#include "sim/timing/workload.h"
#include "sim/transformer/job.h"

/* Local. Release *out whatever this returns. *compute_seconds is that of the busiest
 * stage, which is enough to compare remat policies without a schedule. */
podsim_status podsim_transformer_build(const podsim_transformer_job *job, podsim_workload *out,
                                       double *compute_seconds, podsim_error *err);
