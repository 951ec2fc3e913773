/* Each rank builds a run from its own copies of the files, which on several hosts may differ. */
#pragma once

#include "sim/train/run.h"

/* Collective. Refuses a run unless every rank has rank 0's data, settings and placement. Ranks that
 * disagree would follow different plans, and wait for messages that never come. */
podsim_status podsim_run_check_ranks_agree(const podsim_run *run, podsim_error *err);
