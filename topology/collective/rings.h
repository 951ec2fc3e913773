/* Several rings through the members that each group of a draft has in each slice, which share the
 * links evenly. */
#pragma once

#include "topology/collective/draft.h"

enum { PODSIM_MAX_COLORS = 5 };

/* The order of each colour meets the cores of a chip one after another. */
typedef struct {
    int32_t color_count; /* 0 if the search found no rings. */
    podsim_member_order orders[PODSIM_MAX_COLORS];
} podsim_rings;

/* As many colours as the chips have links for and the search can find. */
podsim_rings podsim_rings_find(const podsim_draft *draft);

/* Without a draft: the least that a byte can cost on rings through all chips of a group in each
 * slice, if those take at most so many links of a chip. */
podsim_cost podsim_rings_floor(const podsim_draft *draft, int32_t links);
