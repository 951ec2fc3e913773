/* Builds a model's layers and tensors. Only podsim_model_create calls it. */
#pragma once

#include "replica/model/outline.h"

/* From the input to the loss. Each layer gets the sharding and the type that it takes. */
podsim_status podsim_graph_add_forward(podsim_model *model, const podsim_outline *outline,
                                       podsim_error *err);
/* The gradients' tensors, and their sums where a tensor has several consumers. */
podsim_status podsim_graph_add_backward(podsim_model *model, podsim_error *err);
