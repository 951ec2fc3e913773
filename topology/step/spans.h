/* Places every node of a step in time, from the innermost blocks outward. */
#pragma once

#include "topology/step/transfer.h"

/* A node of a pipelined block, at work on one microbatch. A step with too many such runs is played
 * out with fewer microbatches, each of which then stands for several. */
typedef struct {
    int64_t node;
    int64_t first, count; /* The microbatches that it stands for. */
    double start, end;    /* As parts of the block's time, from 0 to 1. */
} podsim_microbatch_run;

typedef PODSIM_LIST(podsim_microbatch_run) podsim_microbatch_runs;

typedef struct {
    const podsim_transfers *transfers;
    const double *class_speeds; /* By class; NULL for full speed. */
    int32_t observed_class;
    /* On entry each has its runs, and the seconds that one run takes alone at full speed. This sets
     * their start, end, seconds and exposed seconds. */
    podsim_span *spans;
    double seconds, hidden_seconds; /* Of the step; also set. */
    /* If it is not 0, each pipelined block adds up to so many runs of each node to the list. */
    int64_t most_microbatches;
    podsim_microbatch_runs *microbatch_runs;
} podsim_span_layout;

podsim_status podsim_spans_lay_out(podsim_span_layout *layout, podsim_error *err);
