/* The colours of multicolor_torus, arranged for pipelining, and with the axes in whichever
 * rotation is faster.
 *
 * A broadcast goes one way round its rings. That takes more steps, and about half the time on the
 * links. V bytes on D rings of n: about V (1 + 1 / n) / 2D, of which V / 2D is the bound.
 *
 * An all-reduce is nearly as fast along a line as round a ring, so a line gets as large a share. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_pipelined_torus(podsim_draft *draft) {
    podsim_draft_add_colors(draft, podsim_draft_best_ring(draft), draft->op == PODSIM_ALL_REDUCE);
}
