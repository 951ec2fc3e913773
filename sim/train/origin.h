/* A run that goes on from another's state, with other settings. Its steps keep their numbers, and
 * its result holds that state under /from, so that it needs the other file no more. All calls are
 * rank 0's. */
#pragma once

#include "sim/train/run.h"

/* Starts the run from where `earlier` ended. Its variables must be the model's. The optimizer's
 * state and a dynamic loss scale carry over if the new settings have the same kind. */
podsim_status podsim_origin_take(podsim_run *run, const podsim_result *earlier, podsim_error *err);

/* Whether a stored run has an origin; and putting the run back there. */
bool podsim_origin_is_stored(podsim_h5_file *file);
podsim_status podsim_origin_restore(podsim_run *run, podsim_h5_file *file, podsim_error *err);

/* Does nothing for a run without one. */
void podsim_origin_write(const podsim_run *run, podsim_h5_writer *writer);
