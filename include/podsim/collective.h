/* Collective operations, and what they cost on a pod's links. */
#pragma once

#include <stdint.h>

#include <podsim/api.h>

PODSIM_BEGIN_DECLS

typedef enum {
    PODSIM_ALL_REDUCE,
    PODSIM_REDUCE_SCATTER, /* Member m ends with the reduction of everyone's block m. */
    PODSIM_ALL_GATHER,     /* Block m of the result is member m's input. */
    PODSIM_ALL_TO_ALL,     /* Block j of member m becomes block m of member j. */
    PODSIM_BROADCAST,      /* From member 0. */
    PODSIM_PERMUTE         /* From member m to member m + shift, cyclically. */
} podsim_collective_op;

/* Disjoint groups of equal size that run one collective at the same time. */
typedef struct {
    int32_t count, size;
    int32_t *cores; /* [count][size] core ids. A core's index in its group is its member number. */
} podsim_groups;

PODSIM_END_DECLS
