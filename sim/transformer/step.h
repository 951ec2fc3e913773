/* A transformer's training step as a graph. */
#pragma once

#include "sim/timing/workload.h"
#include "sim/transformer/job.h"

/* Local. Release *out whatever this returns. *rough_seconds is the step without its collectives,
 * which is enough to compare remat policies and needs no schedule. */
podsim_status podsim_transformer_build(const podsim_transformer_job *job, podsim_workload *out,
                                       double *rough_seconds, podsim_error *err);
