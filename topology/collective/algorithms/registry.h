/* The table of algorithms. A new one is a file in this folder and a row here. */
#pragma once

#include <podsim/internal/names.h>

#include "topology/collective/draft.h"

/* Sets of ops, a bit for each. */
enum {
    PODSIM_WHOLE_OPS = 1 << PODSIM_ALL_REDUCE | 1 << PODSIM_BROADCAST,
    PODSIM_LEVEL_OPS = PODSIM_WHOLE_OPS | 1 << PODSIM_REDUCE_SCATTER | 1 << PODSIM_ALL_GATHER
};

/* How much of a draft an algorithm reads. The planner tries each choice that it can tell apart. */
typedef enum {
    PODSIM_USES_MEMBERS,
    PODSIM_USES_GRID, /* Those and `grids`. */
    /* Those, `longest_opened`, `ignores_handovers`, and `is_mirrored` where that cannot change the
       order of sums. */
    PODSIM_USES_AXES,
    PODSIM_USES_ALL
} podsim_draft_use;

typedef void podsim_draft_fn(podsim_draft *draft);

/* For an algorithm that is slow to draft or to find a floor for: a cost of one byte that its plan
 * beats only by being the plan of another algorithm. "auto" drafts it only if that cost leads. */
typedef podsim_cost podsim_guess_fn(const podsim_draft *draft);

podsim_guess_fn podsim_guess_ring, podsim_guess_multi_ring;

/* The name, the name of its podsim_draft_fn, the ops, what it uses, and a podsim_guess_fn or NULL.
 * Of two that are equally fast, "auto" takes the earlier. */
#define PODSIM_ALGORITHMS(X)                                                                       \
    X(ring, ring, PODSIM_LEVEL_OPS, MEMBERS, podsim_guess_ring)                                    \
    X(bidirectional_ring, bidirectional_ring, PODSIM_LEVEL_OPS, MEMBERS, podsim_guess_ring)        \
    X(torus, torus, PODSIM_LEVEL_OPS, AXES, NULL)                                                  \
    X(multicolor_torus, multicolor_torus, PODSIM_LEVEL_OPS, AXES, NULL)                            \
    X(mesh_ring, mesh_ring, PODSIM_LEVEL_OPS, MEMBERS, podsim_guess_ring)                          \
    X(halving_doubling, halving_doubling, PODSIM_LEVEL_OPS, GRID, NULL)                            \
    X(recursive_doubling, recursive_doubling, PODSIM_WHOLE_OPS, GRID, NULL)                        \
    X(latency_optimal, latency_optimal, PODSIM_WHOLE_OPS, GRID, NULL)                              \
    X(multi_ring, multi_ring, PODSIM_LEVEL_OPS, MEMBERS, podsim_guess_multi_ring)                  \
    X(nested_rings, multicolor_torus, PODSIM_LEVEL_OPS, AXES, NULL)                                \
    X(pipelined_torus, pipelined_torus, PODSIM_LEVEL_OPS, ALL, NULL)

/* NOLINTBEGIN(readability-redundant-declaration): two names may share a function. */
#define PODSIM_DECLARE(name, draft, ops, uses, guess) podsim_draft_fn podsim_draft_##draft;
PODSIM_ALGORITHMS(PODSIM_DECLARE)
#undef PODSIM_DECLARE
/* NOLINTEND(readability-redundant-declaration) */

/* The last is "direct", for the ops that need no draft: every block takes the pod's route straight
 * to its end, all in one step. All-to-all of S bytes on an even ring of n: S n / 8 on each link. */
#define PODSIM_NUMBER(name, draft, ops, uses, guess) PODSIM_ALGORITHM_##name,
enum { PODSIM_ALGORITHMS(PODSIM_NUMBER) PODSIM_ALGORITHM_DIRECT, PODSIM_ALGORITHM_COUNT };
#undef PODSIM_NUMBER

typedef struct {
    podsim_draft_fn *draft; /* Adds the lanes of one part. */
    unsigned ops;
    podsim_draft_use uses;
    podsim_guess_fn *guess;
} podsim_algorithm;

const podsim_algorithm *podsim_algorithm_at(size_t index);

/* "auto", and then the algorithms. */
podsim_names podsim_algorithm_choices(void);

/* Sets a bit for each algorithm that a collective leaves to choose from. */
podsim_status podsim_algorithms_allowed(const podsim_collective *collective, uint32_t *allowed,
                                        podsim_error *err);
