/* What a schedule holds, for the project's own use. */
#pragma once

#include "topology/step/transfer.h"

struct podsim_schedule {
    podsim_step_time time;
    podsim_span *spans; /* By node. */
    podsim_transfers transfers;
    podsim_arena arena; /* Holds the schedule and its spans. */
};
