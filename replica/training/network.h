/* A model's layers and tensors on the hosted cores. */
#pragma once

#include "replica/model/tasks.h"

typedef struct {
    int32_t replica, logical_core;
    podsim_range rows; /* Its replica's share of the batch. */
} podsim_hosted_core;

typedef struct {
    const podsim_tasks *tasks;
    const podsim_model *model;
    const podsim_hosting *hosting;
    size_t element_bytes; /* Of the carrier. */
    podsim_hosted_core *cores;
    podsim_layer_instance *instances; /* [layer] */
    podsim_arrays *gradients;         /* [bucket]: those that are stored. */
    podsim_arrays labels, metrics;
    void *scratch;
    char *stacks[2];    /* The input and the output of a stacked task. */
    bool only_measures; /* The arrays are counted, and not allocated. */

    /* Of the pass that is under way, or else of the last. */
    podsim_batch batch;
    podsim_mode mode;
    double gradient_scale;
    podsim_arena arena;
} podsim_network;

/* Local: agree on the status. Borrows the tasks and the hosting. With `keep_tensors`, no tensor
 * overwrites another. Give each instance its variables and executors before the first pass. Release
 * the network's arena even if this fails. */
podsim_status podsim_network_init(podsim_network *network, const podsim_tasks *tasks,
                                  const podsim_hosting *hosting, bool keep_tensors,
                                  podsim_error *err);
/* What its arrays would take, without the layers' own states. */
double podsim_network_bytes(const podsim_tasks *tasks, const podsim_hosting *hosting,
                            bool keep_tensors);

/* A hosted core's array; NULL if there are none. */
static inline void *podsim_network_array(const podsim_network *network, podsim_arrays arrays,
                                         int32_t hosted) {
    int32_t index =
        arrays.per_replica ? network->cores[hosted].replica - network->cores->replica : hosted;
    return arrays.first ? arrays.first + (size_t)index * arrays.stride_bytes : NULL;
}

/* Deals the batch to the replicas. Gradients will be multiplied by `loss_scale`. */
void podsim_network_begin_pass(podsim_network *network, const podsim_batch *batch, podsim_mode mode,
                               double loss_scale);
/* Runs a layer's task on one core. */
void podsim_network_compute(const podsim_network *network, const podsim_task *task, int32_t hosted);
/* Runs a stacked task on every core. */
void podsim_network_compute_stacked(const podsim_network *network, const podsim_task *task);

/* As podsim_input_fn, for a core's gradients. The range is of offsets among its variables. Only the
 * latest bucket's are there, unless tensors are kept. */
void podsim_network_gradient(const podsim_network *network, int32_t hosted, podsim_range range,
                             const void *addend, void *out);
