/* What a schedule holds, for the project's own use. */
#pragma once

#include "topology/step/transfer.h"

struct podsim_schedule {
    podsim_step_time time;
    podsim_span *spans; /* By node. */
    podsim_transfers transfers;
    podsim_arena arena; /* Holds the schedule and its spans. */
};

/* As podsim_schedule_add_link_bytes, for the first `count` resources. */
void podsim_schedule_add_bytes(const podsim_schedule *schedule, int32_t node, int32_t count,
                               double *bytes);
