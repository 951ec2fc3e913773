/* A model's tensors on the hosted cores, and the passes over them. */
#pragma once

#include "replica/model/model.h"

/* Fills x and labels with examples [rows.begin, rows.end) of the batch. Features are in the
 * carrier; labels are int32 classes, or rows in the carrier if the loss takes those. */
typedef void podsim_feed_fn(void *context, podsim_range rows, void *x, void *labels);

typedef struct {
    int64_t examples; /* Over all replicas, which take them by podsim_share. */
    podsim_feed_fn *feed;
    void *context;
} podsim_batch;

typedef enum {
    PODSIM_MODE_INFERENCE,
    PODSIM_MODE_BATCH_STATISTICS, /* Forward only, with batch norm as in training. */
    PODSIM_MODE_LEARNING
} podsim_mode;

typedef struct {
    int32_t replica; /* Counted from this rank's first. */
    int32_t logical_core;
    int64_t rows; /* In the last pass. */
} podsim_hosted_core;

typedef struct {
    const podsim_model *model;
    const podsim_hosting *hosting;
    size_t element_bytes; /* Of the carrier. */
    podsim_hosted_core *cores;
    podsim_station *stations; /* One for each stage. */
    podsim_arrays labels, gradients, metrics;
    void *scratch;

    /* Of the last pass. */
    podsim_mode mode;
    double gradient_scale;
    podsim_arena arena;
} podsim_network;

/* Local: agree on the status. Borrows the model and the hosting. `plans` has an entry for each of
 * the model's actions. With `keep_tensors`, no stage overwrites another's. Point each station's
 * `variables` at values before the first pass. Release the network even if this fails. */
podsim_status podsim_network_init(podsim_network *network, const podsim_model *model,
                                  const podsim_hosting *hosting, const podsim_plan *const *plans,
                                  bool keep_tensors, podsim_error *err);
void podsim_network_release(podsim_network *network);

/* A hosted core's array; NULL if there are none. */
static inline void *podsim_network_array(const podsim_network *network, podsim_arrays arrays,
                                         int32_t hosted) {
    int32_t index = arrays.per_replica ? network->cores[hosted].replica : hosted;
    return arrays.first ? arrays.first + (size_t)index * arrays.stride_bytes : NULL;
}

/* The elements of the tensors, and of their gradients, that one core holds for each example. */
double podsim_network_example_elements(const podsim_model *model);

/* Collective. Leaves each core's metrics, and when learning its gradients times `loss_scale`. */
void podsim_network_pass(podsim_network *network, const podsim_batch *batch, podsim_mode mode,
                         double loss_scale);

/* A podsim_input_fn over a core's gradients, laid out as its variables. The context is a network.
 */
void podsim_network_gradient(void *context, int32_t hosted, podsim_range range, const void *addend,
                             void *out);
