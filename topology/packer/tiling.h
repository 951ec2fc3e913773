/* Puts blocks in ring order.
 *
 * The slots of the main orientation make a lattice of cells, each holding the blocks that start in
 * it. The lattice is cut into tiles, one for each group of replicas if that can be done; the
 * replicas follow a tour of the tiles, and snake through the cells of each. Without groups, all
 * replicas are one group, on a closed tour of one tile. */
#pragma once

#include "topology/packer/blocks.h"

typedef struct podsim_lattice podsim_lattice;

/* It lives in the arena and borrows the blocks. NULL without memory. */
podsim_lattice *podsim_lattice_create(const podsim_pod *pod, const podsim_blocks *blocks,
                                      podsim_arena *arena);

enum {
    PODSIM_ALL_AXES = 7,
    PODSIM_ROTATIONS = PODSIM_AXES, /* The first views, which reflect nothing. */
    PODSIM_VIEWS = PODSIM_ROTATIONS << PODSIM_AXES
};

/* One way to lay the replicas out. */
typedef struct {
    int32_t group_size; /* Divides the number of replicas. */
    unsigned axes; /* A bit for each axis of the view along which a tile may have several cells. */
    int32_t view;  /* Which rotation and reflection of the lattice, from 0 for none. */
} podsim_tiling;

/* Fills spots[replicas], using the smallest tiles that serve. False if the axes allow none; with
 * all axes it succeeds. */
bool podsim_lattice_arrange(podsim_lattice *lattice, podsim_tiling tiling, podsim_spot *spots);
