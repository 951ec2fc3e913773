/* Groups laid out as grids whose axes follow the pod's, for algorithms to build levels on.
 *
 * A group that is a box of cores, strided or not, gives exactly that box. Any other is sorted along
 * the pod's axes and cut into the grid that is nearest to its shape, so that neighbours in the grid
 * are mostly near in the pod. */
#pragma once

#include "topology/collective/meter.h"
#include "topology/collective/plan.h"

/* Axis 0 runs over the cores of a chip. Axis 1 + a runs along axis a of the pod. */
enum { PODSIM_GRID_AXES = 1 + PODSIM_AXES };

typedef struct {
    int32_t size;   /* May be 1. */
    int32_t stride; /* Positions from one member to the next along it. */
    bool closed;    /* From last to first is shorter than back the way one came: it is a ring. */
    int32_t hops;   /* The most between neighbours. */
    double sharing; /* Pairs of neighbours on the busiest link; 1 if each has its own. */
} podsim_grid_axis;

typedef struct {
    podsim_grid_axis axes[PODSIM_GRID_AXES];
    int32_t *order; /* [group][position]: the member there. */
} podsim_grid;

typedef struct {
    podsim_grid plain;
    bool is_box; /* Group 0 has as many members on each of its chips, rows and planes. */
    /* The fewest working links of a chip of group 0; in a box, only those within it count. */
    int32_t least_links;
    /* The grid for a lane that starts along each of axes 1 to 3. That is `plain`, except along the
     * short axes of a twisted pod: there two lines join into one ring through the twisted links. */
    podsim_grid starting[PODSIM_GRID_AXES];
} podsim_grids;

/* The orders come from the arena. Returns false if memory ran out. */
bool podsim_grids_lay_out(podsim_grids *grids, const podsim_groups *groups, podsim_meter *meter,
                          podsim_arena *arena);
