/* The table of algorithms. A new one is a file in this folder and a row here. */
#pragma once

#include <podsim/internal/names.h>

#include "topology/collective/draft.h"

/* Sets of ops, a bit for each. */
enum {
    PODSIM_WHOLE_OPS = 1 << PODSIM_ALL_REDUCE | 1 << PODSIM_BROADCAST,
    PODSIM_LEVEL_OPS = PODSIM_WHOLE_OPS | 1 << PODSIM_REDUCE_SCATTER | 1 << PODSIM_ALL_GATHER,
    PODSIM_DIRECT_OPS = 1 << PODSIM_ALL_TO_ALL | 1 << PODSIM_PERMUTE
};

typedef void podsim_draft_fn(podsim_draft *draft);

/* For an algorithm that is slow to draft: a cost of one byte that its plan beats only by being the
 * plan of another algorithm. "auto" drafts it only if that cost leads the field. */
typedef podsim_cost podsim_guess_fn(const podsim_draft *draft);

podsim_guess_fn podsim_guess_multi_ring, podsim_guess_nested_rings;

/* The name, the ops, and a podsim_guess_fn or NULL. Of two that are equally fast, "auto" takes the
 * earlier. */
#define PODSIM_ALGORITHMS(X)                                                                       \
    X(ring, PODSIM_LEVEL_OPS, NULL)                                                                \
    X(bidirectional_ring, PODSIM_LEVEL_OPS, NULL)                                                  \
    X(torus, PODSIM_LEVEL_OPS, NULL)                                                               \
    X(multicolor_torus, PODSIM_LEVEL_OPS, NULL)                                                    \
    X(mesh_ring, PODSIM_LEVEL_OPS, NULL)                                                           \
    X(halving_doubling, PODSIM_LEVEL_OPS, NULL)                                                    \
    X(recursive_doubling, PODSIM_WHOLE_OPS, NULL)                                                  \
    X(latency_optimal, PODSIM_WHOLE_OPS, NULL)                                                     \
    X(multi_ring, PODSIM_LEVEL_OPS, podsim_guess_multi_ring)                                       \
    X(nested_rings, PODSIM_LEVEL_OPS, podsim_guess_nested_rings)                                   \
    X(pipelined_torus, 1 << PODSIM_BROADCAST, NULL)                                                \
    X(direct, PODSIM_DIRECT_OPS, NULL)

#define PODSIM_DECLARE(name, ops, guess) podsim_draft_fn podsim_draft_##name;
PODSIM_ALGORITHMS(PODSIM_DECLARE)
#undef PODSIM_DECLARE

#define PODSIM_NUMBER(name, ops, guess) PODSIM_ALGORITHM_##name,
enum { PODSIM_ALGORITHMS(PODSIM_NUMBER) PODSIM_ALGORITHM_COUNT };
#undef PODSIM_NUMBER

/* "auto", and then the algorithms. */
podsim_names podsim_algorithm_choices(void);

/* Sets *cost to the algorithm's guess. Returns false if it has none, being quick to draft. */
bool podsim_algorithm_guess(size_t index, const podsim_draft *draft, podsim_cost *cost);

/* Adds the lanes of one algorithm. */
void podsim_algorithm_draft(size_t index, podsim_draft *draft);

/* Sets a bit for each algorithm that a collective leaves to choose from. */
podsim_status podsim_algorithms_allowed(const podsim_collective *collective, uint32_t *allowed,
                                        podsim_error *err);
