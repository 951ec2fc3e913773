/* Places every node of a step in time, from the innermost blocks outward. */
#pragma once

#include "topology/step/transfer.h"

typedef struct {
    const podsim_transfers *transfers;
    const double *class_speeds; /* By class; NULL for full speed. */
    int32_t observed_class;
    /* On entry each has its runs, and the seconds that one run takes alone at full speed. This sets
     * their start, end, seconds and exposed seconds. */
    podsim_span *spans;
    double seconds, hidden_seconds; /* Of the step; also set. */
} podsim_span_layout;

podsim_status podsim_spans_lay_out(podsim_span_layout *layout, podsim_error *err);
