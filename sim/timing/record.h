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

/* As podsim_timeline_create. But if `file` is not NULL, the timeline has that result's findings,
 * and each collective the algorithm that the result chose, and so the same plan. Refuses a result
 * whose collectives are other ones. Destroy *out, which starts as NULL, whatever this returns. */
podsim_status podsim_timeline_restore(const podsim_machine *machine, podsim_workload *workload,
                                      const char *algorithm, podsim_h5_file *file,
                                      podsim_timeline **out, podsim_error *err);
