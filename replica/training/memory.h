/* Where the host keeps a model's tensors. Those whose lifetimes do not overlap share a buffer. */
#pragma once

#include "replica/model/tasks.h"

typedef enum {
    PODSIM_FOR_EACH_CORE,
    PODSIM_FOR_EACH_REPLICA,
    /* No collective runs while it is live, so a rank's cores take turns with one array, which stays
     * in the cache. */
    PODSIM_FOR_THE_RANK
} podsim_buffer_scope;

typedef struct {
    podsim_buffer_scope scope;
    int64_t count;     /* Elements for each example. */
    int32_t last_task; /* That uses it. */
} podsim_host_buffer;

typedef struct {
    int32_t buffer_count;
    podsim_host_buffer *buffers;
    int32_t *buffer_of_tensor; /* For those that are stored. */
} podsim_host_memory;

/* With `keep_tensors`, each has a buffer of its own. Check the arena afterwards. */
podsim_host_memory podsim_host_memory_plan(const podsim_tasks *tasks, bool keep_tensors,
                                           podsim_arena *arena);
