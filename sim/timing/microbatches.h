/* /timeline/microbatches of a result: when the entries of a pipeline run each microbatch. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/h5/writer.h"
#include "sim/timing/entries.h"

/* The fields are those of podsim_microbatch_run. The runs of an entry are consecutive. */
typedef struct {
    int64_t run_count;
    int64_t *entry, *first, *count;
    double *start, *end;
} podsim_microbatches;

/* `entries` are the timeline's. A step with no pipeline writes nothing. */
void podsim_microbatches_write(const podsim_timeline *timeline, const podsim_entries *entries,
                               podsim_h5_writer *writer);
/* `entries` are from the same file. The arrays lie in the arena. */
podsim_status podsim_microbatches_read(podsim_h5_file *file, const podsim_entries *entries,
                                       podsim_arena *arena, podsim_microbatches *out,
                                       podsim_error *err);
