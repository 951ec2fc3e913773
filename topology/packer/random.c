/* A baseline: blocks of the right shape, drawn in a seeded random order from the whole pod. */
#include <Random123/philox.h>

#include "topology/packer/blocks.h"

/* Keeps these draws apart from others that have the same seed. */
enum { PLACEMENT_STREAM = 0x706c6163 };

/* Fisher and Yates, as far as the spots that are used. */
static void shuffle(podsim_blocks *blocks, uint64_t seed) {
    const philox2x64_key_t key = {{seed}};
    for (int32_t i = 0; i < blocks->replicas; i++) {
        const philox2x64_ctr_t counter = {{(uint64_t)i, PLACEMENT_STREAM}};
        uint64_t draw = philox2x64(counter, key).v[0];
        podsim_spot *drawn = &blocks->spots[i] + draw % (uint64_t)(blocks->spot_count - i);
        podsim_spot displaced = blocks->spots[i];
        blocks->spots[i] = *drawn;
        *drawn = displaced;
    }
}

podsim_status podsim_pack_random(const podsim_request *request, podsim_assignment *assignment,
                                 podsim_error *err) {
    podsim_status status;
    podsim_arena scratch = {0};
    podsim_blocks blocks;
    PODSIM_CHECK(podsim_blocks_find(request, &scratch, &blocks, err));
    PODSIM_CHECK(
        podsim_assignment_reserve(assignment, blocks.replicas, blocks.cores_per_block, err));
    shuffle(&blocks, request->placement->seed);
    podsim_blocks_expand(&blocks, blocks.spots, assignment->cores);
done:
    podsim_arena_release(scratch);
    return status;
}
