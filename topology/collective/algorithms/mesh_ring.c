#include "topology/collective/algorithms/registry.h"

void podsim_draft_mesh_ring(podsim_draft *draft) {
    podsim_draft_torus(draft);
}
