/* The source and target pairs of a permute, as people write them. */
#pragma once

#include <podsim/error.h>
#include <podsim/internal/arena.h>

/* Reads "0:1,1:0", JAX's "[(0, 1), (1, 0)]" or XLA's "{{0,1},{1,0}}" into pairs[count][2], which
 * lives in the arena. */
podsim_status podsim_member_pairs_parse(const char *text, podsim_arena *arena, int32_t **pairs,
                                        int32_t *count, podsim_error *err);
