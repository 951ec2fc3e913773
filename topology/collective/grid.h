/* The members that groups have in each slice, as a grid, and how its axes lie on the links. */
#pragma once

#include "topology/collective/meter.h"
#include "topology/collective/orders.h"

/* Axis 0 runs over the cores of a chip. Axis 1 + a runs along axis a of the pod. */
enum { PODSIM_GRID_AXES = 1 + PODSIM_AXES };

typedef struct {
    int32_t size;   /* May be 1. */
    int32_t stride; /* Positions from one member to the next along it. */
    bool closed;    /* From last to first is shorter than back the way one came: it is a ring. */
    int32_t hops;   /* The most between neighbours, as the pod is wired. */
    double sharing; /* Pairs of neighbours on the busiest link; 1 if each has its own. */
    /* If a hole or a failed link breaks some of its rings: where each would start as a line, as in
     * podsim_level, and the sharing then. */
    int32_t *line_starts;
    double sharing_as_lines;
    int32_t sample; /* An index on a broken line or ring, or 0. */
} podsim_grid_axis;

typedef struct {
    podsim_grid_axis axes[PODSIM_GRID_AXES];
    podsim_member_order order;
} podsim_grid;

typedef struct {
    podsim_grid plain;
    /* The grid for a lane that starts along each of axes 1 to 3. That is `plain`, except along the
     * short axes of a twisted pod: there two lines join into one ring through the twisted links. */
    podsim_grid starting[PODSIM_GRID_AXES];
} podsim_grids;

/* The grids of an order whose positions in each slice count through these sizes, the first
 * fastest. Memory comes from the arena, which may fail. */
podsim_grids podsim_grids_measure(podsim_member_order order, const int32_t sizes[PODSIM_GRID_AXES],
                                  podsim_meter *meter, podsim_arena *arena);
