/* The plans that could carry out one op on some groups, and the choice among them. */
#pragma once

#include "topology/collective/algorithms/registry.h"
#include "topology/tie.h"

/* The ways in which one algorithm may lay its lanes on the pod. */
enum { PODSIM_VARIANTS = 7 };

typedef struct {
    enum {
        PODSIM_UNTRIED,
        PODSIM_NEEDLESS,
        PODSIM_GUESSED,
        PODSIM_DRAFTED,
        PODSIM_PARTLY_PRICED,
        PODSIM_PRICED
    } state;
    podsim_plan *plan; /* Until it is priced, its cost is only a floor. */
} podsim_candidate;

/* Starts with `items` zeroed. */
typedef struct {
    podsim_plan blank; /* The op, groups and pairs of every plan. */
    podsim_group_layouts layouts;
    podsim_meter *meter;
    podsim_arena *arena;
    podsim_candidate items[PODSIM_ALGORITHM_COUNT * PODSIM_VARIANTS]; /* [algorithm][variant] */
} podsim_candidates;

/* The fastest plan that the collective allows, priced in full. */
podsim_status podsim_candidates_choose(podsim_candidates *candidates,
                                       const podsim_collective *collective,
                                       const podsim_plan **plan, podsim_error *err);
