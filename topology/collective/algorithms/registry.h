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

/* Of two that are equally fast, "auto" takes the earlier. */
#define PODSIM_ALGORITHMS(X)                                                                       \
    X(ring, PODSIM_LEVEL_OPS)                                                                      \
    X(bidirectional_ring, PODSIM_LEVEL_OPS)                                                        \
    X(torus, PODSIM_LEVEL_OPS)                                                                     \
    X(multicolor_torus, PODSIM_LEVEL_OPS)                                                          \
    X(mesh_ring, PODSIM_LEVEL_OPS)                                                                 \
    X(halving_doubling, PODSIM_LEVEL_OPS)                                                          \
    X(recursive_doubling, PODSIM_WHOLE_OPS)                                                        \
    X(latency_optimal, PODSIM_WHOLE_OPS)                                                           \
    X(multi_ring, PODSIM_LEVEL_OPS)                                                                \
    X(direct, PODSIM_DIRECT_OPS)

typedef void podsim_draft_fn(podsim_draft *draft);

#define PODSIM_DECLARE(name, ops) podsim_draft_fn podsim_draft_##name;
PODSIM_ALGORITHMS(PODSIM_DECLARE)
#undef PODSIM_DECLARE

#define PODSIM_NUMBER(name, ops) PODSIM_ALGORITHM_##name,
enum { PODSIM_ALGORITHMS(PODSIM_NUMBER) PODSIM_ALGORITHM_COUNT };
#undef PODSIM_NUMBER

/* Drafting a multi_ring takes a search. Without one: a time that it beats only if mesh_ring does.
 */
double podsim_multi_ring_floor_seconds(const podsim_pod *pod, const podsim_grids *grids,
                                       int32_t group_size, const podsim_collective *collective);

/* "auto", and then the algorithms. */
podsim_names podsim_algorithm_choices(void);

/* Adds the lanes of one algorithm. */
void podsim_algorithm_draft(size_t index, podsim_draft *draft);

/* Sets a bit for each algorithm that a collective leaves to choose from. */
podsim_status podsim_algorithms_allowed(const podsim_collective *collective, uint32_t *allowed,
                                        podsim_error *err);
