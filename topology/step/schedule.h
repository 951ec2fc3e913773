/* What a schedule holds, for the project's own use. */
#pragma once

#include "topology/step/spans.h"

struct podsim_schedule {
    podsim_step_time time;
    podsim_span *spans; /* By node. */
    podsim_transfers transfers;
    podsim_arena arena; /* Holds the schedule and its spans. */
};

/* When each node that lies directly in a pipelined block runs each microbatch. A span has only the
 * first and the last, so this plays the blocks out in full. The runs of a node are consecutive and
 * in order. Free runs->items whatever this returns. */
podsim_status podsim_schedule_list_microbatches(const podsim_schedule *schedule,
                                                podsim_microbatch_runs *runs, podsim_error *err);
