/* Who sends to whom in a permute. */
#pragma once

#include <podsim/collective.h>
#include <podsim/internal/arena.h>

typedef struct {
    int32_t shift;
    const int32_t *targets, *sources; /* In place of the shift: [member], with -1 for nobody. */
} podsim_pairs;

/* Fills targets[size], as podsim_collective takes them, from pairs[count][source, target]. Refuses
 * a member that the groups lack, and one that sends or receives twice. */
podsim_status podsim_targets_from_pairs(const int32_t *pairs, int32_t count, int32_t size,
                                        int32_t *targets, podsim_error *err);

/* For groups of at most `size`; zeroed for another op. Refuses the same. */
podsim_status podsim_pairs_make(const podsim_collective *collective, int32_t size,
                                podsim_arena *arena, podsim_pairs *pairs, podsim_error *err);
/* Whether those of a collective with the same op would be these. */
bool podsim_pairs_match(const podsim_pairs *pairs, const podsim_collective *collective,
                        int32_t size);
/* The same for collectives whose pairs match. Its high bits are the best mixed. */
uint64_t podsim_pairs_hash(const podsim_collective *collective, int32_t size);

/* In a group of `size`: whom a member sends to, and who sends to it; or -1. */
int32_t podsim_pairs_target(const podsim_pairs *pairs, int32_t size, int32_t member);
int32_t podsim_pairs_source(const podsim_pairs *pairs, int32_t size, int32_t member);
/* The first member that sends to another; or -1. */
int32_t podsim_pairs_first_sender(const podsim_pairs *pairs, int32_t size);
