/* A stored step as bars on a time axis, in lanes so that no two bars of a lane overlap.
 *
 * A loop is drawn as one iteration, stretched over the time of them all, so a bar is as long as all
 * the runs of its entry. The entries of a pipeline have a bar for each microbatch, where the
 * schedule has it; or none, if the result does not say where. */
#pragma once

#include "sim/h5/reader.h"
#include "sim/text/units.h"
#include "sim/timing/entries.h"

typedef struct {
    int64_t entry;
    double start_seconds, end_seconds;
    podsim_range microbatches; /* Those that it stands for; none outside a pipeline. */
    int32_t lane;
} podsim_bar;

typedef struct {
    PODSIM_LIST(podsim_bar) bars;    /* Those of a lane are in order of time. */
    PODSIM_LIST(podsim_label) names; /* By lane, such as "stage 1 collective 2". */
    /* The blocks of a pipeline have their bars, but there was no room for the entries in them. */
    bool lacks_pipeline_detail;
} podsim_lanes;

typedef struct {
    double cutoff_seconds;  /* Only entries that take longer get bars. */
    int64_t pipelined_bars; /* The most for the entries within the blocks of pipelines. */
} podsim_lanes_room;

/* `entries` are the file's. Release *out whatever this returns. */
podsim_status podsim_lanes_lay_out(podsim_h5_file *file, const podsim_entries *entries,
                                   podsim_lanes_room room, podsim_lanes *out, podsim_error *err);
void podsim_lanes_release(podsim_lanes *lanes); /* Accepts a zeroed one. */
