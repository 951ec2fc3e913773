/* The names of the collective operations. */
#pragma once

#include <podsim/collective.h>
#include <podsim/internal/names.h>

/* The initializers of an array of them. */
#define PODSIM_COLLECTIVE_OP_NAMES                                                                 \
    [PODSIM_ALL_REDUCE] = "all-reduce", [PODSIM_REDUCE_SCATTER] = "reduce-scatter",                \
    [PODSIM_ALL_GATHER] = "all-gather", [PODSIM_ALL_TO_ALL] = "all-to-all",                        \
    [PODSIM_BROADCAST] = "broadcast", [PODSIM_PERMUTE] = "permute"

podsim_names podsim_collective_op_names(void); /* In the order of podsim_collective_op. */
