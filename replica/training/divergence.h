#pragma once

#include "replica/training/trainer.h"

/* Collective, straight after a step that diverged, whose batch must still be there. Fails with an
 * error that names the first tensor that is not finite, and its replica. */
podsim_status podsim_trainer_explain_divergence(podsim_trainer *trainer, podsim_error *err);
