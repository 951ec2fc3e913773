/* Float32 products as the MXU makes them under a matmul precision below the highest. Each operand
 * is cut into pieces of bfloat16, and the products of the leading pieces are summed in float32. */
#pragma once

#include "replica/layers/layer.h"

/* After a layer's `build`: makes room for the pieces, if it needs any. */
void podsim_passes_prepare(podsim_layer *layer);
/* Runs a task on one core, in passes if it is such a product. */
void podsim_layer_task_run(const podsim_layer_task *task, const podsim_task_args *args);
