/* What one core does in a layer's forward pass over one microbatch. The backward pass follows from
 * it. The embedding and the logits count as layers too. */
#pragma once

#include "sim/transformer/job.h"

typedef struct {
    const char *name;
    uint32_t axes;                /* Those that it spans, if it is a collective; else 0. */
    podsim_collective collective; /* Of activations. */
    bool moves_results;           /* Of the products before it, not operands of those after. */
    podsim_compute work;
    /* What the element-wise kernels and copies round it move, each time that it runs. */
    double elementwise_bytes;
    bool is_recomputed;
    bool has_weight_gradient; /* Going back, it makes that besides the gradient of its input. */
} podsim_layer_op;

typedef struct {
    const char *name;
    int32_t op_count;
    podsim_layer_op ops[32];
    /* Counts of weights, once gathered. */
    double dense_weights, routed_weights, largest_matrix;
    bool keeps_weights; /* Its backward pass gathers none. */
    double activation_bytes[PODSIM_ACTIVATIONS];
    double scratch_bytes; /* What else is live while its backward pass runs. */
} podsim_transformer_layer;

void podsim_layer_describe_embedding(const podsim_transformer_job *job,
                                     podsim_transformer_layer *out);
void podsim_layer_describe_decoder(const podsim_transformer_job *job, podsim_layer_variant variant,
                                   podsim_transformer_layer *out);
void podsim_layer_describe_logits(const podsim_transformer_job *job, podsim_transformer_layer *out);

/* Of a set of activations. */
double podsim_layer_activation_bytes(const podsim_transformer_layer *layer, uint32_t activations);
/* The count of the layer's weights that one core keeps. */
double podsim_layer_weight_shard(const podsim_transformer_job *job,
                                 const podsim_transformer_layer *layer);
