/* Cross-replica batch norm, for those who look inside it or run it outside a model. */
#pragma once

#include "replica/layers/layer.h"

extern const podsim_layer_kind podsim_batch_norm_layer;

/* Its variables. */
enum { PODSIM_GAMMA, PODSIM_BETA, PODSIM_MOVING_MEAN, PODSIM_MOVING_VARIANCE };

/* After a forward pass with batch statistics: those of a core's group, [channels]. */
const podsim_moments *podsim_batch_norm_group_moments(const podsim_layer_instance *instance,
                                                      int32_t hosted);
/* After a backward pass: each core's parts of dbeta and dgamma, [hosted][2][channels]. */
const double *podsim_batch_norm_gradient_sums(const podsim_layer_instance *instance);
