/* The end of a step: the optimizer's update, and whether to accept it. Only the trainer calls
 * these. */
#pragma once

#include "replica/training/trainer.h"

/* Points the layers at the current variables, rounded where they compute in a narrower type. */
void podsim_trainer_publish_variables(podsim_trainer *trainer);
/* Fills trainer->norms. */
void podsim_trainer_measure_norms(podsim_trainer *trainer);
/* Collective. Fills trainer->outcome, and unless the step has diverged moves the state on. */
void podsim_trainer_update(podsim_trainer *trainer);
