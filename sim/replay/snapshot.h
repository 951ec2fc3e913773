/* Saves what every replica held in the step that a run has just made. */
#pragma once

#include "sim/result/output.h"
#include "sim/train/run.h"

/* Collective; only rank 0 has the output. The run must keep its tensors. They pass through rank 0
 * one replica at a time. */
podsim_status podsim_snapshot_save(podsim_run *run, podsim_output *output, podsim_error *err);
