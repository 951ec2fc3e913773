/* Which tasks make up one node, and what the node costs.
 *
 * As under XLA, a pass over tensors is fused into the kernel before it if both touch one tensor:
 * the moments of batch norm into a convolution, or ReLU and a residual sum into the normalization.
 * A fused kernel moves each tensor through HBM once, and one that only it uses not at all. */
#pragma once

#include "replica/model/tasks.h"

/* Links the tasks of each node. Only podsim_tasks_create calls it. */
void podsim_tasks_fuse(podsim_tasks *tasks);

/* Below, `first` is a node's first task. */

/* The task that gives the node its kind and its name: the first that is not free. */
const podsim_task *podsim_node_main_task(const podsim_task *first);
/* Of a node that computes. */
podsim_compute podsim_node_cost(const podsim_tasks *tasks, const podsim_task *first);
