/* Chooses a job's microbatches and remat policy, by building its step with each and pricing it. */
#pragma once

#include "sim/transformer/job.h"

/* So many for each stage keep a pipeline's bubble to a fifth of the step. */
enum { PODSIM_MICROBATCHES_PER_STAGE = 4 };

/* Local. Sets the microbatches if they are PODSIM_UNSET, and the policy if it is zeroed.
 * `algorithm` is as for podsim_schedule_create. */
podsim_status podsim_transformer_tune(podsim_transformer_job *job, const char *algorithm,
                                      podsim_error *err);
