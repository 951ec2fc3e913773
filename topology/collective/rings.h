/* Orders of a draft's members that make several sets of rings, which share the links evenly. */
#pragma once

#include "topology/collective/draft.h"

enum { PODSIM_MAX_COLORS = 5 };

/* In the order of each colour, every run of `ring_size` positions is a ring, which meets the cores
 * of a chip one after another. */
typedef struct {
    int32_t color_count;                /* 0 if the search found no rings. */
    int32_t *orders[PODSIM_MAX_COLORS]; /* [group][position]: the member there. */
} podsim_rings;

/* As many colours as the chips have links for and the search can weave. `ring_size` divides the
 * group's size, and each colour cuts the group into rings in a way of its own. */
podsim_rings podsim_rings_weave(const podsim_draft *draft, int32_t ring_size);

/* Without a search: the least that a byte can cost on such rings, if they take it through `stops`
 * members each. */
podsim_cost podsim_rings_floor(const podsim_draft *draft, int32_t ring_size, int32_t stops);
