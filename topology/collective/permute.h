/* Who sends to whom in a permute. */
#pragma once

#include <podsim/collective.h>
#include <podsim/internal/arena.h>

/* Both are [member], and hold -1 for nobody. Both are NULL for another op. */
typedef struct {
    const int32_t *targets, *sources;
} podsim_pairs;

/* For groups of `size`, from the collective's targets or else its shift. Refuses a target that is
 * no member, or that two send to. */
podsim_status podsim_pairs_make(const podsim_collective *collective, int32_t size,
                                podsim_arena *arena, podsim_pairs *pairs, podsim_error *err);
/* Whether those of a collective with the same op would be these. */
bool podsim_pairs_match(podsim_pairs pairs, const podsim_collective *collective, int32_t size);
