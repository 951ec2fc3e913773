/* A timeline in a result file. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/timing/timeline.h"

/* Local. Writes /step, /memory, /timeline, /collectives and /links. */
void podsim_timeline_write(const podsim_timeline *timeline, podsim_h5_writer *writer);

/* Local. Gives each collective of the workload the algorithm that the result chose for it, so that
 * its timeline has the same plans. Refuses a result whose collectives are other ones. */
podsim_status podsim_workload_restore_algorithms(podsim_workload *workload, podsim_h5_file *file,
                                                 podsim_error *err);
