/* A timeline in a result file. All calls are local. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/timing/entries.h"

/* Writes /step, /memory, /notes, /timeline, /collectives, /plans and /links. */
void podsim_timeline_write(const podsim_timeline *timeline, podsim_h5_writer *writer);

/* From /step and /memory. `pod` is the one restored from the same file. */
podsim_status podsim_step_totals_read(podsim_h5_file *file, const podsim_pod *pod,
                                      podsim_step_totals *totals, podsim_error *err);

/* From /timeline and /collectives, of any format version. The texts lie in the arena. Free
 * entries->items whatever this returns. */
podsim_status podsim_entries_read(podsim_h5_file *file, podsim_arena *arena,
                                  podsim_entries *entries, podsim_error *err);

/* Gives each collective of the workload the algorithm that the result chose for it, so that its
 * timeline has the same plans. Refuses a result whose collectives are other ones. */
podsim_status podsim_workload_restore_algorithms(podsim_workload *workload, podsim_h5_file *file,
                                                 podsim_error *err);
