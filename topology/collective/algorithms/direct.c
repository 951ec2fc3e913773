/* Every block takes the pod's route straight to its end, all in one step.
 * All-to-all of S bytes on an even ring of n: S n / 8 on each link. */
#include "topology/collective/algorithms/registry.h"

void podsim_draft_direct(podsim_draft *draft) {
    draft->part->lane_count = 0; /* The op says where each block goes. */
}
