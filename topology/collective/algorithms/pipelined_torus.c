/* A broadcast in the colours of multicolor_torus, each going one way round its rings, so that the
 * plan is pipelined. That takes more steps, and about half the time on the links.
 * Broadcast of V bytes on D rings of n: about V (1 + 1 / n) / 2D, of which V / 2D is the bound. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_pipelined_torus(podsim_draft *draft) {
    podsim_draft_add_colors(draft, PODSIM_PATTERN_RING);
}
