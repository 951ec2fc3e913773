/* Room for replicas that keeps their shape: disjoint blocks, none with a missing core. */
#pragma once

#include "topology/extent.h"
#include "topology/packer/packer.h"

/* One way to turn the requested block. */
typedef struct {
    podsim_block block;
    int32_t slots[PODSIM_COORDINATES];
    int32_t *offsets; /* [logical core] From the lowest core's id, along a tour of the block. */
} podsim_orientation;

typedef struct {
    int32_t origin; /* The id of its lowest core. */
    int32_t orientation;
} podsim_spot;

typedef struct {
    podsim_orientation orientations[PODSIM_AXIS_ORDERS]; /* The distinct ones that fit the slice. */
    int32_t orientation_count;
    int32_t main_orientation; /* That of most spots. */
    int32_t cores_per_block;
    podsim_spot *spots;
    int32_t spot_count;
    int32_t replicas; /* How many of the spots the request needs. */
} podsim_blocks;

/* Prefers the block as given, in TensorFlow's slots. It turns blocks, and then mixes
 * orientations and shifts them, only to fit more. Memory comes from the arena. */
podsim_status podsim_blocks_find(const podsim_request *request, podsim_arena *arena,
                                 podsim_blocks *blocks, podsim_error *err);

/* Fills cores[replica][logical core] from spots[replica]. */
void podsim_blocks_expand(const podsim_blocks *blocks, const podsim_spot *spots, int32_t *cores);
