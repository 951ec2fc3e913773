/* A transformer's training step as a graph. */
#pragma once

#include "sim/timing/workload.h"
#include "sim/transformer/job.h"

/* Local. Release *out whatever this returns. */
podsim_status podsim_transformer_build(const podsim_transformer_job *job, podsim_workload *out,
                                       podsim_error *err);
