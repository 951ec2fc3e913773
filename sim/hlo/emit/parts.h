/* The parts of podsim_hlo_emit. */
#pragma once

#include "sim/hlo/lower/graph.h"
#include "sim/machine/machine.h"
#include "sim/timing/workload.h"

/* Adds a graph's tasks and buffers to an empty step. `precision` is that of float32 products which
 * state none. */
podsim_status podsim_hlo_add_nodes(const podsim_hlo_graph *graph, const podsim_machine *machine,
                                   podsim_matmul_precision precision, podsim_step *step,
                                   podsim_error *err);

/* The nodes that a task became. */
typedef struct {
    int32_t first, last;
} podsim_hlo_nodes;

/* Adds the compute nodes of a kernel, the first of which is `nodes.first`, one after the other. */
podsim_hlo_nodes podsim_hlo_add_kernel(const podsim_hlo_graph *graph, const podsim_hlo_task *task,
                                       podsim_matmul_precision precision, podsim_step *step);

/* Adds a buffer for each array that is stored in HBM. `nodes` has an entry for each task. */
podsim_status podsim_hlo_add_buffers(const podsim_hlo_graph *graph, const podsim_hlo_nodes *nodes,
                                     podsim_step *step, podsim_error *err);

/* Says in the workload what the module is, and what its price leaves out. */
podsim_status podsim_hlo_describe(const podsim_hlo_graph *graph, const podsim_machine *machine,
                                  podsim_workload *workload, podsim_error *err);
