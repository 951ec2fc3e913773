/* The layers that a model adds to those of its configuration. */
#pragma once

#include "replica/layers/layer.h"

/* The first layer. It takes each replica's share of the batch. */
extern const podsim_layer_kind podsim_input_layer;
/* From one layer's compute type to the next one's. */
extern const podsim_layer_kind podsim_cast_layer;
/* Make the axis of a batch-norm layer the last, and put it back. */
extern const podsim_layer_kind podsim_axis_last_layer, podsim_axis_back_layer;

/* Between whole and split tensors. The gradient of a whole tensor is a partial sum, except that
 * every core holds the whole gradient of the logits. */
extern const podsim_layer_kind podsim_slice_layer, podsim_gather_layer, podsim_gather_logits_layer;

/* The last layer of the forward pass. Its metrics come first among a step's. */
extern const podsim_layer_kind podsim_loss_layer;
enum { PODSIM_METRIC_LOSS, PODSIM_METRIC_CORRECT, PODSIM_LOSS_METRICS };

/* Adds its branches; also the gradients that two consumers of a tensor give it. */
extern const podsim_layer_kind podsim_residual_layer;
