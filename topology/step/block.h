/* The times of one block's tasks over all its iterations, and what each adds to the block.
 *
 * A task on the observed cores adds all its time. Any other adds what lies on the critical path
 * while those cores are idle. So the exposed times sum to the block's. */
#pragma once

#include "topology/step/events.h"

typedef struct {
    double start_seconds, end_seconds; /* Of its first run, and of its last. */
    double seconds, exposed_seconds;   /* Of all its runs. */
} podsim_task_time;

typedef struct {
    podsim_task_time *tasks;
    double seconds, hidden_seconds;
} podsim_block_time;

/* Plays out one iteration of a loop, and enough of a pipelined block to find its steady pace; the
 * rest follow by proportion. The times lie in the arena. Fails as podsim_events_play does. */
bool podsim_block_time_find(podsim_block_time *time, podsim_events events, int32_t block,
                            podsim_sharing *sharing, podsim_arena *arena);
