/* The torus algorithm in colours: a share of the buffer starts along each axis and takes the others
 * in rotation, so that all links work in every phase. All-gather of V bytes on D equal rings, N
 * chips in all: V (N - 1) / 2DN, which is the bound. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_multicolor_torus(podsim_draft *draft) {
    podsim_draft_add_colors(draft, PODSIM_PATTERN_HALFWAY, false);
}
