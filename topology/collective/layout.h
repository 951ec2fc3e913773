/* Groups sorted by their shape and laid out as grids, for algorithms to build levels on.
 *
 * A group's box is all cores whose coordinates, each by itself, some member has. A group that fills
 * more than half of its box is laid out as that box, with holes for the rest. One that fills less
 * than seven eighths is also packed: sorted along the pod's axes, and cut into the grid that is
 * nearest to its shape. */
#pragma once

#include "topology/collective/grid.h"

/* The groups of one shape. */
typedef struct {
    int32_t size, slices; /* The members of a group, and the slices that they lie in. */
    int32_t width;        /* The most members in one slice. */
    int32_t *groups;      /* Their numbers. */
    /* By the members' numbers, in a run of `width` positions for each slice. */
    podsim_member_order numbered;
    bool is_box;
    /* The chips of the first run, and the fewest working links of one; in a box, only those within
     * it count. */
    int32_t chips, least_links;
    podsim_grids boxed, packed; /* Where only one of them is made, the other is a copy. */
} podsim_group_layout;

/* Groups of one core are left out. */
typedef struct {
    int32_t count;
    podsim_group_layout *items;
} podsim_group_layouts;

/* Memory comes from the arena, which may fail. */
podsim_group_layouts podsim_groups_lay_out(const podsim_groups *groups, podsim_meter *meter,
                                           podsim_arena *arena);
