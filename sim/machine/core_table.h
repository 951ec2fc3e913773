/* An assignment as the plain arrays that files and JSON hold. */
#pragma once

#include <podsim/assignment.h>

#include <podsim/internal/arena.h>

typedef struct {
    int32_t *coordinates;      /* [replica][logical core][axis] */
    int32_t *tasks, *ordinals; /* [replica][logical core] */
    int32_t coordinate_count; /* Of a core: 3 or 4; or with several slices 5, the last its slice. */
} podsim_core_table;

/* The arrays live in the arena. False without memory. */
bool podsim_core_table_fill(const podsim_assignment *assignment, podsim_arena *arena,
                            podsim_core_table *table);
