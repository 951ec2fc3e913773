/* What predict says of a transformer, besides what it says of every step. */
#pragma once

#include "sim/timing/workload.h"
#include "sim/transformer/job.h"

/* Gives the workload its notes, facts and evidence: the model, its batch, types and remat policy,
 * and any padding. */
void podsim_transformer_summarize(const podsim_transformer_job *job, podsim_workload *workload);
